#pragma once

#include "analysis/paths/engine_choice.hpp"
#include "fit/fitter/fitter.hpp"

namespace sparsefit {

/// Fits one fold of a job at one penalty after another, each from the last. It takes any job, so another engine may
/// hand it a fold.
class FoldFitter {
 public:
  FoldFitter(const PathJob& job, std::size_t fold) : job_(job), fold_(fold) {}

  /// False, and there is no visit, if a signal came.
  bool fit(const PenaltyOptions& penalty, std::size_t point, const FoldVisitor& visit);
  /// Frees its work, and then its weights too, as far as it takes to hold at most so many bytes.
  void rest(std::uint64_t most_bytes);

 private:
  struct Prepared {
    Prepared(const PathJob& job, std::size_t index, FitOptions options);
    Fold fold;
    Dataset data;
    Buffer<std::uint8_t> hidden;
    std::unique_ptr<Trainer> trainer;
  };

  void write_margins(std::span<double> margins) const;
  [[nodiscard]] std::size_t nonzero_weights() const;

  const PathJob& job_;
  std::size_t fold_;
  std::unique_ptr<Prepared> prepared_;
  FitResult result_;
  std::optional<Model> model_;  ///< in place of the result's weights, for a model that is not one plain fit
  double strength_ = 1;         ///< of the last penalty
};

// The engine with a FoldFitter per fold.
double fitter_cost(const PathFacts& facts, const FitOptions& options);
std::unique_ptr<PathEngine> make_fitter_engine(const PathJob& job);

/// A faster way to one fold's fits, which may fail.
class Shortcut {
 public:
  virtual ~Shortcut() = default;
  /// These penalties come next.
  virtual void prepare(std::span<const PenaltyOptions> /*penalties*/) {}
  /// Fills in a converged fit, or returns false.
  virtual bool fit(const PenaltyOptions& penalty, FoldFit& found) = 0;
};
using ShortcutMaker = std::function<std::unique_ptr<Shortcut>(std::size_t fold)>;

/// Each fold takes its shortcut until that fails, and a FoldFitter from then on.
std::unique_ptr<PathEngine> make_shortcut_engine(const PathJob& job, ShortcutMaker make_shortcut);

}  // namespace sparsefit
