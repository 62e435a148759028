#include "spec/loss/loss.hpp"

#include <algorithm>

namespace sparsefit {
namespace {

template <class... Losses>
std::vector<Loss> one_of_each(const std::variant<Losses...>& /*registry*/) {
  return {Losses()...};
}

}  // namespace

std::vector<Loss> registered_losses() { return one_of_each(Loss()); }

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
