#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/model.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

/// Turns the labels of other data into a model's targets (see Labels).
class TargetLookup {
 public:
  explicit TargetLookup(const Model& model);

  /// `number` is the label's value unless it is a word. Empty for a label that the model does not know.
  [[nodiscard]] std::optional<double> find(std::string_view spelling, std::optional<double> number) const;
  /// For multilabel data, where a label that the model lacks is no fault: it gets the next index after the outputs.
  std::size_t find_or_add(std::string_view spelling, std::optional<double> number);
  [[noreturn]] void refuse(std::string_view spelling, std::string_view place) const;

 private:
  std::vector<std::string> classes_;
  LossTraits loss_;
  std::unordered_map<double, double> by_number_;
  std::map<std::string, double, std::less<>> by_word_;
};

}  // namespace sparsefit
