#include "fit/plan/method_choice.hpp"

#include <cmath>

#include "data/fields.hpp"
#include "objective/systems/block_hessian.hpp"
#include "objective/systems/system_costs.hpp"

namespace sparsefit {
namespace {

/// Beyond this size, a factor leaves the caches and its solves cost more than they save.
constexpr double kLargestFactor = 2000;
/// The products of one accurate solve with a good preconditioner. Softmax couples the classes, which it leaves out.
constexpr double kOneOutputProducts = 8;
constexpr double kSoftmaxProducts = 25;
/// With the diagonal, correlated columns take hundreds of products, so a preconditioner may cost this many passes.
constexpr double kMostSetupPasses = 60;
/// A block over part of the features helps less, so it may cost less.
constexpr double kMostPartialPasses = 12;
/// A factor of a few milliseconds is always worth its safety.
constexpr double kFreeCost = 3e6;
/// A fit needs about so many exact factors where one preconditioner does, unless it is a tall quadratic one.
constexpr double kFactorsPerFit = 4;
/// Reading a factor's entry from the shared cache.
constexpr double kSolveCost = 0.3;
/// About what conjugate gradients take per step without a preconditioner.
constexpr double kIterativePasses = 38;
/// A solve may always take so many products before an exact factor replaces its preconditioner.
constexpr double kFewestRoughProducts = 50;
/// A barrier step with fields: their set-up and about ten products. They do not see across classes, which takes more.
constexpr double kFieldPasses = 20;
constexpr double kSoftmaxFieldPasses = 150;
/// Columns that share most of their rows are usually correlated, and then a step by sweeps takes some passes per
/// column, up to a limit. But where the other steps cost more than the last number, sweeps get a trial.
constexpr double kSweepsPerColumn = 2.5;
constexpr double kMostCorrelatedColumns = 1500;
constexpr double kMostGuessedPasses = 40;

SystemChoice with_setup(const Problem& problem, SystemChoice choice, double setup, double per_product,
                        bool is_capped = true) {
  const double pass = pass_cost(problem);
  if (is_capped && setup > larger(kMostSetupPasses * pass, kFreeCost)) return {};
  choice.passes =
      setup / pass + (problem.outputs() == 1 ? kOneOutputProducts : kSoftmaxProducts) * (1 + per_product / pass);
  return choice;
}

SystemChoice price_row_space(const Problem& problem, const Penalty& penalty) {
  const auto rows = static_cast<double>(problem.data().total_rows);
  const auto features = static_cast<double>(problem.features());
  const auto classes = static_cast<double>(problem.outputs());
  if (problem.context().cluster.size() > 1 || penalty.has_corners() || penalty.spares_features || penalty.l2 == 0 ||
      rows > smaller(features, kLargestFactor) || (classes + 1) * rows * rows > room_for_dense_numbers(problem))
    return {};
  const double kernel = rows * features * (1 + kDenseProductCost * rows / 2);
  // The kernel serves all of a fit's few steps.
  return with_setup(problem, {SystemId::row_space}, kernel / 4 + classes * CholeskyFactor::cost(rows),
                    pass_cost(problem) + kSolveCost * classes * rows * rows);
}

SystemChoice price_block(const Problem& problem, const Penalty& penalty) {
  const auto classes = static_cast<double>(problem.outputs());
  const auto setup_of = [&](double size, double entries) {
    return classes * (BlockHessian::cost(problem, size, entries, Fidelity::rough) + CholeskyFactor::cost(size));
  };
  const double largest = smaller(kLargestFactor, std::sqrt(room_for_dense_numbers(problem) / (classes + 2)));
  if (const auto all = static_cast<double>(problem.features()); all <= largest) {
    const double setup = setup_of(all, static_cast<double>(problem.data().total_nonzeros));
    // With L1, only the features in use enter a block, so it costs less than this and is never ruled out.
    const SystemChoice whole = with_setup(problem, {SystemId::block, problem.features()}, setup,
                                          kSolveCost * classes * all * all, penalty.l1 == 0);
    if (whole.id == SystemId::block) return whole;
  }
  // On wide data, the diagonal alone keeps the cluster of eigenvalues at l2 together.
  if (problem.features() > problem.data().total_rows) return {};
  std::vector<double> counts(problem.features());
  for (std::size_t j = 0; j < counts.size(); ++j) counts[j] = static_cast<double>(problem.occurrences(j));
  const auto end = counts.begin() + static_cast<std::ptrdiff_t>(smaller(largest, static_cast<double>(counts.size())));
  std::ranges::partial_sort(counts, end, std::greater<>());
  const double pass = pass_cost(problem);
  SystemChoice best;
  double entries = 0;
  for (auto count = counts.begin(); count != end; ++count) {
    const auto size = static_cast<double>(count - counts.begin() + 1);
    entries += *count;
    if (setup_of(size, entries) > kMostPartialPasses * pass || kSolveCost * classes * size * size > pass / 2) break;
    best = {SystemId::block, static_cast<std::size_t>(size)};
  }
  return best;
}

SystemChoice cheapest_system(const Problem& problem, const Penalty& penalty, const SystemChoice& dense) {
  // For an estimate, only a factor of the rows themselves can tell a dependency from a small curvature.
  if (!is_certifiable(problem.rows().traits(), penalty) || problem.rows().matrix.paged != 0) return dense;
  const bool has_one_factor = problem.rows().traits().is_quadratic && problem.features() <= problem.data().total_rows;
  const double factors = has_one_factor ? 1 : kFactorsPerFit;
  if (dense.passes < kOneOutputProducts || factors * dense_system_cost(problem) < kFreeCost) return dense;
  SystemChoice best = std::ranges::min(
      {dense, price_row_space(problem, penalty), price_block(problem, penalty)}, {},
      [](const SystemChoice& choice) { return std::pair(choice.passes, choice.id == SystemId::diagonal); });
  // The prices depend on a rank's own memory, so the first one's choice holds for all.
  Cluster& cluster = problem.context().cluster;
  best = {static_cast<SystemId>(cluster.of_leader(static_cast<double>(best.id))),
          static_cast<std::size_t>(cluster.of_leader(static_cast<double>(best.block_features))),
          cluster.of_leader(best.passes)};
  best.may_have_fields = best.passes > kMostSetupPasses + kSoftmaxProducts &&
                         problem.features() <= problem.data().total_rows &&
                         !cluster.any(!problem.rows().matrix.has_room_to_transpose()) &&
                         may_have_fields(problem.rows().matrix, problem.data().features, cluster);
  best.has_float_rows = cluster.size() == 1 && best.id != SystemId::row_space && problem.suits_floats();
  return best;
}

SystemChoice choose_system(const Problem& problem, const Penalty& penalty) {
  // It competes with products, which dense cells make faster.
  const double dense_passes = dense_system_cost(problem) / fastest_pass_cost(problem);
  const bool affords_dense = dense_passes < kIterativePasses || dense_system_cost(problem) < kFreeCost;
  SystemChoice choice = cheapest_system(
      problem, penalty, affords_dense ? SystemChoice{SystemId::dense, 0, dense_passes} : SystemChoice());
  choice.affords_dense = affords_dense;
  if (problem.context().cluster.size() > 1) return choice;
  choice.joins_classes = problem.outputs() > 1 && penalty.l1 > 0;
  choice.has_exact_block = problem.outputs() == 1 && problem.rows().matrix.paged == 0;
  const auto size = static_cast<double>(problem.features() + 1);
  if (choice.has_exact_block && 3 * size * size <= room_for_dense_numbers(problem))
    choice.most_rough_products = larger(block_system_passes(problem, problem.features() + 1), kFewestRoughProducts);
  return choice;
}

/// Infinite where no preconditioner is good enough to foresee it.
double barrier_passes(const Problem& problem, const Penalty& penalty, const SystemChoice& system) {
  if (penalty.l1 == 0 || penalty.has_limits) return INFINITY;
  if (system.may_have_fields) return problem.outputs() == 1 ? kFieldPasses : kSoftmaxFieldPasses;
  return system.id == SystemId::block ? system.passes : INFINITY;
}

double sweep_passes(const Problem& problem) {
  const auto features = static_cast<double>(problem.features());
  const double cells = static_cast<double>(problem.data().total_rows) * features;
  const double fill = static_cast<double>(problem.data().total_nonzeros) / larger(cells, 1);
  return smaller(kSweepsPerColumn * smaller(features, kMostCorrelatedColumns) * fill, kMostGuessedPasses);
}

}  // namespace

Methods choose_methods(const Problem& problem, const Penalty& penalty) {
  if (problem.rows().matrix.computed) return {};
  const SystemChoice system = choose_system(problem, penalty);
  const bool holds_all_rows = problem.context().cluster.size() == 1 && problem.rows().matrix.paged == 0;
  return {.system = system,
          .cd = {sweep_passes(problem), barrier_passes(problem, penalty, system)},
          .dual = {holds_all_rows, holds_all_rows}};
}

Methods on_gpu(Methods methods) {
  methods.system.is_on_gpu = true;
  methods.system.has_float_rows = methods.system.has_exact_block = false;
  methods.system.most_rough_products = INFINITY;
  return methods;
}

}  // namespace sparsefit
