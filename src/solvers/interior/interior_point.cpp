#include <vector>

#include "objective/systems/newton_system.hpp"
#include "runtime/parallel.hpp"
#include "solvers/interior/box_terms.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// A larger L1 factor holds its weight at zero just as well, and its square would overflow.
constexpr double kLargestL1 = 1e100;
/// A box of slopes that is narrower than this share of their usual size would drown its term's r in the pushes.
constexpr double kLeastL1Share = 1e-13;
/// Below this share of the objective at the start, the slackness is rounding.
constexpr double kRoundingSlackness = 1e-18;
/// Above this share, a step gains even if the point does not change.
constexpr double kUnresolvedSlackness = 1e-12;
/// A direction is refined until what it leaves of the gradient would add this share of the target to the gap.
constexpr double kResidualShare = 0.01;
constexpr int kMostRefiningRounds = 30;

/// A term of the penalty or a limit, whose r is a parameter minus `place`.
struct Corner {
  std::size_t parameter;
  double place;
  double width;  ///< the size of θ that counts as a firm hold
};

/// A primal-dual interior point method for the piecewise losses. It takes a few dozen factorisations of the Hessian,
/// however weak the penalty is. Its iterates never touch a corner, so the point is the best of their roundings.
class InteriorPoint final : public Solver {
 public:
  explicit InteriorPoint(const SolverContext& context)
      : Solver(context),
        at_(objective_.coordinates()),
        rows_(objective_.rows()),
        first_value_(point_.value()),
        system_(make_block_system(objective_)),
        trial_(objective_.make_point()),
        parameters_(ConstSpan(point_.parameters)),
        free_(parameters_.size()),
        damping_(parameters_.size()),
        gradient_(parameters_.size()),
        direction_(parameters_.size()),
        terms_(make_terms()),
        curvatures_(Buffer<double>::zeros(terms_.size(), spill())),
        slopes_(Buffer<double>::zeros(terms_.size(), spill())),
        changes_(Buffer<double>::zeros(terms_.size(), spill())) {}

  Progress step(double target) override {
    if (first_value_ == 0) return {0, GapGuess{0, INFINITY}, true};
    terms_.predict(curvatures_, slopes_);
    std::ranges::fill(damping_, 0);
    add_corners(curvatures_, damping_);
    system_->prepare({of_rows(curvatures_), free_, damping_});
    find_direction();
    terms_.correct(changes_, slopes_);
    find_direction();
    refine_direction(kResidualShare * target);
    const double length = terms_.advance(changes_, objective_.penalty().l2 == 0 && rows_.traits().has_kink);
    backend_.assign(parameters_, {{1, parameters_}, {length, direction_}});
    const double slackness = terms_.slackness();
    if (!std::isfinite(slackness)) return {.value = point_.value(), .stuck = true};
    const double before = point_.value();
    keep_if_better();
    Progress progress{point_.value(), GapGuess{slackness, INFINITY}};
    progress.stuck = slackness < kRoundingSlackness * first_value_ && point_.value() == before;
    progress.gains_unseen = smaller(slackness / first_value_, length) > kUnresolvedSlackness;
    return progress;
  }

  DualSource dual_point() override {
    parallel_elements(rows_.rows, [&](std::size_t row) {
      slopes_[row] = std::get<Boxed>(rows_.loss).feasible(rows_.point(row, 0, terms_[row].theta));
    });
    return {.theta = of_rows(slopes_)};
  }

 private:
  [[nodiscard]] const SpillSpace* spill() const { return objective_.problem().rows().matrix.spill; }
  [[nodiscard]] Span of_rows(Buffer<double>& values) const { return Span(values).first(rows_.rows); }
  /// In the solvers' coordinates, a weight or a gradient of this size matters.
  [[nodiscard]] double reach() const { return std::sqrt(first_value_); }

  /// The rows come first, and then the corners.
  Buffer<BoxTerm> make_terms() {
    const Boxed loss = std::get<Boxed>(rows_.loss);
    const double product = first_value_ / static_cast<double>(std::max<std::size_t>(rows_.rows, 1));
    auto terms = Buffer<BoxTerm>::in(spill(), rows_.rows);
    parallel_elements(rows_.rows, [&](std::size_t row) {
      const double weight = rows_.weights[row];
      const Interval box = loss.box(rows_.targets[row]);
      terms[row] = weight == 0 ? BoxTerm()
                               : BoxTerm::start({weight * box.lower, weight * box.upper}, loss.softness / weight,
                                                point_.margins.data()[row] - rows_.targets[row], product, weight);
    });
    const auto add = [&](const Corner& corner, const Interval& box) {
      corners_.push_back(corner);
      terms.push_back(BoxTerm::start(box, 0, parameters_[corner.parameter] - corner.place, product, product / reach()));
    };
    for (std::size_t j = 0; j <= at_.features; ++j) {
      const Interval limits = at_.limits(j);
      free_[j] = at_.scale[j] > 0 && limits.lower < limits.upper ? 1 : 0;
      if (free_[j] == 0) continue;
      const double l1 = smaller(at_.l1[j], kLargestL1);
      if (l1 > kLeastL1Share * reach()) add({j, 0, l1}, {-l1, l1});
      if (std::isfinite(limits.lower)) add({j, limits.lower, reach()}, {-INFINITY, 0});
      if (std::isfinite(limits.upper)) add({j, limits.upper, reach()}, {0, INFINITY});
    }
    return terms;
  }

