#pragma once

#include "terms/term.hpp"

namespace sparsefit {

/// Finds the n-grams of words or of characters in one cell after another.
class TextLevels {
 public:
  explicit TextLevels(const Term& term) : term_(term) {}

  /// With repeats. They last until the next call.
  std::span<const std::string_view> of(std::string_view cell);
  [[nodiscard]] bool met_unspaced_text() const { return met_unspaced_; }

 private:
  [[nodiscard]] std::string_view between(std::size_t begin, std::size_t end) const {
    return {text_.data() + begin, end - begin};
  }
  void add_words();
  /// Adds its characters, their pairs and the other words in it. False if it has no character of such a script.
  bool add_unspaced(std::string_view word);
  void add_characters();

  const Term& term_;
  std::string text_;  ///< the words, with a space before each and after the last
  Buffer<std::size_t> marks_;
  Buffer<std::string_view> levels_;
  bool met_unspaced_ = false;
};

}  // namespace sparsefit
