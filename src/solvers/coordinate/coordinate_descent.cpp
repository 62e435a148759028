#include <algorithm>
#include <cfloat>

#include "solvers/coordinate/coordinate_sweeps.hpp"
#include "solvers/coordinate/gram_step.hpp"
#include "solvers/coordinate/trust_region.hpp"
#include "solvers/coordinate/working_set.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// Sweeps end once they gain this share of the first. Until the working set is complete, a rough solve does.
constexpr double kFineShare = 0.02;
constexpr double kRoughShare = 0.1;
/// Gains are squares of moves, so below this share of the objective the moves are rounding.
constexpr double kRoundingGain = 1e-32;
/// A failed step is far too long as a rule, and each trial costs a pass, so it is cut hard.
constexpr double kBacktracking = 4;
constexpr double kShortestStep = 1e-12;
/// A weight that has gone this share of its reach counts as held back by it.
constexpr double kNearlyAll = 0.99;
/// A ratio of changes needs two digits above the objective's rounding.
constexpr double kMeasurableShare = 100 * DBL_EPSILON;

/// Sweeping so many new columns costs less than the pass that a further step would need. In a dense model they
/// cost more.
constexpr std::size_t kLeastNewcomers = 1000;
constexpr std::size_t kLeastGramNewcomers = 100;
/// A swept entry costs about three times this (see kSparseEntryCost). Sweeps also grow the working set faster and need
/// fewer steps, so a dense model must be that much cheaper.
constexpr double kSweptEntryCost = 1;

/// What a step by sweeps is expected to cost before one has been taken. Columns that share most of their rows are
/// usually correlated, and then take about a pass each, up to a limit.
double first_sweeping_passes(const Problem& problem) {
  constexpr double kMostPasses = 1500;
  const auto features = static_cast<double>(problem.features());
  const double cells = static_cast<double>(problem.data().total_rows) * features;
  return smaller(features, kMostPasses) * static_cast<double>(problem.data().total_nonzeros) / larger(cells, 1);
}

std::unique_ptr<CurvatureModel> make_model(const TrainingRows& rows, bool intercept) {
  return rows.outputs == 1 ? make_one_output_model(rows, intercept) : make_softmax_model(rows, intercept);
}

/// Proximal Newton (for the squared loss, exact) on a working set that doubles, with coordinate descent inside.
/// It reads columns directly, so it runs only on the CPU.
class CoordinateDescent final : public Solver {
 public:
  explicit CoordinateDescent(const SolverContext& context)
      : Solver(context),
        rows_(objective_.problem().rows()),
        at_(objective_.coordinates()),
        store_(rows_.matrix, rows_.weights, at_.scale),
        model_(make_model(rows_, objective_.problem().has_intercept())) {
    objective_.differentiate(point_);
  }

  Progress step(double /*target*/) override {
    const auto newcomers = [&](std::size_t least) {
      return choose_working_set(at_, point_.parameters.data(), point_.gradient.data(),
                                objective_.penalty().l1 > 0 ? least : SIZE_MAX);
    };
    const WorkingSet few = newcomers(kLeastGramNewcomers);
    bool moved = false;
    if (gram_.passes(few.parameters) < sweeping_passes_) {
      moved = gram_.take(point_, few.parameters);
    } else {
      moved = few.is_complete || few.parameters.size() >= 2 * kLeastNewcomers
                  ? step_by_sweeps(few)
                  : step_by_sweeps(newcomers(kLeastNewcomers));
    }
    objective_.differentiate(point_);
    return report(moved);
  }

