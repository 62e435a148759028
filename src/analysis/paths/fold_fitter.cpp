#include "analysis/paths/fold_fitter.hpp"

#include "additive/additive_trainer.hpp"
#include "fit/fitter/scheduler.hpp"
#include "linalg/dense_kernels.hpp"

namespace sparsefit {
namespace {

/// What all folds together may keep for a longer path, unless the matrix is larger.
constexpr std::uint64_t kFreeBytes = std::uint64_t{1} << 27;

class FoldEngine final : public PathEngine {
 public:
  FoldEngine(const PathJob& job, ShortcutMaker make_shortcut) : job_(job), make_shortcut_(std::move(make_shortcut)) {
    for (std::size_t fold = 0; fold < job.folds.count; ++fold)
      courses_.push_back({{job, fold}, nullptr, static_cast<bool>(make_shortcut_)});
  }

  void follow(std::span<const PenaltyOptions> penalties, const FoldVisitor& visit) override {
    const std::size_t folds = courses_.size();
    const std::uint64_t free = std::min(kFreeBytes, job_.options.memory.value_or(UINT64_MAX) / 8);
    run_fits(job_.context, job_.data, job_.options, folds, [&](std::size_t fold) {
      Course& own = courses_[fold];
      std::size_t at = own.may_cut_short ? cut_short(fold, penalties, visit) : 0;
      while (at < penalties.size() && own.fitter.fit(penalties[at], points_ + at, visit)) ++at;
      own.fitter.rest(job_.may_grow ? std::max(free, job_.data.matrix.bytes()) / folds : 0);
      if (!job_.may_grow || fits_at_once(folds) < folds) own.shortcut.reset();
    });
    points_ += penalties.size();
  }

 private:
  struct Course {
    FoldFitter fitter;
    std::unique_ptr<Shortcut> shortcut;
    bool may_cut_short;
  };

  /// Returns how many of the penalties it has fitted.
  std::size_t cut_short(std::size_t fold, std::span<const PenaltyOptions> penalties, const FoldVisitor& visit) {
    Course& own = courses_[fold];
    if (job_.context.cancelled()) return 0;
    if (!own.shortcut) own.shortcut = make_shortcut_(fold);
    own.shortcut->prepare(penalties);
    for (std::size_t at = 0; at < penalties.size(); ++at) {
      FoldFit found{.fold = fold, .point = points_ + at};
      own.may_cut_short = !job_.context.cancelled() && own.shortcut->fit(penalties[at], found);
      if (!own.may_cut_short) {
        own.shortcut.reset();
        return at;
      }
      visit(found);
    }
    return penalties.size();
  }

  const PathJob& job_;
  ShortcutMaker make_shortcut_;
  std::vector<Course> courses_;
  std::size_t points_ = 0;
};

}  // namespace

FoldFitter::Prepared::Prepared(const PathJob& job, std::size_t index, FitOptions options)
    : fold(job.folds.make(index)), data(job.data_of(fold)) {
  for (const double weight : fold.weights) hidden.push_back(weight == 0 ? 1 : 0);
  options.takes_one_class = true;
  trainer = make_additive_trainer(job.context.silenced(), data, options, {hidden, fits_at_once(job.folds.count)});
}

bool FoldFitter::fit(const PenaltyOptions& penalty, std::size_t point, const FoldVisitor& visit) {
  if (job_.context.cancelled()) return false;
  FitOptions options = job_.options;
  options.penalty = penalty;
  if (!prepared_) prepared_ = std::make_unique<Prepared>(job_, fold_, options);
  const Problem& problem = prepared_->trainer->problem();
  const double strength = penalty.is_direct() ? penalty.l1.value_or(0) + penalty.l2.value_or(0) : 1 / penalty.c;
  const double ratio = strength / std::exchange(strength_, strength);
  FitHooks hooks{.start = model_ ? &*model_ : nullptr,
                 .company = {.has_siblings = true, .penalty_jump = larger(ratio, 1 / ratio)}};
  FoldFit found{.fold = fold_, .point = point};
  const auto* single = dynamic_cast<const Fitter*>(prepared_->trainer.get());
  if (single != nullptr && problem.targets().prior.empty()) {
    result_ = single->solve(options, hooks, result_.weights);
    found.model = [&] { return single->model_of(result_.weights); };
    found.margins = [&](std::span<double> margins) { write_margins(margins); };
  } else {
    Fit fit = prepared_->trainer->fit(options, hooks);
    model_ = std::move(fit.model);
    static_cast<FitSummary&>(result_) = std::move(static_cast<FitSummary&>(fit));
    found.model = [&] { return model_->copy(); };
  }
  if (result_.status == Status::interrupted) return false;
  found.status = result_.status;
  found.advice = result_.advice;
  found.gap = result_.gap * result_.objective;
  found.iterations = result_.iterations;
  found.nonzero_weights = nonzero_weights();
  visit(found);
  result_.margins = {};
  return true;
}

void FoldFitter::write_margins(std::span<double> margins) const {
  const Targets& targets = prepared_->trainer->problem().targets();
  const LossTraits loss = traits_of(targets.loss);
  double* out = margins.data();
  for (const std::uint64_t row : prepared_->fold.scored) {
    const double* own = result_.margins.data() + row * targets.outputs;
    out = std::copy_n(own, targets.outputs, out);
    // Such a loss has its offsets in its labels, which are rescaled. The margins of a quadratic one are residuals.
    const double label = loss.is_quadratic ? targets.values[row] : 0;
    if (loss.degree > 0) out[-1] = targets.shift + targets.scale * (*own + label) + job_.data.offset(row);
  }
}

std::size_t FoldFitter::nonzero_weights() const {
  if (model_ && (model_->scheme != Scheme::single || is_additive(job_.options))) return model_->nonzero_weights();
  const Problem& problem = prepared_->trainer->problem();
  const Buffer<double> of_model = model_ ? problem.weights_of(*model_) : Buffer<double>();
  const ConstSpan weights = model_ ? ConstSpan(of_model) : result_.weights;
  std::size_t count = 0;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    for (std::size_t k = 0; k < problem.outputs() && !problem.rules().is_spared(j); ++k)
      count += weights[j * problem.outputs() + k] != 0 ? 1 : 0;
  }
  return count;
}

void FoldFitter::rest(std::uint64_t most_bytes) {
  constexpr std::size_t kArraysOfWeights = 8;
  const std::uint64_t weights = sizeof(double) * (model_ ? 2 * model_->nonzero_weights() : result_.weights.size());
  const std::uint64_t work = 2 * job_.data.matrix.bytes() + kWorkingBytesPerRow * job_.data.matrix.rows;
  if (work + kArraysOfWeights * weights > most_bytes) prepared_.reset();
  if (weights <= most_bytes) return;
  result_ = {};
  model_.reset();
}

double fitter_cost(const PathFacts& facts, const FitOptions& /*options*/) {
  // A warm fit takes about so many products, and spends as much on a row or a weight as on so many entries.
  constexpr double kProductsPerFit = 16;
  constexpr double kEntriesPerNumber = 4;
  const double product = facts.outputs * (facts.nonzeros + kEntriesPerNumber * (facts.rows + facts.features));
  return kSparseEntryCost * facts.folds * facts.points * kProductsPerFit * product;
}

std::unique_ptr<PathEngine> make_fitter_engine(const PathJob& job) { return make_shortcut_engine(job, {}); }

std::unique_ptr<PathEngine> make_shortcut_engine(const PathJob& job, ShortcutMaker make_shortcut) {
  return std::make_unique<FoldEngine>(job, std::move(make_shortcut));
}

}  // namespace sparsefit
