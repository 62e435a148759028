#pragma once

#include "api/sparsefit.hpp"
#include "fit/driver/fit.hpp"

namespace sparsefit {

/// What the commands add to a plain fit.
struct FitHooks {
  const Model* start = nullptr;  ///< with the classes of Trainer::shape()
  /// Scores a model on validation data, for Adam's early stopping.
  std::function<double(const Model&)> score = {};
  bool higher_score_is_better = false;
  Checkpoints* checkpoints = nullptr;
};

/// fit() in two steps, for data that may be paged or shared among ranks. Use it within the context's pool.
class Trainer {
 public:
  /// Checks and prepares the data, which must outlive this.
  Trainer(const Context& context, const Dataset& data, FitOptions options);

  /// A model with the loss, the classes and the outputs, and no weights.
  [[nodiscard]] Model shape() const { return problem_.empty_model(); }
  [[nodiscard]] std::size_t parameter_count() const { return problem_.rows().parameter_count(); }
  /// Why the fit cannot start from this model; empty if it can.
  [[nodiscard]] std::string why_no_start(const Model& model) const;
  [[nodiscard]] Fit fit(const FitHooks& hooks) const;

 private:
  Stopwatch clock_;
  FitOptions options_;
  Problem problem_;
};

/// Fills `out` with x·w + b, for weights that are aligned with the matrix's columns.
void compute_margins(const Model& model, const SparseView& x, std::span<const double> weights, std::span<double> out);

}  // namespace sparsefit
