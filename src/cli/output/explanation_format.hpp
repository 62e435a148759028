#pragma once

#include "api/prediction/explainer.hpp"
#include "config/settings.hpp"

namespace sparsefit {

/// Spells what --explain adds to a line: the largest amounts as COLUMN:AMOUNT, each after a space or in a cell.
class ExplanationFormat {
 public:
  ExplanationFormat(const Model& model, const Settings& settings, bool is_csv, Observer& observer);

  /// The names for the header.
  [[nodiscard]] std::vector<std::string> titles() const;
  /// `amounts` is scratch space.
  void append(const ParsedRows& rows, const WindowMargins& found, std::size_t row,
              std::vector<Explainer::Amount>& amounts, std::string& text) const;

 private:
  Explainer explainer_;
  std::size_t count_;
  bool is_csv_;
  std::vector<std::pair<std::string, std::string>> around_;  ///< per column, the text before and after its amount
};

}  // namespace sparsefit
