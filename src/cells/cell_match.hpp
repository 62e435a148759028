#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "cells/cell.hpp"

// The one equality of levels, groups and classes. Stored models hash an identity, so it must never change.
namespace sparsefit {

/// Equal for all spellings of one value: 3 and 3.0, True and TRUE, Paris and PARIS, and the marks for missing.
std::string value_of(std::string_view text, const CellParser& parser);

/// Equal for the spellings that training joins. That is value_of, but a code is only itself: one with leading zeros,
/// with one or two letters, or in mixed case.
std::string identity_of(std::string_view text, const CellParser& parser);

/// For one look-up; see SpellingIndex.
std::optional<std::size_t> find_spelling(std::span<const std::string> known, std::string_view spelling);

/// Finds a spelling among known ones: itself, else the only one with its identity, else the only one with its value.
class SpellingIndex {
 public:
  explicit SpellingIndex(CellParser parser = {}) : parser_(std::move(parser)) {}
  explicit SpellingIndex(std::span<const std::string> spellings, CellParser parser = {});

  /// Its number is the count of those before it.
  void add(std::string_view spelling);
  [[nodiscard]] std::optional<std::size_t> find(std::string_view spelling) const;

 private:
  CellParser parser_;
  std::size_t size_ = 0;
  std::array<std::unordered_map<std::string, std::size_t>, 3> numbers_;  ///< by each of those three keys
};

}  // namespace sparsefit
