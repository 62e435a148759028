#include "model/effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "terms/shapes/shape_features.hpp"

namespace sparsefit {
namespace {

/// The sample takes about so many multiplications.
constexpr std::uint64_t kSampleWork = 1'000'000;
constexpr std::uint64_t kShapeWork = 32;
constexpr std::size_t kLeastSampleRows = 500;

/// Weighted sums of a quantity that is 0 in the rows that are not added. They are taken about its first value, so a
/// large mean costs no digits.
struct Spread {
  double origin = NAN, weight = 0, sum = 0, squares = 0;

  void add(double value, double row_weight) {
    if (std::isnan(origin)) origin = value;
    weight += row_weight;
    sum += row_weight * (value - origin);
    squares += row_weight * (value - origin) * (value - origin);
  }
  [[nodiscard]] double variance(double total) const {
    if (weight == 0) return 0;
    const double mean = origin + sum / weight;
    return std::max(squares - sum * sum / weight, 0.0) / total +
           mean * mean * (weight / total) * std::max(1 - weight / total, 0.0);
  }
  [[nodiscard]] double mean_square() const {
    return weight == 0 ? 0 : squares / weight + origin * (origin + 2 * sum / weight);
  }
};

bool is_value_of(const Term& term, std::uint64_t id) {
  return term.kind != TermKind::cross && term.rules().count_with_units(term) > 0 && id == term.begin + 1;
}

}  // namespace

std::size_t owner_of(const Term& term) {
  return term.kind == TermKind::curve ? source_of(term.encoding, term.axes[0])->index : term.index;
}

TermEffects TermEffects::of(const Model& model, const Dataset& data) {
  const Encoding& encoding = *model.encoding;
  const std::size_t outputs = model.outputs();
  const std::size_t terms = encoding.terms.size();
  const SparseMatrix weights = model.weights_by_id({1, encoding.levels.size()});
  const ShapeFeatures shapes(&encoding);
  std::vector<std::size_t> owners;
  for (const Term& term : terms_of(encoding)) owners.push_back(owner_of(term));
  const std::uint64_t work =
      (data.matrix.nonzeros() + (shapes.are_lacking_in(data) ? kShapeWork * terms * data.matrix.rows : 0)) * outputs;
  const std::size_t stride =
      std::clamp<std::size_t>(work / kSampleWork, 1, std::max<std::size_t>(data.matrix.rows / kLeastSampleRows, 1));
  std::vector<Spread> parts(terms * outputs);
  std::vector<Spread> values(terms);
  std::vector<double> in_row(terms * outputs);
  std::vector<std::size_t> touched;
  Buffer<std::uint64_t> ids;
  Buffer<double> entries;
  double total = 0;
  for (std::size_t block = 0; block + stride <= data.matrix.rows; block += stride) {
    const std::size_t row =
        block + (block * 0x9E3779B97F4A7C15U >> 40) % stride;  // so that no period of the rows biases it
    const double weight = data.weight(row);
    if (weight == 0) continue;
    total += weight;
    shapes.read_row(data, row, ids, entries);
    for (std::size_t at = 0, term = 0; at < ids.size() && ids[at] <= encoding.levels.size(); ++at) {
      if (at == 0 || ids[at] > encoding.terms[term].end) {
        term = encoding.term_of(ids[at]);
        touched.push_back(owners[term]);
      }
      const Term own(encoding, term);
      if (is_value_of(own, ids[at]) || !is_value_of(own, own.begin + 1)) values[term].add(entries[at], weight);
      weights.view().for_each_in_row(ids[at] - 1, [&](std::uint32_t k, double factor) {
        in_row[owners[term] * outputs + k] += entries[at] * factor;
      });
    }
    for (const std::size_t term : touched) {
      for (std::size_t i = term * outputs; i < (term + 1) * outputs; ++i) {
        if (in_row[i] != 0) parts[i].add(std::exchange(in_row[i], 0), weight);
      }
    }
    touched.clear();
  }
  TermEffects effects;
  for (std::size_t term = 0; term < terms; ++term) {
    double variance = 0;
    for (std::size_t k = 0; k < outputs; ++k) variance += parts[term * outputs + k].variance(total);
    effects.importance.push_back(std::sqrt(variance / static_cast<double>(outputs)));
    const Term own(encoding, term);
    effects.spreads.push_back(
        std::sqrt(is_value_of(own, own.begin + 1) ? values[term].variance(total) : values[term].mean_square()));
  }
  return effects;
}

double TermEffects::spread_of(const Encoding& encoding, std::uint64_t id) const {
  if (id == 0 || id > encoding.levels.size()) return 0;
  const Term term(encoding, encoding.term_of(id));
  if (is_value_of(term, id)) return spreads[term.index];
  const double share = std::clamp(encoding.counts[id - 1] / encoding.rows, 0.0, 1.0);
  return (is_value_of(term, term.begin + 1) ? 1 : spreads[term.index]) * std::sqrt(share * (1 - share));
}

std::vector<std::size_t> TermEffects::ranking() const {
  std::vector<std::size_t> terms(importance.size());
  std::iota(terms.begin(), terms.end(), 0);
  std::erase_if(terms, [&](std::size_t term) { return !(importance[term] > 0); });
  std::ranges::stable_sort(terms, std::greater<>(), [&](std::size_t term) { return importance[term]; });
  return terms;
}

}  // namespace sparsefit
