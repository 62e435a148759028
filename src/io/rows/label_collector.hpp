#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "data/dataset.hpp"
#include "io/rows/row_stream.hpp"

namespace sparsefit {

/// For two spellings of one number: whether they may be different codes, as 011 and 11 or 1.1 and 1.10 may, and
/// +1, 1 and 1.0 may not.
bool may_be_different_codes(std::string_view a, std::string_view b);

/// Gathers the labels of windows in file order, and refuses words mixed with numbers.
class LabelCollector {
 public:
  explicit LabelCollector(bool regression) : regression_(regression) {}

  void add(const Window& window);
  /// The labels added since the last call. Words are numbered in order of arrival until decode().
  Buffer<double> take_codes() { return std::exchange(labels_, {}); }
  /// Likewise for lists of labels: where each row's list ends, among all labels.
  Buffer<std::uint64_t> take_ends() { return std::exchange(ends_, {}); }
  LabelSet finish();
  /// After finish(), turns codes into the values of the label set.
  void decode(std::span<double> codes) const;

 private:
  void add_number(const Window& window, std::size_t row);
  double code_of_word(const Window& window, std::size_t row);
  [[noreturn]] void refuse_mixture(const Window& window, std::size_t row) const;

  bool regression_;
  Buffer<double> labels_;
  Buffer<std::uint64_t> ends_;
  std::uint64_t count_ = 0;
  std::vector<double> value_of_word_;
  LabelSet set_;
  Label first_;
  std::unordered_map<double, std::size_t> numbers_;  ///< to places in set_.distinct
  std::map<std::string, std::size_t, std::less<>> words_;
};

}  // namespace sparsefit
