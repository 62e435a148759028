#include "io/table/table_files.hpp"

#include "io/arrow/arrow_files.hpp"
#include "io/arrow/arrow_listing.hpp"
#include "io/delimited/delimited_source.hpp"

namespace sparsefit {

Sources table_files(const std::vector<std::string>& paths, const ReadOptions& options, bool read_twice) {
  std::vector<Sources> runs;  // of neighbours of one kind
  std::size_t count = 0;
  for (auto first = paths.begin(); first != paths.end();) {
    const bool is_arrow = is_arrow_table(*first);
    const auto end =
        std::find_if(first + 1, paths.end(), [&](const std::string& path) { return is_arrow_table(path) != is_arrow; });
    const std::vector run(std::exchange(first, end), end);
    count += runs.emplace_back(is_arrow ? arrow_files(run) : delimited_files(run, options, read_twice)).count;
  }
  return {count, [runs](std::size_t index, const Expected& expected) {
            auto run = runs.begin();
            for (; index >= run->count; ++run) index -= run->count;
            return run->open(index, expected);
          }};
}

}  // namespace sparsefit