  void add_corners(const Buffer<double>& of_terms, Buffer<double>& of_parameters) const {
    for (std::size_t at = 0; at < corners_.size(); ++at)
      of_parameters[corners_[at].parameter] += of_terms[rows_.rows + at];
  }

  /// The Newton step for the slopes, and what it changes in each term's r.
  void find_direction() {
    objective_.pull_back(of_rows(slopes_), parameters_, 1, gradient_);
    add_corners(slopes_, gradient_);
    system_->solve(gradient_, {}, direction_);
    follow(direction_, changes_);
  }

  void follow(ConstSpan direction, Buffer<double>& changes) {
    objective_.margin_change(direction, of_rows(changes));
    for (std::size_t at = 0; at < corners_.size(); ++at) changes[rows_.rows + at] = direction[corners_[at].parameter];
  }

  /// Moves the slopes by `length` times these changes of r, and leaves in gradient_ what the step would not remove.
  /// Returns about how much that adds to the gap, which is much if a weight has only a weak penalty to absorb it.
  double measure_residual(double length, const Buffer<double>& changes) {
    parallel_elements(slopes_.size(), [&](std::size_t i) { slopes_[i] += length * curvatures_[i] * changes[i]; });
    objective_.pull_back(of_rows(slopes_), parameters_, 1, gradient_);
    add_corners(slopes_, gradient_);
    // Chasing rounding would lead far along the directions that nothing bends.
    double square = 0;
    for (std::size_t row = 0; row < rows_.rows; ++row)
      square += slopes_[row] * (slopes_[row] / larger(rows_.weights[row], kTiniest));
    const double noise = kValueRounding * std::sqrt(square) * objective_.column_norm();
    double harm = 0;
    for (std::size_t j = 0; j < gradient_.size(); ++j) {
      const double size = std::fabs(gradient_[j] = free_[j] * (gradient_[j] + at_.l2[j] * direction_[j]));
      const double absorbed = smaller(point_.value() / at_.l1[j], size / at_.l2[j]);
      if (size > noise) harm = larger(harm, size * (at_.is_penalised(j) ? absorbed : reach()));
    }
    return harm;
  }

  /// Near the end, the rows at their kink have so much curvature that the factor loses the directions that only the
  /// penalty bends, as dependent columns make them. Conjugate gradients on the terms themselves bring those back.
  void refine_direction(double harmless) {
    double harm = measure_residual(1, changes_);
    if (harm <= harmless) return;
    Buffer<double> solved(direction_.size());
    auto search = Buffer<double>::zeros(direction_.size());
    auto changes = Buffer<double>::zeros(changes_.size(), spill());
    const double longest_square = first_value_ + backend_.dot(parameters_, parameters_);
    double last_size = INFINITY;
    for (int round = 0; round < kMostRefiningRounds && harm > harmless; ++round) {
      const double size = system_->solve(gradient_, {}, solved).decrement;
      backend_.assign(search, {{1, solved}, {size / std::exchange(last_size, size), search}});
      follow(search, changes);
      double curvature = 0;
      for (std::size_t i = 0; i < changes.size(); ++i) curvature += curvatures_[i] * changes[i] * changes[i];
      for (std::size_t j = 0; j < search.size(); ++j) curvature += at_.l2[j] * search[j] * search[j];
      const double length = -backend_.dot(gradient_, search) / curvature;
      if (!(length > 0 && length * length * backend_.dot(search, search) < longest_square)) return;
      backend_.assign(direction_, {{1, direction_}, {length, search}});
      backend_.assign(changes_, {{1, changes_}, {length, changes}});
      harm = measure_residual(length, changes);
    }
  }

  /// A parameter goes to a corner where θ has more room than the parameter has distance, each beside its usual size.
  void keep_if_better() {
    double* rounded = trial_.parameters.data();
    std::ranges::copy(parameters_, rounded);
    for (std::size_t at = 0; at < corners_.size(); ++at) {
      const BoxTerm& term = terms_[rows_.rows + at];
      const double room =
          smaller(term.lower.push > 0 ? term.lower.room : INFINITY, term.upper.push > 0 ? term.upper.room : INFINITY);
      if (room / corners_[at].width > std::fabs(term.r) / reach()) rounded[corners_[at].parameter] = corners_[at].place;
    }
    for (std::size_t j = 0; j < parameters_.size(); ++j) rounded[j] = at_.limits(j).clamp(rounded[j]);
    objective_.evaluate(trial_);
    if (trial_.value() < point_.value()) std::swap(point_, trial_);
  }

  const CoordinateFacts& at_;
  const RowFacts rows_;
  const double first_value_;
  std::unique_ptr<NewtonSystem> system_;
  Point trial_;
  Buffer<double> parameters_, free_, damping_, gradient_, direction_;
  std::vector<Corner> corners_;
  BoxTerms terms_;
  Buffer<double> curvatures_, slopes_, changes_;  ///< per term
};

}  // namespace

std::unique_ptr<Solver> make_interior_point(const SolverContext& context) {
  return std::make_unique<InteriorPoint>(context);
}

}  // namespace sparsefit
