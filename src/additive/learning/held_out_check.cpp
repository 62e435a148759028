#include "additive/learning/held_out_check.hpp"

#include <fmt/format.h>

#include "additive/learning/penalised_newton.hpp"
#include "additive/learning/sampling.hpp"
#include "backend/cpu/cpu_backend.hpp"
#include "base/error.hpp"

namespace sparsefit {
namespace {

/// With less freedom per observation than this, the approximation holds.
constexpr double kLeastLeverage = 0.03;
/// So many folds are made. They are used until they have held out so many rows.
constexpr std::size_t kFolds = 5;
constexpr std::size_t kEnoughHeldRows = 3000;
/// A step divides the penalties by the first number, and must lower the held-out loss by the second share.
constexpr double kStepFactor = 3;
constexpr double kLeastGain = 0.003;
constexpr std::size_t kMostSteps = 6;
/// A fold's fit ends once a Newton step gains less than this share of the log-likelihood that the freedom stands for.
constexpr double kSettledShare = 0.002;
/// Its solves leave this share of their gain.
constexpr double kSolveShare = 0.01;
constexpr int kMostNewtonSteps = 15;

/// A fit without some rows, and its loss on them.
class Fold {
 public:
  Fold(const Problem& whole, const FitOptions& options, const ShapeBlock& block, std::vector<std::uint8_t> flags,
       const std::function<bool()>& is_due)
      : whole_(whole),
        flags_(std::move(flags)),
        problem_(whole.context(), whole.data(), options, flags_, 1, whole.columns()),
        newton_(problem_, block, {}, is_due),
        held_weights_(whole.rows().weights),
        held_rows_(whole.rows()) {
    for (std::size_t row = 0; row < flags_.size(); ++row) held_weights_[row] *= flags_[row];
    held_rows_.weights = held_weights_;
    scorer_ = make_cpu_backend(held_rows_);
  }

  double held_out_loss(std::span<const Part> parts, double settled) {
    for (int step = 0; step < kMostNewtonSteps; ++step) {
      if (newton_.step(parts, {kSolveShare, 0}) < settled) break;
    }
    Buffer<double> margins(held_rows_.margin_count()), derivative(margins.size());
    scorer_->forward(whole_.weights_of(problem_.model_of(newton_.weights())), Product::margins, margins);
    return scorer_->loss({margins, derivative}).value;
  }

 private:
  const Problem& whole_;
  std::vector<std::uint8_t> flags_;
  Problem problem_;
  PenalisedNewton newton_;
  Buffer<double> held_weights_;
  TrainingRows held_rows_;
  std::unique_ptr<Backend> scorer_;
};

bool is_sparse(const Part& part) {
  return part.columns.size() > kLargestCorePart && (part.kind == PartKind::words || part.kind == PartKind::levels);
}

void weaken(std::span<Part> parts, double factor) {
  for (Part& part : parts) part.penalty /= is_sparse(part) ? factor : 1;
}

/// The lowest point of the parabola through the last three losses, but not past the last.
double best_step(std::span<const double> losses) {
  const auto last = losses.last<3>();
  const double bend = last[0] - 2 * last[1] + last[2];
  return static_cast<double>(losses.size() - 2) + (bend > 0 ? smaller((last[0] - last[2]) / (2 * bend), 1) : 1);
}

/// Rows of one group stay together.
std::vector<std::uint8_t> flags_of_fold(const Dataset& data, std::size_t fold) {
  std::vector<std::uint8_t> flags(data.matrix.rows);
  for (std::size_t row = 0; row < flags.size(); ++row) {
    const std::uint64_t mixed = (data.groups.empty() ? row : data.groups[row]) * 0x9E3779B97F4A7C15U;
    flags[row] = ((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U >> 32) % kFolds == fold ? 1 : 0;
  }
  return flags;
}

}  // namespace

bool weaken_sparse_parts(const Problem& problem, const FitOptions& options, const ShapeBlock& block, double noise,
                         const std::function<bool()>& is_due, std::span<Part> parts) {
  double freedom = 0;
  for (const Part& part : parts) freedom += is_sparse(part) ? part.edf : 0;
  if (problem.rows().traits().is_quadratic || freedom < kLeastLeverage * Sampling(problem).observations()) return false;

  std::vector<std::unique_ptr<Fold>> folds;
  for (std::size_t fold = 0; fold < kFolds && folds.size() * problem.data().matrix.rows < kFolds * kEnoughHeldRows;
       ++fold) {
    try {
      folds.push_back(std::make_unique<Fold>(problem, options, block, flags_of_fold(problem.data(), fold), is_due));
    } catch (const InputError&) {
      continue;  // it holds out all that the fit needs, such as the only row of a class
    }
  }
  std::vector<Part> tried(parts.begin(), parts.end());
  std::vector<double> losses;
  while (losses.size() <= kMostSteps && !is_due() &&
         (losses.size() < 2 || losses.back() < (1 - kLeastGain) * losses[losses.size() - 2])) {
    problem.context().observer.working(fmt::format("checking penalties on held-out rows: step {}", losses.size() + 1));
    double& loss = losses.emplace_back();
    for (const auto& fold : folds) loss += fold->held_out_loss(tried, kSettledShare * freedom * noise);
    weaken(tried, kStepFactor);
  }
  if (losses.size() < 3) return false;
  // A penalty weighs as much against all rows as this one did against a fold's.
  weaken(parts, std::pow(kStepFactor, best_step(losses)) * kFolds / (kFolds - 1));
  return true;
}

}  // namespace sparsefit
