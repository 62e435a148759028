#include "cli/output/prediction_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {

void check_prediction_type(const Loss& loss, std::string_view type) {
  const LossTraits traits = traits_of(loss);
  if (type != "probability" || traits.gives_probabilities) return;
  throw UsageError(
      traits.is_classifier()
          ? fmt::format("the {} loss gives no probabilities. Use --type margin, or train with --loss logistic.",
                        traits.name)
          : "--type probability needs a classifier, but this is a regression model. Use --type value.");
}

PredictionFormat::PredictionFormat(const Model& model, const Settings& settings, const std::string& path)
    : model_(model),
      kept_columns_(settings.reading.table.keep),
      is_csv_(!settings.reading.table.keep.empty() || names_csv_file(path)),
      verbatim_(settings.reading.verbatim),
      labels_(settings.type == "value" && model.is_classifier() &&
              (!traits_of(model.loss).has_shares || settings.threshold)),
      margins_(settings.type == "margin") {
  check_prediction_type(model.loss, settings.type);
  if (settings.given.contains("top")) {
    if (!model.is_classifier())
      throw UsageError("--top needs a classifier, but this is a regression model. Leave it out.");
    if (settings.top == 0) throw UsageError("--top 0 would write nothing. Give a number from 1 up.");
    top_ = std::min(static_cast<std::size_t>(settings.top), model.classes.size());
    labels_ = false;
    margins_ = margins_ || !traits_of(model.loss).gives_probabilities;
  }
  if (!settings.threshold) return;
  cut_ = model.margin_at(*settings.threshold);
  if (!labels_) throw UsageError("--threshold needs --type value, and no --top. Leave it out.");
}

std::string PredictionFormat::csv_header(const std::vector<std::string>& sequels) const {
  std::vector<std::string> names = kept_columns_;
  const auto add = [&](std::string name) {
    while (std::ranges::count(kept_columns_, folded(name), folded) > 0 || std::ranges::count(names, name) > 0)
      name.insert(0, 1, '_');
    names.push_back(name);
  };
  const std::string kind = margins_ ? "margin" : "probability";
  if (top_ > 0 || labels_ || (!model_.is_classifier() && !margins_)) {
    add(top_ > 0 ? "top" : "prediction");
  } else if (!model_.is_classifier() || model_.has_two_classes()) {
    add(margins_ ? kind : fmt::format("{}_{}", kind, model_.classes[model_.positive_class]));
  } else {
    for (const std::string& label : model_.classes) add(fmt::format("{}_{}", kind, label));
  }
  for (const std::string& name : sequels) add(name);
  return csv_line(names, verbatim_);
}

std::string PredictionFormat::header(const std::vector<std::string>& sequels) const {
  if (is_csv_) return csv_header(sequels);
  std::string line = plain_header();
  for (const std::string& name : sequels) line.insert(line.size() - 1, ' ' + name);
  return line;
}

std::string PredictionFormat::plain_header() const {
  if (top_ > 0) return "top\n";
  if (labels_) return model_.scheme == Scheme::multilabel ? "labels\n" : "label\n";
  if (!model_.is_classifier()) return "value\n";
  if (model_.has_two_classes()) return model_.classes[model_.positive_class] + '\n';
  std::vector<std::string> names = model_.classes;
  for (std::string& name : names) {
    if (name.find_first_of(" \"") != std::string::npos) name = csv_quoted(name);  // spaces part the columns
  }
  return fmt::format("{}\n", fmt::join(names, " "));
}

void PredictionFormat::append_labels(std::span<const double> margins, std::string& text) const {
  if (model_.has_two_classes()) {
    text += model_.classes[margins[0] > cut_ ? model_.positive_class : 1 - model_.positive_class];
  } else if (model_.scheme != Scheme::multilabel) {
    text += model_.classes[static_cast<std::size_t>(std::ranges::max_element(margins) - margins.begin())];
  } else {
    const std::size_t start = text.size();
    for (std::size_t k = 0; k < margins.size(); ++k) {
      if (margins[k] > cut_) text += (text.size() > start ? "," : "") + model_.classes[k];
    }
  }
}

/// Margins set the order, since probabilities round to equal values sooner.
void PredictionFormat::append_best(std::span<const double> margins, std::string& text) const {
  std::vector<double> scores(margins.begin(), margins.end());
  if (model_.has_two_classes()) scores.insert(model_.positive_class == 1 ? scores.begin() : scores.end(), -margins[0]);
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto cut = order.begin() + static_cast<std::ptrdiff_t>(top_);
  std::ranges::partial_sort(order, cut, {}, [&](std::size_t k) {
    return std::pair(-scores[k], model_.has_two_classes() && model_.positive_class == 0 ? 1 - k : k);
  });
  if (!margins_) model_.predict_in_place(scores);
  for (std::size_t rank = 0; rank < top_; ++rank)
    fmt::format_to(std::back_inserter(text), "{}{}:{}", rank > 0 ? " " : "", model_.classes[order[rank]],
                   scores[order[rank]]);
}

void PredictionFormat::append_rows(std::span<const double> margins, const Levels& kept, std::string& text,
                                   const Sequel& sequel) const {
  const std::size_t outputs = model_.outputs();
  std::vector<double> numbers(outputs);
  std::string words;
  for (std::size_t row = 0; !margins.empty(); ++row, margins = margins.subspan(outputs)) {
    if (!kept_columns_.empty()) text += kept[row];
    const bool is_absent = std::isnan(margins[0]);
    if ((top_ > 0 || labels_) && !is_absent) {
      words.clear();
      labels_ ? append_labels(margins.first(outputs), words) : append_best(margins.first(outputs), words);
      text +=
          !is_csv_ ? words : (words.empty() && kept_columns_.empty() ? csv_quoted(words) : csv_cell(words, verbatim_));
    } else {
      std::copy_n(margins.begin(), outputs, numbers.begin());
      if (!margins_ && !is_absent) model_.predict_in_place(numbers);
      fmt::format_to(std::back_inserter(text), "{}",
                     fmt::join(std::span(numbers).first(labels_ ? 1 : outputs), is_csv_ ? "," : " "));
    }
    if (sequel) sequel(row, text);
    text += '\n';
  }
}

}  // namespace sparsefit
