#pragma once

#include "config/settings.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// Spells one line per row of margins, as --type, --top and --threshold ask.
class PredictionFormat {
 public:
  /// Throws UsageError if the model cannot give that.
  PredictionFormat(const Model& model, const Settings& settings);

  [[nodiscard]] std::string header() const;
  void append_rows(std::span<const double> margins, std::string& text) const;

 private:
  void append_labels(std::span<const double> margins, std::string& text) const;
  void append_best(std::span<const double> margins, std::string& text) const;

  const Model& model_;
  std::size_t top_ = 0;
  bool labels_;
  bool margins_;
  double cut_ = 0;
};

}  // namespace sparsefit