 private:
  bool step_by_sweeps(const WorkingSet& chosen) {
    std::vector<double> totals(at_.outputs);
    for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k) {
      totals[k] = point_.gradient.data()[first_intercept() + k] / intercept_scale();
    }
    load_working_set(chosen.parameters, totals);
    objective_.check_time();
    model_->reset(point_.derivative, totals, working_set_);
    Sweeper sweeper(*model_, objective_.is_due());
    sweeps_.minimise(sweeper, all_, {chosen.is_complete ? kFineShare : kRoughShare, kRoundingGain * point_.value()});
    objective_.count_passes(static_cast<double>(sweeper.entries()) /
                            static_cast<double>(2 * rows_.matrix.nonzeros() * at_.outputs + 1));
    sweeping_passes_ = larger(
        sweeping_passes_, kSweptEntryCost * static_cast<double>(sweeper.entries()) / pass_cost(objective_.problem()));
    objective_.check_time();
    return take_step();
  }

  [[nodiscard]] std::size_t first_intercept() const { return at_.features * at_.outputs; }
  [[nodiscard]] double intercept_scale() const { return at_.scale[at_.features]; }

  /// The move that changes no margin by more than the radius.
  [[nodiscard]] double reach_of(std::uint32_t column) const { return trust_.radius() / store_.largest_value(column); }

  void load_working_set(std::span<const std::size_t> chosen, std::span<const double> totals) {
    const double* u = point_.parameters.data();
    const double* gradient = point_.gradient.data();
    objective_.check_time();

    std::vector<std::uint32_t> columns;
    columns.reserve(chosen.size());
    for (const std::size_t i : chosen) columns.push_back(static_cast<std::uint32_t>(i / at_.outputs));
    if (store_.load(columns)) objective_.count_passes(0.5 / static_cast<double>(at_.outputs));
    working_set_.clear();
    working_set_.reserve(chosen.size());
    for (const std::size_t i : chosen) {
      const auto j = static_cast<std::uint32_t>(i / at_.outputs);
      const std::size_t k = i % at_.outputs;
      const double uncentred = gradient[i] + at_.scale[j] * at_.centre[j] * totals[k];
      working_set_.push_back({i, store_[j], k, u[i], u[i], uncentred, at_.l1[j], at_.l2[j], reach_of(j)});
    }
    all_.clear();
    for (Coordinate& coordinate : working_set_) all_.push_back(&coordinate);
  }

  /// Backtracks from the model's minimiser until the objective falls. False if the point stays.
  bool take_step() {
    std::vector<double> shifts = model_->intercept_moves();
    for (const Coordinate& coordinate : working_set_) {
      const std::size_t j = coordinate.index / at_.outputs;
      shifts[coordinate.output] += at_.scale[j] * at_.centre[j] * (coordinate.value - coordinate.start);
    }
    double* u = point_.parameters.data();
    const std::vector<double> intercepts(u + first_intercept(), u + first_intercept() + at_.outputs);
    const double before = point_.value();
    for (double step = 1;; step = step > kShortestStep ? step / kBacktracking : 0) {
      for (const Coordinate& at : working_set_)
        u[at.index] = step == 1 ? at.value : (step == 0 ? at.start : at.start + step * (at.value - at.start));
      for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k) {
        u[first_intercept() + k] = intercepts[k] + (step == 0 ? 0 : step * shifts[k] / intercept_scale());
      }
      objective_.evaluate(point_);
      if (step > 0 && !(point_.value() <= before * (1 + kValueRounding))) continue;
      if (!rows_.traits().is_quadratic) adapt_radius(step, point_.value() - before);
      return step > 0;
    }
  }

  /// By the share of the predicted change that came true.
  void adapt_radius(double step, double change) {
    if (step < 1) return trust_.shrink();
    const auto met_bound = [](const Coordinate& at) { return std::fabs(at.value - at.start) > kNearlyAll * at.reach; };
    if (std::ranges::none_of(working_set_, met_bound)) return;
    const double predicted = model_->penalised_value(all_);
    trust_.adapt(-predicted > kMeasurableShare * point_.value() ? change / predicted : 1);
  }

  const TrainingRows& rows_;
  const CoordinateFacts& at_;
  ColumnStore store_;
  std::unique_ptr<CurvatureModel> model_;
  CoordinateSweeps sweeps_;
  std::vector<Coordinate> working_set_;
  std::vector<Coordinate*> all_;
  GramStep gram_{objective_};
  double sweeping_passes_ = first_sweeping_passes(objective_.problem());  ///< the most that a step by sweeps has cost
  TrustRegion trust_{rows_.traits().is_quadratic};
};

}  // namespace

std::unique_ptr<Solver> make_coordinate_descent(const SolverContext& context) {
  return std::make_unique<CoordinateDescent>(context);
}

}  // namespace sparsefit
