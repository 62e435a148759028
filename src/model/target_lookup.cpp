#include "model/target_lookup.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {

TargetLookup::TargetLookup(const Model& model) : classes_(model.classes), loss_(traits_of(model.loss)) {
  for (std::size_t k = 0; k < classes_.size(); ++k) {
    const double sign = k == model.positive_class ? 1 : -1;
    const double target = model.has_two_classes() ? sign : static_cast<double>(k);
    if (const auto number = parse_number(classes_[k])) {
      by_number_[*number] = target;
    } else {
      by_word_[classes_[k]] = target;
    }
  }
}

std::optional<double> TargetLookup::find(std::string_view spelling, std::optional<double> number) const {
  if (classes_.empty()) return number && loss_.accepts(*number) ? number : std::nullopt;
  if (loss_.has_shares)
    return number && loss_.accepts(*number) ? std::optional(target_of_share(*number)) : std::nullopt;
  if (!number) number = parse_number(spelling);  // a table's classes may be words and numbers
  if (number) {
    const auto found = by_number_.find(*number);
    return found == by_number_.end() ? std::nullopt : std::optional(found->second);
  }
  const auto found = by_word_.find(spelling);
  return found == by_word_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t TargetLookup::find_or_add(std::string_view spelling, std::optional<double> number) {
  const auto next = static_cast<double>(by_number_.size() + by_word_.size());
  return static_cast<std::size_t>(number ? by_number_.try_emplace(*number, next).first->second
                                         : by_word_.try_emplace(std::string(spelling), next).first->second);
}

void TargetLookup::refuse(std::string_view spelling, std::string_view place) const {
  if (classes_.empty() || loss_.has_shares) {
    throw InputError(fmt::format("{}:1: {}: a {} model needs {} as labels. Check the model and the data.", place,
                                 quote(spelling), loss_.degree == 0 ? loss_.name : "regression", loss_.label_range()));
  }
  throw InputError(fmt::format("{}:1: {}: the model does not know this label. Use the training labels: {}.", place,
                               quote(spelling), listed(classes_)));
}

}  // namespace sparsefit
