#include "fit/plan/plan.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "data/dataset.hpp"
#include "fit/plan/catalogue.hpp"
#include "fit/plan/method_choice.hpp"
#include "objective/systems/system_costs.hpp"

namespace sparsefit {
namespace {

using enum SolverId;

// The solvers' thresholds come from the benchmark's `auto` section.
/// With fewer rows, exact steps are free whatever the penalty.
constexpr double kTinyRows = 100;
/// Stiffness times rows bounds the condition number. Below this, L-BFGS needs only a few passes.
constexpr double kEasyCondition = 200;
/// Below this stiffness, L-BFGS's parallel passes beat dual-cd's serial ones.
constexpr double kSlackStiffness = 0.002;
/// dual-cd's epochs grow with the stiffness, and Newton's passes with its root. They cross here on tall data.
constexpr double kFirmStiffness = 10;
/// With one-hot fields, whose slow directions Newton's method takes out, they cross here.
constexpr double kFieldStiffness = 2;
/// With at most so many rows per feature, the rows are nearly independent and the dual stays well conditioned.
constexpr std::uint64_t kWideRowsPerFeature = 4;
/// With over so many, the levels of one-hot fields are common ones, which tie the rows together and slow the dual.
constexpr std::uint64_t kTallRowsPerFeature = 25;
/// dual-cd's epochs grow with the ranks. Beyond so many, they outnumber the passes of L-BFGS.
constexpr std::uint64_t kMostDualRanks = 3;
/// From a penalty further away than this factor, dual-cd takes as many epochs as from nothing, and a pass more.
constexpr double kFarthestWarmDual = 2;

/// The interior point method takes about so many steps, each with so many passes beside its factorisation.
constexpr double kInteriorSteps = 25;
constexpr double kInteriorStepPasses = 6;
/// Beyond this stiffness, dual-cd needs more passes at a kink than that, unless a factorisation takes over so many.
constexpr double kKinkStiffness = 1;
constexpr double kCheapBlockPasses = 30;

// The GPU's thresholds are estimates, not measurements.
/// Starting CUDA, uploading and transposing take about half a second, in which a few cores do so many multiplications.
constexpr double kLeastGpuWork = 2e9;
/// A step's launches take as long as a batch of this size does on a CPU.
constexpr double kLeastGpuBatch = 2e4;
/// The passes of CPU time that a GPU saves a gradient solver, and a coordinate solver, which needs far fewer.
constexpr double kGradientPasses = 100;
constexpr double kCoordinatePasses = 10;

/// Every solver keeps at least five numbers per weight and per margin.
constexpr std::uint64_t kLeastBytesPerNumber = 40;

Plan choose_for_kink(const Facts& facts) {
  if (facts.penalty.l2 == 0) return {{interior}, Device::cpu, "the loss has a kink, and there is no L2 penalty"};
  if (!facts.is_paged && facts.block_passes < kCheapBlockPasses &&
      (facts.stiffness > kKinkStiffness || facts.penalty.spares_features))
    return {{interior}, Device::cpu, "the loss has a kink, and the features are few enough for exact steps"};
  return {{dual_cd}, Device::cpu, "the loss has a kink, and the penalty has an L2 part"};
}

/// The interior point method's cost is known, so it takes over once the others have spent as much.
void add_interior(const Facts& facts, Plan& plan) {
  if (plan.solvers[0] == interior || !std::isfinite(facts.block_passes) || facts.ranks > 1 || facts.is_paged) return;
  plan.solvers.push_back(interior);
  plan.most_passes = kInteriorSteps * (facts.block_passes + kInteriorStepPasses);
}

void check_room_for_interior(const Facts& facts, const FitOptions& options) {
  if (std::isfinite(facts.block_passes)) return;
  const std::string limit =
      counted(kMostBlockFeatures, facts.penalty.holds_weights ? "unpenalised feature" : "feature");
  const LossTraits loss = traits_of(options.loss);
  if (facts.penalty.holds_weights)
    throw InputError(
        fmt::format("{}: the {} loss takes at most {}. Give the others a small factor.", facts.name, loss.name, limit));
  if (facts.penalty.l2 > 0 || !loss.has_kink)
    throw InputError(fmt::format("{}: interior takes at most {}. Use ‹solver› {}, or leave it to auto.", facts.name,
                                 limit, loss.has_kink ? "dual-cd" : "lbfgs"));
  throw InputError(
      fmt::format("{}: beyond {}, the {} loss needs an L2 penalty, and there are {}. Add ‹l2›, or lower ‹l1_ratio›; or "
                  "use ‹loss› {}.",
                  facts.name, limit, loss.name, counted(facts.features, "feature"),
                  loss.is_classifier() ? "squared-hinge" : "huber"));
}

Plan choose_solvers(const Facts& facts, const LossTraits& loss) {
  const auto plan = [](std::vector<SolverId> solvers, const char* reason) {
    return Plan{std::move(solvers), Device::cpu, reason};
  };
  const Penalty& penalty = facts.penalty;
  const SystemChoice& system = facts.methods.system;
  if (facts.has_computed_columns)
    return plan(penalty.has_corners() ? std::vector{lbfgs, prox} : std::vector{newton}, "it needs only products");
  if (loss.has_kink) return choose_for_kink(facts);
  if (penalty.has_corners() && (facts.is_paged || facts.ranks > 1))
    return plan({lbfgs, prox}, penalty.l1 > 0 ? "it takes an L1 penalty with no copy of the columns"
                                              : "it keeps limits with no copy of the columns");
  if (penalty.has_corners())
    return plan({cd, lbfgs}, penalty.l1 > 0 ? "an L1 penalty keeps the working set small" : "it keeps limits");
  const auto rows = static_cast<double>(facts.rows);
  // With many classes the mean curvature is small at first, but that of the likely ones soon grows.
  const double soon_stiffness = facts.stiffness * larger(static_cast<double>(facts.outputs) / 2, 1);
  if (penalty.l2 > 0 && !penalty.spares_features && rows >= kTinyRows && !loss.is_quadratic &&
      soon_stiffness * rows < kEasyCondition)
    return plan({lbfgs, newton}, "the penalty is so strong that a few passes suffice");
  if (system.id == SystemId::dense) return plan({newton}, "the features are few enough for exact steps");
  if (system.id == SystemId::row_space) return plan({newton}, "the rows are few enough for exact steps");
  if (system.id == SystemId::block && system.block_features == facts.features)
    return plan({newton}, "one block of the Hessian covers all features");
  if (penalty.l2 == 0) return plan({newton}, "there is no penalty");
  const bool is_wide = kWideRowsPerFeature * facts.features > facts.rows;
  const bool is_spread = facts.ranks > (is_wide && !system.may_have_fields && !loss.is_piecewise ? kMostDualRanks : 1);
  if (is_spread && system.may_have_fields && soon_stiffness >= kSlackStiffness)
    return plan({newton}, "the rows look like one-hot fields, for which it needs the fewest passes across ranks");
  if (is_spread) return plan({lbfgs, newton}, "the rows are spread over several ranks");
  if (penalty.spares_features) return plan({newton}, "some features have no penalty");
  if (soon_stiffness < kSlackStiffness)
    return plan({lbfgs, newton}, "the penalty is so strong that a few parallel passes suffice");
  if (system.may_have_fields && facts.stiffness > kFieldStiffness)
    return plan({newton}, "the rows look like one-hot fields, and the penalty is weak for them");
  if (system.may_have_fields && facts.rows > kTallRowsPerFeature * facts.features)
    return plan({newton}, "the rows look like one-hot fields, with many rows per level");
  if (!loss.has_row_step) return plan({newton}, "the loss has no dual step");
  if (is_wide) return plan({dual_cd, newton}, "the data is wide and the penalty is L2");
  if (facts.stiffness > kFirmStiffness) return plan({newton}, "the penalty is weak for rows of this size");
  return plan({dual_cd, newton}, "the L2 penalty is firm for rows of this size");
}

/// Why a GPU would not repay its start; empty if it would.
std::string why_gpu_does_not_pay(const Facts& facts, const FitOptions& options, SolverId solver) {
  const bool cpu_only = solver_kind(solver).cpu_only;
  if (cpu_only && (options.solver || traits_of(options.loss).has_kink)) return "the solver runs on the CPU";
  if (facts.company.has_siblings) return "the fits run side by side on the CPU";
  const double per_pass = static_cast<double>(facts.nonzeros * facts.outputs) / static_cast<double>(facts.ranks);
  const double passes =
      solver == adam ? static_cast<double>(options.adam.epochs) : (cpu_only ? kCoordinatePasses : kGradientPasses);
  if (per_pass * passes < kLeastGpuWork) return "the problem is too small to repay starting a GPU";
  if (solver != adam) return {};
  if (facts.ranks > 1) return "every step would wait for copies to and from a GPU";
  const double batch_share = smaller(static_cast<double>(options.adam.batch_size) / static_cast<double>(facts.rows), 1);
  return per_pass * batch_share < kLeastGpuBatch ? "the batches are too small for a GPU" : "";
}

void choose_device(const Facts& facts, const FitOptions& options, Plan& plan) {
  if (options.device == Device::cpu) return;
  std::string obstacle = options.device ? "" : why_gpu_does_not_pay(facts, options, plan.solvers[0]);
  if (obstacle.empty()) obstacle = facts.is_paged ? "the data is larger than memory" : facts.gpu_obstacle;
  if (options.device && !obstacle.empty())
    throw InputError(fmt::format("‹device› cuda: {}. Use ‹device› cpu or auto.", obstacle));
  if (!options.device) plan.device_reason = obstacle.empty() ? "the problem is large" : obstacle;
  if (!obstacle.empty()) return;
  plan.device = Device::cuda;
  if (options.solver || !solver_kind(plan.solvers[0]).cpu_only) return;
  plan.solvers = facts.penalty.has_corners() ? std::vector{lbfgs, prox} : std::vector{newton};
  plan.solver_reason = facts.penalty.has_corners() ? "it takes an L1 penalty and limits on a GPU"
                                                   : "it needs the fewest passes on a GPU";
}

/// Refusing now beats being killed later.
void check_room_for_classes(const Facts& facts, const FitOptions& options) {
  const std::uint64_t held_rows = facts.is_paged ? 0 : facts.rows / facts.ranks;
  const std::uint64_t least = kLeastBytesPerNumber * facts.outputs * (facts.features + 1 + held_rows);
  if (facts.outputs == 1 || least <= facts.host_bytes) return;
  throw InputError(fmt::format(
      "{}: {} with {} and {} need over {} of memory, but there is {}. {}Merge rare classes, or use fewer features or "
      "rows.",
      facts.name, counted(facts.outputs, "label"), counted(facts.features, "feature"), counted(facts.rows, "row"),
      format_bytes(least), format_bytes(facts.host_bytes), options.memory ? "Raise ‹memory›, if there is more. " : ""));
}

}  // namespace

Plan make_plan(const Facts& facts, const FitOptions& options) {
  check_room_for_classes(facts, options);
  Plan plan = options.solver ? Plan{{*options.solver}} : choose_solvers(facts, traits_of(options.loss));
  if (facts.is_paged && solver_kind(plan.solvers[0]).needs_memory) {
    throw InputError(
        fmt::format("{}: {} needs the data in memory, and it does not fit. Use ‹solver› lbfgs, or raise ‹memory›.",
                    facts.name, name_of(plan.solvers[0])));
  }
  if (plan.solvers[0] == interior) check_room_for_interior(facts, options);
  choose_device(facts, options, plan);
  plan.methods = plan.device == Device::cuda ? on_gpu(facts.methods) : facts.methods;
  if (!options.solver && plan.device == Device::cpu && traits_of(options.loss).is_piecewise) add_interior(facts, plan);
  // Adam's result depends on its start, and must be that of a fit on its own.
  plan.starts_warm = plan.solvers[0] != adam && plan.solvers[0] != interior &&
                     (plan.solvers[0] != dual_cd || facts.company.penalty_jump <= kFarthestWarmDual);

  return plan;
}

Storage plan_storage(std::uint64_t file_bytes, std::uint64_t rows, std::uint64_t memory) {
  constexpr std::uint64_t kLargestWindow = 1 << 29;  // longer reads are no faster
  constexpr std::uint64_t kArraysPerFit = 24;        // so any array with more than its share goes to disk
  // An eighth is left for the program and the model, and the window on the file takes a quarter.
  if (file_bytes + kWorkingBytesPerRow * rows <= memory / 8 * 7) return {};
  return {std::clamp<std::uint64_t>(memory / 4, 1, kLargestWindow), memory / kArraysPerFit};
}

}  // namespace sparsefit
