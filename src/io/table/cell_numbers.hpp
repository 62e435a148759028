#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sparsefit {

/// What a cell looks like.
enum Form : std::uint8_t {
  kMissing,
  kPlain,          ///< a number without a decimal mark
  kCode,           ///< digits after a leading zero
  kPoint,          ///< 1.5
  kComma,          ///< 1,5
  kDoubtfulPoint,  ///< 1.500, whose mark may group digits
  kDoubtfulComma,
  kFormatted,  ///< 1,234.5, 12% or $3
  kWord,
  kFormCount
};

struct CellNumber {
  Form form;
  double value = 0;
};

class CellReader {
 public:
  /// `missing` has the marks beside the usual ones.
  explicit CellReader(std::span<const std::string> missing);

  [[nodiscard]] CellNumber read(std::string_view cell) const;

 private:
  std::span<const std::string> words_;
  std::vector<double> numbers_;
};

/// A file's decimal mark. The other one also counts where it cannot group digits, unless the user has stated this one.
struct DecimalMark {
  char mark = '.';
  bool is_stated = false;

  [[nodiscard]] bool accepts(Form form) const {
    if (form == (mark == '.' ? kComma : kPoint)) return !is_stated;
    return form != kMissing && form < kFormatted && form != (mark == '.' ? kDoubtfulComma : kDoubtfulPoint);
  }
};

/// Why a cell is no number, and what to do. `may_be_category` offers that too.
std::string explain_no_number(std::string_view cell, Form form, std::string_view column, bool may_be_category);

}  // namespace sparsefit
