#pragma once

#include "model/model.hpp"

namespace sparsefit {

struct Term;

/// A curve counts as a part of its column's own term. Any other term is its own owner.
std::size_t owner_of(const Term& term);

/// How much each term of a table's model moves its predictions, on the training rows.
struct TermEffects {
  /// The standard deviation of the term's part of the margin; with several outputs, their root mean square. It is 0 for
  /// a term that another owns.
  std::vector<double> importance;
  /// For a number or a date, the standard deviation of its values. Otherwise the root mean square of the non-zeros.
  std::vector<double> spreads;

  /// From evenly spaced rows if the data is large.
  static TermEffects of(const Model& model, const Dataset& data);

  /// About the standard deviation of a feature, so that a weight times this is its effect on the margin.
  [[nodiscard]] double spread_of(const Encoding& encoding, std::uint64_t id) const;
  /// The terms with an effect, from the largest.
  [[nodiscard]] std::vector<std::size_t> ranking() const;
};

}  // namespace sparsefit
