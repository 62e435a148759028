#include "io/table/feature_encoder.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

void add(std::uint64_t id, double value, ParsedRows& rows) {
  if (value == 0) return;
  rows.ids.push_back(id);
  rows.values.push_back(value);
}

/// Different terms may meet in a bucket.
void merge_repeats(std::size_t first, std::vector<std::pair<std::uint64_t, double>>& pairs, ParsedRows& rows) {
  pairs.clear();
  for (std::size_t at = first; at < rows.ids.size(); ++at) pairs.emplace_back(rows.ids[at], rows.values[at]);
  std::ranges::sort(pairs);
  rows.ids.resize(first);
  rows.values.resize(first);
  double sum = 0;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    sum += pairs[at].second;
    if (at + 1 == pairs.size() || pairs[at + 1].first != pairs[at].first)
      add(pairs[at].first, std::exchange(sum, 0), rows);
  }
}

}  // namespace

FeatureEncoder::FeatureEncoder(const Encoding& encoding) : encoding_(encoding), keys_(encoding) {
  Buffer<std::uint32_t> numbers(encoding.levels.size());
  table_.reserve(numbers.size());
  table_.add(keys_.of_features(), numbers.data());
  if (table_.size() != numbers.size())
    throw InputError("the model has one level twice. Restore the file or train again.");
  if (encoding.text_weight != TextWeight::tfidf || std::ranges::count(encoding.columns, Role::text, &Column::role) == 0)
    return;
  rarities_.resize(numbers.size());
  parallel_elements(numbers.size(), [&](std::size_t at) {
    rarities_[at] = 1 + std::log((1 + encoding.rows) / (1 + encoding.counts[at]));
  });
}

void FeatureEncoder::add_text(std::span<std::uint32_t> numbers, ParsedRows& rows) const {
  for (const std::uint32_t number : numbers) {
    if (number < rarities_.size()) __builtin_prefetch(&rarities_[number]);
  }
  std::ranges::sort(numbers);
  for (std::size_t at = 0, first = 0; at < numbers.size() && numbers[at] != IdTable::kAbsent; ++at) {
    if (at + 1 < numbers.size() && numbers[at + 1] == numbers[at]) continue;
    const auto count = static_cast<double>(at + 1 - std::exchange(first, at + 1));
    add(numbers[at] + std::uint64_t{1},
        encoding_.text_weight == TextWeight::binary ? 1 : count * (rarities_.empty() ? 1 : rarities_[numbers[at]]),
        rows);
  }
}

void FeatureEncoder::scale_to_unit_length(std::size_t first, ParsedRows& rows) const {
  if (rarities_.empty()) return;
  const std::span<double> values = std::span(rows.values).subspan(first);
  double square = 0;
  for (const double value : values) square += value * value;
  const double factor = 1 / std::sqrt(square);
  for (double& value : values) value *= factor;
}

void FeatureEncoder::encode(TermPieces& found, std::size_t count, ParsedRows& rows) const {
  found.numbers.resize(found.keys.size());
  table_.find(found.keys, found.numbers.data());
  found.unseen = static_cast<std::uint64_t>(std::ranges::count(found.numbers, IdTable::kAbsent));
  const std::vector<TableTerm>& terms = encoding_.terms;
  std::vector<std::pair<std::uint64_t, double>> pairs;
  const TermPieces::Piece* piece = found.pieces.data();
  for (std::size_t row = 0, key = 0; row < count; ++row) {
    const std::size_t first = rows.ids.size();
    std::size_t first_of_text = first;
    for (std::size_t index = 0; index < terms.size(); key = piece++->end, ++index) {
      const TableTerm& term = terms[index];
      if (term.kind == TermKind::number) {
        const std::uint64_t id = encoding_.begin_of(index) + 1;
        add(id, std::isnan(piece->value) ? encoding_.columns[term.column].mean : piece->value, rows);
        if (std::isnan(piece->value) && term.end > id) add(id + 1, 1, rows);
      } else if (term.kind == TermKind::words || term.kind == TermKind::characters) {
        // A column's characters follow its words, and both are scaled together.
        if (term.kind == TermKind::words) first_of_text = rows.ids.size();
        add_text(std::span(found.numbers).subspan(key, piece->end - key), rows);
        if (index + 1 == terms.size() || terms[index + 1].kind != TermKind::characters)
          scale_to_unit_length(first_of_text, rows);
      } else if (piece->end > key && found.numbers[key] != IdTable::kAbsent) {
        add(found.numbers[key] + std::uint64_t{1}, piece->value, rows);
      }
    }
    if (encoding_.hash_bits > 0) merge_repeats(first, pairs, rows);
    rows.offsets.push_back(rows.ids.size());
  }
  rows.classify_values();
}

}  // namespace sparsefit
