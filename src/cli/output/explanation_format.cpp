#include "cli/output/explanation_format.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/model/feature_names.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {

ExplanationFormat::ExplanationFormat(const Model& model, const Settings& settings, bool is_csv, Observer& observer)
    : explainer_(model, observer),
      count_(std::min(static_cast<std::size_t>(settings.explain.value_or(0)), explainer_.columns())),
      is_csv_(is_csv) {
  if (model.encoding && !settings.reading.feature_names.empty())
    throw UsageError("--feature-names is for libsvm data, but a table's columns have names. Leave it out.");
  const FeatureNames features(settings.reading.feature_names, model, observer);
  for (std::size_t column = 0; column < explainer_.columns(); ++column) {
    std::string name = model.encoding || column >= model.features.size() ? "" : features[model.features[column]];
    if (name.empty()) name = explainer_.name_of(column);
    if (!is_csv) {
      name = printable(name);
      around_.emplace_back(' ' + (name.find_first_of(" \"") == std::string::npos ? name : csv_quoted(name)) + ':', "");
      continue;
    }
    std::string cell = csv_cell(name + ':', settings.reading.verbatim);
    const bool is_quoted = cell.ends_with('"');
    if (is_quoted) cell.pop_back();
    around_.emplace_back(',' + cell, is_quoted ? "\"" : "");
  }
  observer.note(
      model.outputs() == 1
          ? fmt::format("a row's amounts add up to its margin less {}", explainer_.mean_margins()[0])
          : "the amounts are those of each row's best class, and add up to its margin less that class's mean");
}

std::vector<std::string> ExplanationFormat::titles() const {
  std::vector<std::string> names(count_);
  for (std::size_t rank = 0; rank < count_; ++rank) names[rank] = fmt::format("reason_{}", rank + 1);
  return names;
}

void ExplanationFormat::append(const ParsedRows& rows, const WindowMargins& found, std::size_t row,
                               std::vector<Explainer::Amount>& amounts, std::string& text) const {
  explainer_.list(rows, found, row, explainer_.leading_output(found, row), count_, amounts);
  const std::size_t shown = std::min(count_, amounts.size());
  // An amount that overflowed is no number, and its row is refused later.
  const auto key = [](const Explainer::Amount& amount) {
    return std::pair(-larger(std::fabs(amount.value), 0), amount.column);
  };
  std::ranges::partial_sort(amounts, amounts.begin() + static_cast<std::ptrdiff_t>(shown), {}, key);
  std::array<char, 32> digits{};
  for (const auto& [column, value] : std::span(amounts).first(shown)) {
    text += around_[column].first;
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
    text += around_[column].second;
  }
  if (is_csv_) text.append(count_ - shown, ',');
}

}  // namespace sparsefit
