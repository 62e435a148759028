#include "experiment/search/folds.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace sparsefit {

Buffer<std::uint16_t> assign_folds(const Dataset& data, bool by_class, std::size_t folds, std::int64_t seed) {
  std::vector<std::vector<std::uint64_t>> strata(by_class ? data.label_set.distinct.size() : 1);
  for (std::size_t row = 0; row < data.matrix.rows; ++row) {
    if (data.weight(row) > 0) strata[by_class ? data.label_set.index_of(data.labels[row]) : 0].push_back(row);
  }
  auto fold_of = Buffer<std::uint16_t>::zeros(data.matrix.rows);
  auto random = random_stream(seed, 0xF01D);
  std::size_t dealt = 0;
  for (std::size_t k = 0; k < strata.size(); ++k) {
    if (strata[k].size() < folds) {
      const std::size_t fewest = std::ranges::min_element(strata, {}, &std::vector<std::uint64_t>::size)->size();
      throw InputError(fmt::format("{}: {} has only {}, too few for {} folds. {} {}rows.", data.name,
                                   by_class ? "the class " + quote(data.label_set.distinct[k].spelling) : "the data",
                                   counted(strata[k].size(), "row"), folds,
                                   fewest >= 2 ? fmt::format("Lower --folds to {}, or add", fewest) : "Add",
                                   by_class ? "or remove that class's " : ""));
    }
    shuffle(std::span(strata[k]), random);
    for (const std::uint64_t row : strata[k]) fold_of[row] = static_cast<std::uint16_t>(dealt++ % folds);
  }
  return fold_of;
}

}  // namespace sparsefit
