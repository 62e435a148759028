#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <variant>
#include <vector>

#include "spec/loss/boxed.hpp"
#include "spec/loss/log_link.hpp"
#include "spec/loss/logistic.hpp"
#include "spec/loss/negative_binomial.hpp"
#include "spec/loss/softmax.hpp"
#include "spec/loss/squared.hpp"

namespace sparsefit {

/// The families of formulas. Kernels for both devices derive from it.
using Loss = std::variant<Logistic, Softmax, Squared, LogLink, Boxed, NegativeBinomial>;

template <class... Losses>
constexpr bool have_all_formulas(const std::variant<Losses...>& /*registry*/) {
  return ((ScalarLoss<Losses> || ClassLoss<Losses>) && ...);
}
static_assert(have_all_formulas(Loss()), "a loss lacks a formula that spec/loss/contract.hpp asks for");

inline LossTraits traits_of(const Loss& loss) {
  return std::visit([](const auto& typed) { return typed.traits(); }, loss);
}

/// The registry, with default parameters. Names, help and the tests of the formulas derive from it.
std::vector<Loss> registered_losses();
/// Without repeats.
std::vector<std::string_view> loss_names();
/// Losses that share a name differ in the classes that they take. Empty if there is none for so many.
std::optional<Loss> loss_named(std::string_view name, std::size_t classes = 2);

/// The loss with another value of LossTraits::parameter, if it has one.
Loss with_parameter(const Loss& loss, double value);
/// Whether that value is in its range.
bool is_valid(const Loss& loss);

/// Calls `body` with the formulas of a loss that has one output.
template <class Body>
auto with_scalar_loss(const Loss& loss, const Body& body) {
  return std::visit(
      [&]<class L>(const L& typed) -> decltype(body(Squared())) {
        if constexpr (ScalarLoss<L>) return body(typed);
        throw std::logic_error("softmax has several outputs");
      },
      loss);
}

/// Twice the loss of one output beyond that of the saturated model, for a weight of 1. The margin is x·w + b + offset
/// for every loss, and the target as in Labels.
double unit_deviance(const Loss& loss, double margin, double target);

/// Replaces rows × outputs values of x·w + b by expected labels or probabilities.
void predict_in_place(const Loss& loss, std::size_t outputs, std::span<double> margins);

}  // namespace sparsefit
