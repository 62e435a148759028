#include <algorithm>

#include "objective/kept_work.hpp"
#include "solvers/coordinate/gram/gram_step.hpp"
#include "solvers/coordinate/sweeps/sweep_step.hpp"
#include "solvers/interior/barrier_steps.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// Sweeping so many new columns costs less than the pass that a further step would need. In a dense model they
/// cost more.
constexpr std::size_t kLeastNewcomers = 1000;
constexpr std::size_t kLeastGramNewcomers = 100;
/// What a swept entry costs; see kSparseEntryCost.
constexpr double kSweptEntryCost = 2.5;
/// Sweeps grow the working set faster, so until it is complete a dense model must be so many times cheaper.
constexpr double kGramHandicap = 2.5;
/// After that it may be dearer, since it needs fewer steps.
constexpr double kSettledHandicap = 0.5;
constexpr double kSettledQuadraticHandicap = 0.3;
/// Sweeps are cut off once they have cost so many times more than a dense model would have.
constexpr double kMostOverrun = 2;
/// A quadratic loss needs only a few dense models, where the barrier still takes all its steps.
constexpr double kQuadraticGramSaving = 5;
/// A step of the barrier method takes so many passes only if its preconditioner misses something.
constexpr double kSlowBarrierPasses = 200;

/// Proximal Newton on a working set that doubles. Each step is by sweeps or by a dense model, whichever costs less.
/// While both cost more than a step of the barrier method, that takes over. All of them need the CPU.
class CoordinateDescent final : public Solver {
 public:
  explicit CoordinateDescent(const SolverContext& context) : Solver(context) { objective_.differentiate(point_); }

  DualSource dual_point() override { return {barrier_leads_ ? barrier_->dual_margins() : ConstSpan()}; }

  Progress step(double target) override {
    if (barrier_leads_ && !barrier_is_slow_) return barrier_step(target);
    if (std::exchange(barrier_leads_, false)) objective_.differentiate(point_);
    if (!gram_) gram_.emplace(objective_, search_);
    const WorkingSet few = working_set(kLeastGramNewcomers);
    const double gram_passes = objective_.methods().cd.has_gram ? gram_->passes(few.parameters) : INFINITY;
    if (barrier_is_cheaper(gram_passes) && has_barrier()) return barrier_step(target);
    const double settled = objective_.rows().traits().is_quadratic ? kSettledQuadraticHandicap : kSettledHandicap;
    const double handicap = few.is_complete ? settled : kGramHandicap;
    const bool moved = handicap * gram_passes < sweeping_passes_
                           ? gram_->take(point_, few.parameters)
                           : sweep(few, smaller(barrier_passes_, kMostOverrun * handicap * gram_passes));
    objective_.differentiate(point_);
    return report(moved);
  }

 private:
  WorkingSet working_set(std::size_t least_newcomers) {
    return choose_working_set(objective_.coordinates(), point_.parameters.data(), point_.gradient.data(),
                              objective_.penalty().l1 > 0 ? least_newcomers : SIZE_MAX);
  }

  [[nodiscard]] bool barrier_is_cheaper(double gram_passes) const {
    const double saving = objective_.rows().traits().is_quadratic ? kQuadraticGramSaving : 1;
    return point_.l1 > 0 && barrier_passes_ < smaller(gram_passes / saving, sweeping_passes_);
  }

  /// Starts it if need be. False if the data has no preconditioner that is good enough.
  bool has_barrier() {
    if (barrier_) return true;
    std::unique_ptr<NewtonSystem> system = make_iterative_system(objective_);
    if (system->undoes_dependencies()) {
      barrier_.emplace(objective_, std::move(system), point_, search_.gain() * point_.value());
    } else {
      barrier_passes_ = INFINITY;
    }
    return barrier_.has_value();
  }

  Progress barrier_step(double target) {
    sweeps_.reset();
    objective_.kept().columns.reset();
    gram_.reset();
    const double before = objective_.passes();
    const Progress progress = barrier_->step(point_, target);
    const double passes = objective_.passes() - before;
    barrier_leads_ = !progress.stuck;
    barrier_is_slow_ = passes > larger(kSlowBarrierPasses, sweeping_passes_);
    if (barrier_is_slow_) barrier_passes_ = passes;
    if (!progress.stuck) return progress;
    barrier_.reset();
    barrier_passes_ = INFINITY;
    objective_.differentiate(point_);
    return report(true);
  }

  bool sweep(const WorkingSet& few, double most_passes) {
    if (!sweeps_) sweeps_.emplace(objective_, point_, search_);
    const double entries_per_pass = pass_cost(objective_.problem()) / kSweptEntryCost;
    const double most_entries = most_passes * entries_per_pass;
    const bool moved = few.is_complete || few.parameters.size() >= 2 * kLeastNewcomers
                           ? sweeps_->take(few, most_entries)
                           : sweeps_->take(working_set(kLeastNewcomers), most_entries);
    sweeping_passes_ =
        larger(std::exchange(has_swept_, true) ? sweeping_passes_ : 0, sweeps_->entries() / entries_per_pass);
    return moved;
  }

  ModelSearch search_{objective_, point_};
  std::optional<SweepStep> sweeps_;
  std::optional<GramStep> gram_;
  std::optional<BarrierSteps> barrier_;
  double sweeping_passes_ = objective_.methods().cd.sweep_passes;  ///< the most that a step by sweeps has cost
  bool has_swept_ = false;
  bool barrier_leads_ = false;    ///< it took the last step
  bool barrier_is_slow_ = false;  ///< and that cost so much that the others get another turn
  double barrier_passes_ = objective_.methods().cd.barrier_passes;
};

}  // namespace

std::unique_ptr<Solver> make_coordinate_descent(const SolverContext& context) {
  return std::make_unique<CoordinateDescent>(context);
}

}  // namespace sparsefit
