#pragma once

#include "cells/cell_match.hpp"
#include "terms/expressions/expression.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// Another program cannot run the parser of cells, so it gets a list of the spellings that a level is likely to have.
///
/// The levels' places count from 0, and the next is that of an unknown cell. Each later one is for the strays of a
/// value that several levels share, as aa is beside AA and Aa. They are no level, but a cross may know their value.
class LevelSpellings {
 public:
  /// For the term's levels from `begin` up to `end`.
  LevelSpellings(const Term& term, std::size_t begin, std::size_t end);

  [[nodiscard]] std::size_t places() const { return count_ + 1 + strays_.size(); }
  /// Matches the column's cells to their places.
  [[nodiscard]] Expression::Node match() const;
  /// Each place whose cells have the value of this one, with a spelling that it has.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::string_view>> places_like(std::string_view cell) const;

 private:
  /// Empty for a cell that is none of the levels.
  [[nodiscard]] std::optional<std::size_t> level_of(std::string_view cell) const;

  const Term& term_;
  CellParser parser_;
  std::size_t count_;
  std::vector<std::string> known_;  ///< the levels, and then those that were too rare
  SpellingIndex index_;
  std::map<std::string, std::vector<std::size_t>> by_value_;           ///< places in known_
  std::map<std::string, std::pair<std::size_t, std::string>> strays_;  ///< by value, their place and one of them
};

/// A node that tells whether a cell is a mark for missing or one of these words.
Expression::Node blank_node(const Term& term, std::span<const std::string> words);

std::string with_ascii_lowered(std::string text);

}  // namespace sparsefit
