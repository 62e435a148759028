#pragma once

#include "cells/cell_match.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

/// The labels in a cell such as "a;b" or "['a', 'b']".
std::vector<std::string_view> split_labels(std::string_view cell);

/// Reads the cells of a target, from any thread.
class TargetReader {
 public:
  /// A mark for missing is a class only if it is among `classes`, in any letter case.
  TargetReader(const Encoding& encoding, std::span<const std::string> classes, bool has_lists);

  struct Value {
    double number;  ///< NaN for a word or a list
    bool is_missing = false;
    std::string fault = {};
  };
  /// `is_plain` says that the text was written from a typed number.
  [[nodiscard]] Value read(std::string_view text, const CellFormat& format, bool is_plain) const;
  /// That of the class that a word matches, or else its own.
  [[nodiscard]] std::string_view spelling_of(std::string_view word) const;
  [[nodiscard]] bool has_lists() const { return has_lists_; }

 private:
  const Encoding& encoding_;
  CellParser parser_;
  std::span<const std::string> classes_;
  SpellingIndex index_;
  std::vector<std::string> marks_that_are_classes_;
  bool has_lists_;
};

}  // namespace sparsefit
