#include "io/rows/row_numbers.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/byte_source.hpp"
#include "io/stream/line_windows.hpp"
#include "io/text/typed_number.hpp"

namespace sparsefit {
namespace {

struct Kind {
  std::string_view noun;
  std::string_view rule;
  double least;
  double most_whole = NAN;  ///< if set, the numbers are whole
};
constexpr Kind kWeights{"weight", "not a row weight. Write one number per line, none negative", 0};
constexpr Kind kOffsets{
    "offset", "not an offset. Write one finite number per line, such as the log of an exposure above 0", -INFINITY};

constexpr Kind kFolds{
    "fold", "not a fold. Write one whole number per line, from 0 to 10,000, or -1 for a row that is never scored", -1,
    10'000};

/// Calls take(number) per line. Blank lines, comments and words above the first number are skipped.
template <class Take>
void for_each_number(const std::string& path, const Kind& kind, const Take& take) {
  check_readable({path});
  std::uint64_t line = 1;
  bool has_begun = false;
  const auto read_line = [&](std::string_view whole) {
    const std::string_view text = trimmed(whole.substr(0, whole.find('#')), " \t,;\xEF\xBB\xBF\xC2\xA0");
    const auto number = parse_typed_number(text);
    if (text.empty() || (!number && !has_begun && is_heading(text))) return;
    if (!number || !std::isfinite(*number) || *number < kind.least ||
        (!std::isnan(kind.most_whole) && (*number > kind.most_whole || *number != std::floor(*number))))
      throw InputError(fmt::format("{}:{}:1: {}: {}.", display_name(path), line, quote(text), kind.rule));
    has_begun = true;
    take(*number);
  };
  blaming_damage({path}, [&] {
    try {
      LineWindows windows(open_text(path), std::size_t{1} << 18);
      for (Buffer<char> window; windows.next(window);) {
        for (std::string_view rest(window.data(), window.size()); !rest.empty(); ++line) read_line(take_line(rest));
      }
    } catch (const BrokenStream& broken) {
      throw InputError(fmt::format("{}:{}:1: {}", display_name(path), line, broken.reason));
    }
  });
}

void check_count(const std::string& path, const Kind& kind, std::uint64_t count, std::uint64_t rows,
                 const std::string& data_name) {
  if (count == rows) return;
  throw InputError(fmt::format("{}: {} for the {} of {}. Write one {} per row.", display_name(path),
                               counted(count, kind.noun), counted(rows, "row"), data_name, kind.noun));
}

void check_count(const std::string& path, const Kind& kind, std::uint64_t count, const Dataset& data) {
  if (count != data.total_rows) check_count(path, kind, count, data.total_rows + data.left_out.size(), data.name);
}

/// A file may have a number for each row of a table, or only for those that were not left out.
template <class T>
void drop_left_out(const Dataset& data, Buffer<T>& numbers) {
  if (data.left_out.empty() || numbers.size() != data.total_rows + data.left_out.size()) return;
  std::size_t kept = 0;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (!std::ranges::binary_search(data.left_out, row)) numbers[kept++] = numbers[row];
  }
  numbers.resize(kept);
}

/// Makes the data keep an array alive.
Buffer<double>& new_array(Dataset& data) {
  const auto kept = std::make_shared<std::pair<Buffer<double>, std::shared_ptr<const void>>>(
      Buffer<double>::in(data.matrix.spill), data.storage);
  data.storage = kept;
  return kept->first;
}

/// This rank's numbers, which live as long as the data.
std::span<double> read_beside(const std::string& path, const Kind& kind, Dataset& data) {
  Buffer<double>& numbers = new_array(data);
  std::uint64_t count = 0;
  const bool takes_all = !data.left_out.empty();  // only their count shows which rows they are for
  for_each_number(path, kind, [&](double number) {
    if ((count++ >= data.first_row && numbers.size() < data.matrix.rows) || takes_all) numbers.push_back(number);
  });
  drop_left_out(data, numbers);
  check_count(path, kind, count, data);
  return std::span(numbers).subspan(takes_all ? data.first_row : 0, data.matrix.rows);
}

}  // namespace

void apply_row_weights(const std::string& path, Dataset& data) {
  const std::span<double> weights = read_beside(path, kWeights, data);
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] *= data.weight(row);
  data.weights = weights;
}

void weigh_by_exposure(const TableReading& table, Dataset& data) {
  if (!table.encoding->duties[kOffset].empty())
    throw InputError(data.name +
                     ": the file has its exposures added to its offsets, but this loss weighs the rows by them. Use "
                     "the table itself.");
  Buffer<double>& weights = new_array(data);
  for (std::size_t row = 0; row < data.matrix.rows; ++row)
    weights.push_back(data.weight(row) * std::exp(table.exposure_power * data.offset(row)));
  data.weights = weights;
}

void apply_offsets(const std::string& path, Dataset& data) {
  if (data.has_offsets) throw InputError(data.name + ": the rows have offsets from their table. Leave out ‹offsets›.");
  data.offsets = read_beside(path, kOffsets, data);
  data.has_offsets = true;
}

Buffer<double> read_offsets(const std::string& path) {
  Buffer<double> offsets;
  for_each_number(path, kOffsets, [&](double number) { offsets.push_back(number); });
  return offsets;
}

Buffer<std::int16_t> read_folds(const std::string& path, const Dataset& data) {
  Buffer<std::int16_t> folds;
  for_each_number(path, kFolds, [&](double number) { folds.push_back(static_cast<std::int16_t>(number)); });
  check_count(path, kFolds, folds.size(), data);
  drop_left_out(data, folds);
  return folds;
}

void check_offset_count(const std::string& path, std::uint64_t offsets, std::uint64_t rows,
                        const std::string& data_name) {
  check_count(path, kOffsets, offsets, rows, data_name);
}

}  // namespace sparsefit
