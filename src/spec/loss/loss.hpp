#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "spec/loss/logistic.hpp"
#include "spec/loss/softmax.hpp"
#include "spec/loss/squared.hpp"

namespace sparsefit {

/// The registry. Names, help, kernels for both devices and the tests of the formulas all derive from it.
using Loss = std::variant<Logistic, Softmax, Squared>;

template <class... Losses>
constexpr bool have_all_formulas(const std::variant<Losses...>& /*registry*/) {
  return ((ScalarLoss<Losses> || ClassLoss<Losses>) && ...);
}
static_assert(have_all_formulas(Loss()), "a loss lacks a formula that spec/loss/contract.hpp asks for");

inline LossTraits traits_of(const Loss& loss) {
  return std::visit([](const auto& typed) { return typed.kTraits; }, loss);
}

/// One of each, with default parameters.
std::vector<Loss> registered_losses();
/// Without repeats.
std::vector<std::string_view> loss_names();
/// Losses that share a name differ in the classes that they take. Empty if there is none for so many.
std::optional<Loss> loss_named(std::string_view name, std::size_t classes = 2);

/// For code on the host that is not worth compiling once per loss.
inline double curvature_of(const Loss& loss, double derivative, double target, double weight) {
  return std::visit([&](const auto& typed) { return typed.curvature(derivative, target, weight); }, loss);
}

/// Replaces rows × outputs values of x·w + b by expected labels or probabilities.
void predict_in_place(const Loss& loss, std::size_t outputs, std::span<double> margins);

}  // namespace sparsefit
