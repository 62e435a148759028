#pragma once

#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// The trainer of a model that is one fit. Between the fits of a path, it keeps their back end and their KeptWork.
/// Those change a fit's last digits, so one whose bytes must not depend on others takes a new fitter.
class Fitter final : public Trainer {
 public:
  /// `clock` is that of a longer job, and `columns` are borrowed from it; see Problem.
  Fitter(const Context& context, const Dataset& data, const FitOptions& options, const HeldOut& held_out,
         const Stopwatch& clock = {}, std::shared_ptr<PreparedColumns> columns = {});

  [[nodiscard]] Model shape() const override { return problem_.empty_model(); }
  [[nodiscard]] std::optional<std::size_t> parameter_count() const override {
    return problem_.rows().parameter_count();
  }
  [[nodiscard]] const Problem& problem() const override { return problem_; }
  void for_each_problem(const std::function<void(const Problem&, const FitOptions&)>& visit) const override {
    visit(problem_, options_);
  }
  [[nodiscard]] Fit fit(const FitOptions& options, const FitHooks& hooks) const override;

  /// The same in the problem's own terms, which saves a path of fits the way through a model.
  [[nodiscard]] FitResult solve(const FitOptions& options, const FitHooks& hooks, std::span<const double> start) const;
  /// Of such a solution.
  [[nodiscard]] Model model_of(ConstSpan weights) const;
  /// The model at the start, for a job that must end before this fit has had its turn.
  [[nodiscard]] Fit give_up(const FitHooks& hooks) const;

 private:
  Stopwatch clock_;
  FitOptions options_;
  mutable Problem problem_;  ///< with the terms of the last penalty
  mutable bool has_terms_ = !options_.penalty.terms.empty();
  mutable Workbench bench_;
  mutable std::optional<Buffer<double>> null_weights_;  ///< found by the first fit; see FitRequest
};

}  // namespace sparsefit
