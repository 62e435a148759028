#pragma once

#include "cells/cell_match.hpp"
#include "terms/expressions/expression.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// Another program cannot run the parser of cells, so it gets a list of the spellings that a level is likely to have.
class LevelSpellings {
 public:
  /// For the term's levels from `begin` up to `end`, whose places count from 0.
  LevelSpellings(const Term& term, std::size_t begin, std::size_t end);

  /// Empty for a cell that is none of the levels.
  [[nodiscard]] std::optional<std::size_t> place_of(std::string_view cell) const;
  /// Matches the column's cells to their places. Any other cell gets `otherwise`.
  [[nodiscard]] Expression::Node match(std::size_t otherwise) const;

 private:
  const Term& term_;
  std::size_t count_;
  std::vector<std::string> known_;  ///< the levels, and then those that were too rare
  SpellingIndex index_;
};

/// A node that tells whether a cell is a mark for missing or one of these words.
Expression::Node blank_node(const Term& term, std::span<const std::string> words);

std::string with_ascii_lowered(std::string text);

}  // namespace sparsefit
