#pragma once

#include "base/error.hpp"
#include "fit/driver/fit.hpp"

namespace sparsefit {

/// What the commands add to a plain fit.
struct FitHooks {
  const Model* start = nullptr;  ///< with the classes of Trainer::shape()
  /// Scores a model on validation data, for Adam's early stopping.
  std::function<double(const Model&)> score = {};
  bool higher_score_is_better = false;
  Checkpoints* checkpoints = nullptr;
  Company company = {};
};

/// Rows to leave out, when a fit is one of several folds.
struct HeldOut {
  std::span<const std::uint8_t> flags = {};
  std::size_t folds = 1;  ///< that may run at once
};

/// fit() in two steps, for data that may be paged or shared among ranks. Use it within the context's pool.
class Trainer {
 public:
  virtual ~Trainer() = default;

  /// A model with the loss, the classes and the outputs, and no weights.
  [[nodiscard]] virtual Model shape() const = 0;
  /// The size of a checkpoint's weights, if that is fixed.
  [[nodiscard]] virtual std::optional<std::size_t> parameter_count() const = 0;
  /// The problem or, with a fit per label, one with the same columns and row weights.
  [[nodiscard]] virtual const Problem& problem() const = 0;
  /// Calls `visit` on the problem of each fit, one at a time.
  virtual void for_each_problem(const std::function<void(const Problem&, const FitOptions&)>& visit) const = 0;
  /// `options` may differ from those that made the trainer in the penalty and in the solver's settings.
  [[nodiscard]] virtual Fit fit(const FitOptions& options, const FitHooks& hooks) const = 0;
};

/// Checks and prepares the data, which must outlive the trainer.
std::unique_ptr<Trainer> make_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                      const HeldOut& held_out = {});

/// The loss, the classes and the scheme that the options give the data.
Model shape_of(const Dataset& data, const FitOptions& options);

/// Why a model cannot serve as the start or the prior of a fit with this shape; empty if it can.
std::string why_unlike(const Model& model, const Model& shape);

}  // namespace sparsefit
