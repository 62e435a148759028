#pragma once

#include "config/settings.hpp"
#include "model/model.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

/// Throws UsageError if the loss cannot give this --type.
void check_prediction_type(const Loss& loss, std::string_view type);

/// Spells one line per row of margins, as --type, --top, --threshold and --keep ask.
class PredictionFormat {
 public:
  /// With --keep, or for a `path` that ends in .csv, the lines are CSV. Throws UsageError if the model cannot give
  /// them.
  PredictionFormat(const Model& model, const Settings& settings, const std::string& path);

  /// Writes what follows a row's prediction, with the marks that part it.
  using Sequel = std::function<void(std::size_t row, std::string& text)>;

  [[nodiscard]] bool is_csv() const { return is_csv_; }
  /// `sequels` names the columns that a Sequel adds.
  [[nodiscard]] std::string header(const std::vector<std::string>& sequels = {}) const;
  /// `kept` has what comes before each row's prediction, if anything does. Margins of NaN are written as nan.
  void append_rows(std::span<const double> margins, const Levels& kept, std::string& text,
                   const Sequel& sequel = {}) const;

 private:
  [[nodiscard]] std::string csv_header(const std::vector<std::string>& sequels) const;
  [[nodiscard]] std::string plain_header() const;
  void append_labels(std::span<const double> margins, std::string& text) const;
  void append_best(std::span<const double> margins, std::string& text) const;

  const Model& model_;
  std::vector<std::string> kept_columns_;
  std::size_t top_ = 0;
  bool is_csv_;
  bool verbatim_;
  bool labels_;
  bool margins_;
  double cut_ = 0;
};

}  // namespace sparsefit
