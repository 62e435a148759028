#include "model/effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "terms/term.hpp"

namespace sparsefit {
namespace {

/// The sample takes about so many multiplications.
constexpr std::uint64_t kSampleWork = 1'000'000;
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

TermEffects TermEffects::of(const Model& model, const Dataset& data) {
  const Encoding& encoding = *model.encoding;
  const std::size_t outputs = model.outputs();
  const std::size_t terms = encoding.terms.size();
  const SparseMatrix weights = model.weights_by_column(model.positions_for(data.features));
  const std::size_t stride = std::clamp<std::size_t>(data.matrix.nonzeros() * outputs / kSampleWork, 1,
                                                     std::max<std::size_t>(data.matrix.rows / kLeastSampleRows, 1));
  std::vector<Spread> parts(terms * outputs);
  std::vector<Spread> values(terms);
  std::vector<double> part(outputs);
  std::vector<std::pair<std::uint32_t, double>> entries;
  double total = 0;
  for (std::size_t block = 0; block + stride <= data.matrix.rows; block += stride) {
    const std::size_t row =
        block + (block * 0x9E3779B97F4A7C15U >> 40) % stride;  // so that no period of the rows biases it
    const double weight = data.weight(row);
    if (weight == 0) continue;
    total += weight;
    std::size_t term = terms;
    const auto end_term = [&] {
      for (std::size_t k = 0; k < outputs && term < terms; ++k)
        parts[term * outputs + k].add(std::exchange(part[k], 0), weight);
    };
    entries.clear();
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) { entries.emplace_back(column, value); });
    // Each term's entries are together once the ids ascend, as they do in sparse rows.
    if (!data.matrix.is_sparse())
      std::ranges::sort(entries, {}, [&](const auto& entry) { return data.features.ids[entry.first]; });
    for (const auto& [column, value] : entries) {
      const std::uint64_t id = data.features.ids[column];
      if (term == terms || id > encoding.terms[term].end) {
        end_term();
        term = term + 1 < terms && id <= encoding.terms[term + 1].end ? term + 1 : encoding.term_of(id);
      }
      if (term == terms) continue;
      const Term own(encoding, term);
      if (is_value_of(own, id) || !is_value_of(own, own.begin + 1)) values[term].add(value, weight);
      for (auto at = weights.offsets[column]; at < weights.offsets[column + 1]; ++at)
        part[weights.indices[at]] += value * weights.doubles[at];
    }
    end_term();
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
