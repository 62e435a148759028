#pragma once

#include <variant>

#include "spec/penalty/elastic_net.hpp"

namespace sparsefit {

/// The registry. Kernels for both devices and the tests of the formulas derive from it.
using PenaltyShape = std::variant<ElasticNet>;

template <class... Shapes>
constexpr bool have_penalty_formulas(const std::variant<Shapes...>& /*registry*/) {
  return (PenaltyFormulas<Shapes> && ...);
}
static_assert(have_penalty_formulas(PenaltyShape()),
              "a penalty lacks a formula that spec/penalty/contract.hpp asks for");

inline PenaltyTraits traits_of(const PenaltyShape& shape) {
  return std::visit([](const auto& typed) { return typed.kTraits; }, shape);
}

/// Σ factor · (shape(w, l1) + l2 · w² / 2) over the weights.
struct Penalty {
  double l1 = 0;
  double l2 = 0;
  PenaltyShape shape = {};
  /// For the null model: every weight with a factor is held at 0, or as near to it as its limits allow.
  bool holds_weights = false;
  bool has_limits = false;
  bool spares_features = false;  ///< some have the factor 0

  /// Whether weights can come to rest at a place where the gradient is not zero.
  [[nodiscard]] bool has_corners() const { return l1 > 0 || has_limits; }
  [[nodiscard]] bool is_none() const { return l1 == 0 && l2 == 0; }
};

}  // namespace sparsefit
