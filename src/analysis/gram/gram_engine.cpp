#include "analysis/gram/gram_engine.hpp"

#include "analysis/gram/fold_sums.hpp"
#include "analysis/gram/normal_equations.hpp"
#include "analysis/paths/fold_fitter.hpp"
#include "fit/fitter/scheduler.hpp"
#include "linalg/costs.hpp"

namespace sparsefit {
namespace {

/// Steps on a Gram matrix are so cheap that a loose job gets this gap.
constexpr double kLooseGramTolerance = 1e-5;
/// Where rounding may be more than this share of the held-out error, the rows are read after all.
constexpr double kMostDoubtOfLoss = 1e-8;

class GramFold final : public Shortcut {
 public:
  GramFold(const PathJob& job, const FoldSums& sums, std::size_t index)
      : job_(job), problem_(sums.problem()), centre_(sums.centre()) {
    Fold fold = job.folds.make(index);
    const auto fitted = sums.fitted(fold);
    scored_ = sums.scored(fold, index);
    rows_ = std::move(fold.scored);
    if (fitted && scored_) equations_ = NormalEquations::of(problem_, job.options, fitted->gram);
    if (!equations_) return;
    state_ = equations_->start(fitted->products, fitted->square);
    weight_share_ = fitted->gram[problem_.features()][problem_.features()] / problem_.targets().total_weight;
  }

  void prepare(std::span<const PenaltyOptions> penalties) override {
    std::vector<Penalty> own;
    for (const PenaltyOptions& penalty : penalties) own.push_back(penalty_of(penalty));
    if (equations_) equations_->prepare(own);
  }

  bool fit(const PenaltyOptions& options, FoldFit& found) override {
    if (!equations_) return false;
    const Penalty penalty = penalty_of(options);
    if (penalty.l1 > 0) extrapolate(penalty.l1);
    if (!equations_->solve(penalty, job_.is_loose ? kLooseGramTolerance : job_.options.tol, state_)) return false;
    weights_ = equations_->weights(state_);
    found.gap = state_.gap * problem_.value_unit();
    found.iterations = state_.rounds;
    found.nonzero_weights = state_.values.size() - static_cast<std::size_t>(std::ranges::count(state_.values, 0));
    found.loss = held_out_loss();
    weights_[problem_.features()] += centre_;
    found.model = [this] { return problem_.model_of(weights_); };
    found.margins = [this](std::span<double> margins) { write_margins(margins); };
    return true;
  }

 private:
  /// C counts the fold's own rows.
  [[nodiscard]] Penalty penalty_of(const PenaltyOptions& options) const {
    FitOptions own;
    own.penalty = options;
    own.penalty.c *= weight_share_;
    return problem_.penalty(own);
  }

  /// A lasso's path is piecewise straight, so the line through the last two solutions is often exact.
  void extrapolate(double l1) {
    std::vector<double> last = state_.values;
    const double step = (l1 - l1s_[0]) / (l1s_[0] - l1s_[1]);
    for (std::size_t at = 0; at < last.size() && step > 0 && step < 2; ++at) {
      const double value = last[at] + step * (last[at] - before_[at]);
      state_.values[at] = value * last[at] > 0 ? value : 0;
    }
    before_ = std::move(last);
    l1s_ = {l1, l1s_[0]};
  }

  /// Σ weight · (x·w − y)² is a quadratic form in the scored rows' sums.
  [[nodiscard]] std::optional<double> held_out_loss() const {
    double square = scored_->square;
    double reach = std::sqrt(square);
    for (std::size_t j = 0; j < weights_.size(); ++j) {
      if (weights_[j] == 0) continue;
      square += weights_[j] * (dot(scored_->gram[j], weights_.data(), weights_.size()) - 2 * scored_->products[j]);
      reach += std::fabs(weights_[j]) * std::sqrt(scored_->gram[j][j]);
    }
    if (!(rounding_of_sums(rows_.size()) * reach * reach < kMostDoubtOfLoss * square)) return std::nullopt;
    return square / scored_->gram[problem_.features()][problem_.features()] * problem_.value_unit();
  }

  void write_margins(std::span<double> margins) const {
    const Targets& targets = problem_.targets();
    std::ranges::transform(rows_, margins.begin(), [&](std::uint64_t row) {
      double sum = weights_[problem_.features()];
      problem_.rows().matrix.for_each_in_row(row, [&](std::uint32_t j, double value) { sum += weights_[j] * value; });
      return targets.shift + targets.scale * sum + job_.data.offset(row);
    });
  }

  const PathJob& job_;
  const Problem& problem_;
  double centre_;
  Buffer<std::uint64_t> rows_;
  std::shared_ptr<const RowSums> scored_;
  double weight_share_ = 1;
  std::optional<NormalEquations> equations_;
  NormalEquations::State state_;
  std::vector<double> before_;           ///< the solution before the last
  std::array<double, 2> l1s_{NAN, NAN};  ///< of the last solution, and of that one
  Buffer<double> weights_;
};

}  // namespace

bool is_least_squares(const PathFacts& facts, const FitOptions& options) {
  return facts.is_plain && traits_of(options.loss).is_quadratic && !options.rules.has_limits();
}

double gram_engine_cost(const PathFacts& facts, const FitOptions& options) {
  constexpr double kMatricesPerFold = 5;
  constexpr double kProductsToPrepare = 4;
  const bool has_cells = facts.folds <= FoldSums::kMostFolds;
  const double matrices = (has_cells ? facts.folds + 1 : 0) +
                          kMatricesPerFold * static_cast<double>(fits_at_once(static_cast<std::size_t>(facts.folds)));
  const double cells = facts.features * facts.features;
  if (!is_least_squares(facts, options) || sizeof(double) * matrices * cells > facts.spare_bytes) return INFINITY;
  const double pass =
      kProductsToPrepare * kSparseEntryCost * facts.nonzeros +
      facts.rows * smaller(panel_cost(facts.features, Precision::doubles), pairs_cost(facts.nonzeros / facts.rows + 1));
  return (has_cells ? 1 : facts.folds) * pass + kCopiedCellCost * matrices * cells +
         facts.folds * NormalEquations::cost(facts.rows, facts.features, facts.points, facts.has_l1);
}

std::unique_ptr<PathEngine> make_gram_engine(const PathJob& job) {
  return make_shortcut_engine(job, [&job, sums = std::make_shared<const FoldSums>(job)](std::size_t fold) {
    return std::make_unique<GramFold>(job, *sums, fold);
  });
}

}  // namespace sparsefit
