#include "spec/loss/loss.hpp"

#include <algorithm>

namespace sparsefit {

std::vector<Loss> registered_losses() {
  return {Logistic(), Softmax(),  Squared(),      Poisson(), NegativeBinomial(), Gamma(), Tweedie(),
          Huber(),    Quantile(), SquaredHinge(), Hinge()};
}

std::vector<std::string_view> loss_names() {
  std::vector<std::string_view> names;
  for (const Loss& loss : registered_losses()) {
    if (std::ranges::count(names, traits_of(loss).name) == 0) names.push_back(traits_of(loss).name);
  }
  return names;
}

std::optional<Loss> loss_named(std::string_view name, std::size_t classes) {
  const Labels wanted = classes > 2 ? Labels::many_classes : Labels::two_classes;
  for (const Loss& loss : registered_losses()) {
    const LossTraits traits = traits_of(loss);
    if (traits.name == name && (!traits.is_classifier() || traits.labels == wanted)) return loss;
  }
  return std::nullopt;
}

Loss with_parameter(const Loss& loss, double value) {
  const std::string_view parameter = traits_of(loss).parameter;
  if (parameter == "power") return Tweedie(value);
  if (parameter == "theta") return NegativeBinomial{value};
  if (parameter == "delta") return Huber(value);
  return parameter == "quantile" ? Quantile(value) : loss;
}

bool is_valid(const Loss& loss) {
  const LossTraits traits = traits_of(loss);
  const double value = traits.parameter_value;
  if (traits.parameter == "power") return value > 1 && value < 2;
  if (traits.parameter == "theta")
    return value >= NegativeBinomial::kLeastTheta && value <= NegativeBinomial::kLargestTheta;
  return traits.parameter.empty() || (value > 0 && value < (traits.parameter == "delta" ? INFINITY : 1));
}

double unit_deviance(const Loss& loss, double margin, double target) {
  const LossTraits traits = traits_of(loss);
  if (traits.is_quadratic) margin -= target;
  const double value = with_scalar_loss(loss, [&](const auto& typed) { return typed.at(margin, target).value; });
  return 2 * larger(value - (traits.gives_probabilities ? Logistic::least(target) : 0), 0);
}

void predict_in_place(const Loss& loss, std::size_t outputs, std::span<double> margins) {
  std::visit(
      [&]<class L>(const L& typed) {
        for (std::size_t first = 0; first < margins.size(); first += outputs) {
          if constexpr (ScalarLoss<L>) {
            margins[first] = typed.predict(margins[first]);
          } else {
            typed.predict(&margins[first], outputs, &margins[first]);
          }
        }
      },
      loss);
}

}  // namespace sparsefit
