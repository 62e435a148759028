#include "config/class_weights.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {

std::vector<std::pair<std::string, double>> parse_class_weights(std::string_view text) {
  std::vector<std::pair<std::string, double>> weights;
  if (text.empty()) return weights;
  for (const std::string& piece : split(text, ',')) {
    const std::string_view item = trimmed(piece);
    const std::size_t equals = item.rfind('=');
    const double weight =
        equals == std::string::npos ? -1 : parse_number(trimmed(item.substr(equals + 1))).value_or(-1);
    if (equals == 0 || weight <= 0 || !std::isfinite(weight)) {
      throw UsageError(
          fmt::format("‹class_weight›: {} is not LABEL=WEIGHT with a positive weight. Write 'balanced', "
                      "or a list such as 'spam=5,ham=1'.",
                      quote(item)));
    }
    const std::string_view label = trimmed(item.substr(0, equals));
    for (const auto& earlier : weights) {
      if (same_label(earlier.first, label)) {
        throw UsageError(fmt::format("‹class_weight›: the label {} appears twice. Keep one.", quote(label)));
      }
    }
    weights.emplace_back(label, weight);
  }
  return weights;
}

}  // namespace sparsefit
