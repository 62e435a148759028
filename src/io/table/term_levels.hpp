#pragma once

#include "base/words.hpp"
#include "io/stream/checksum.hpp"
#include "io/table/records.hpp"
#include "model/encoding.hpp"

namespace sparsefit {

/// A level is known by a 64-bit hash of its term and its text or, if it is hashed, by its bucket. Stored models depend
/// on the buckets, so this must never change.
class LevelKeys {
 public:
  explicit LevelKeys(const Encoding& encoding);

  [[nodiscard]] std::uint64_t of(std::size_t term, std::string_view level) const {
    return checksum(level, seeds_[term]) & masks_[term];
  }
  /// Those of the encoding's features, in order.
  [[nodiscard]] Buffer<std::uint64_t> of_features() const;

 private:
  const Encoding& encoding_;
  std::vector<std::uint64_t> seeds_, masks_;
};

/// Finds the levels that rows have. Each thread needs its own.
class TermLevels {
 public:
  /// `places` has each column's place in the rows.
  TermLevels(const Encoding& encoding, std::span<const std::size_t> places) : encoding_(encoding), places_(places) {}

  /// Calls emit(level) for each occurrence. Numbers have none.
  template <class Emit>
  void visit(const TableTerm& term, const Cells& cells, const Emit& emit) {
    if (term.kind == TermKind::category) {
      emit(level_of(term.column, cells));
    } else if (term.kind == TermKind::cross) {
      joined_.assign(level_of(term.column, cells)) += '\0';
      emit(joined_ += level_of(term.partner, cells));
    } else if (term.kind == TermKind::words) {
      find_spaces(cells[places_[term.column]]);
      for (std::size_t first = 0; first + 1 < marks_.size(); ++first) {
        for (std::size_t last = first + 1; last < marks_.size() && last - first <= encoding_.ngrams; ++last)
          emit(between(marks_[first] + 1, marks_[last]));
      }
    } else if (term.kind == TermKind::characters) {
      visit_characters(cells[places_[term.column]], emit);
    }
  }

 private:
  std::string_view level_of(std::size_t column, const Cells& cells) {
    if (encoding_.columns[column].role == Role::numeric) return {};
    const std::string_view cell = cells[places_[column]];
    return is_ascii(cell) ? cell : (text_ = composed(cell));
  }
  [[nodiscard]] std::string_view between(std::size_t begin, std::size_t end) const {
    return {text_.data() + begin, end - begin};
  }
  /// Each fills text_ with the words, and marks_ with such places in it.
  void find_spaces(std::string_view cell);
  void find_characters(std::string_view cell);

  /// An n-gram lies within one word and the spaces around it.
  template <class Emit>
  void visit_characters(std::string_view cell, const Emit& emit) {
    find_characters(cell);
    for (std::size_t first = 0; first + 1 < marks_.size(); ++first) {
      for (std::size_t length = 1; length <= encoding_.most_characters && first + length < marks_.size(); ++length) {
        const bool ends_in_space = text_[marks_[first + length - 1]] == ' ';
        if (length >= encoding_.fewest_characters && !(length == 1 && ends_in_space))
          emit(between(marks_[first], marks_[first + length]));
        if (length > 1 && ends_in_space) break;
      }
    }
  }

  const Encoding& encoding_;
  std::span<const std::size_t> places_;
  std::string text_, joined_;
  Buffer<std::size_t> marks_;
};

}  // namespace sparsefit
