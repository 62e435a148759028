#include "analysis/gram/shared_gram.hpp"

#include <cfloat>

#include "analysis/gram/gram_engine.hpp"
#include "analysis/gram/normal_equations.hpp"
#include "analysis/paths/fold_fitter.hpp"
#include "base/stopwatch.hpp"
#include "design/products/products.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Σ weight · y · x and Σ weight · y² of every target, where y is its label less the offset and its centre.
struct TargetSums {
  TargetSums(const Problem& problem, const Dataset& data, const TargetTable& targets);

  std::vector<double> centres, squares;
  Buffer<double> products;  ///< (columns + 1) × targets

 private:
  /// Fills the squares and the constant's products, and any `weighted` labels.
  void sum_labels(const Dataset& data, const TargetTable& targets, double* weighted);
};

TargetSums::TargetSums(const Problem& problem, const Dataset& data, const TargetTable& targets)
    : centres(targets.count()), products((problem.features() + 1) * targets.count()) {
  const std::size_t count = targets.count();
  sum_labels(data, targets, nullptr);
  // As a rule the labels serve as they are, which saves a copy of them.
  bool needs_copy = !data.weights.empty() || data.has_offsets;
  for (std::size_t k = 0; k < count && problem.has_intercept(); ++k) {
    const double mean = products[problem.features() * count + k] / problem.targets().total_weight;
    if (ColumnMoments{mean, squares[k] / problem.targets().total_weight - mean * mean}.is_offset()) centres[k] = mean;
    needs_copy = needs_copy || centres[k] != 0;
  }
  Buffer<double> weighted(needs_copy ? targets.labels.size() : 0);
  if (needs_copy) sum_labels(data, targets, weighted.data());
  Products(problem.rows().matrix, count)
      .backward(needs_copy ? weighted.data() : targets.labels.data(), false, products.data());
}

void TargetSums::sum_labels(const Dataset& data, const TargetTable& targets, double* weighted) {
  const std::size_t count = targets.count();
  // The parts of the rows are fixed, and each has its totals and then its squares.
  constexpr std::size_t kParts = 8;
  std::vector<std::vector<double>> sums(kParts, std::vector<double>(2 * count));
  parallel_tasks(kParts, targets.labels.size(), [&](std::size_t part) {
    std::vector<double> own(count);
    double* totals = sums[part].data();
    for (std::size_t row = data.matrix.rows * part / kParts; row < data.matrix.rows * (part + 1) / kParts; ++row) {
      const double weight = data.weight(row);
      const double offset = data.offset(row);
      const double* labels = &targets.labels[row * count];
      double* out = weighted != nullptr ? weighted + row * count : own.data();
#pragma GCC ivdep
      for (std::size_t k = 0; k < count; ++k) {
        const double label = labels[k] - offset - centres[k];
        out[k] = weight * label;
        totals[k] += out[k];
        totals[count + k] += out[k] * label;
      }
    }
  });
  for (std::size_t part = 1; part < kParts; ++part) add_scaled(1, sums[part].data(), 2 * count, sums[0].data());
  std::copy_n(sums[0].data(), count, products.end() - count);
  squares.assign(sums[0].data() + count, sums[0].data() + 2 * count);
}

}  // namespace

void fit_on_shared_gram(const Context& context, const Dataset& data, const FitOptions& options,
                        const TargetTable& targets, std::span<Fit> fits) {
  const Stopwatch clock;
  const PathFacts facts = gather_path_facts({context, data, options, {1, {}}}, targets.penalties);
  if (!targets.weights.empty() || gram_engine_cost(facts, options) >= fitter_cost(facts, options)) return;
  // With labels of 0, the problem is in the user's units.
  Dataset blank = data;
  const auto zeros = Buffer<double>::zeros(data.matrix.rows);
  blank.labels = blank.offsets = zeros;
  const Problem problem(context, blank, options);
  const Buffer<double> ones(data.weights.empty() ? data.matrix.rows : 0, 1);
  const auto matrix = gram_with_constant(problem, data.weights.empty() ? ones : data.weights);
  auto equations = matrix ? NormalEquations::of(problem, options, *matrix) : std::nullopt;
  if (!equations) return;
  std::vector<Penalty> penalties;
  for (FitOptions own; const PenaltyOptions& penalty : targets.penalties) {
    own.penalty = penalty;
    penalties.push_back(problem.penalty(own));
  }
  equations->prepare(penalties);
  const TargetSums sums(problem, data, targets);
  parallel_tasks(fits.size(), fits.size() * matrix->size() * matrix->size(), [&](std::size_t k) {
    std::vector<double> products(problem.features() + 1);
    for (std::size_t j = 0; j < products.size(); ++j) products[j] = sums.products[j * fits.size() + k];
    NormalEquations::State state = equations->start(products, sums.squares[k]);
    if (!std::isnormal(sums.squares[k]) || !equations->solve(penalties[k], options.tol, state)) return;
    Buffer<double> weights = equations->weights(state);
    weights[problem.features()] += sums.centres[k];
    Fit& fit = fits[k];
    fit.model = problem.model_of(weights);
    const double gap = larger(state.gap, 0) + std::pow(DBL_EPSILON * fit.model.intercept[0], 2);  // it was rounded
    if (gap > options.tol * state.objective) return;
    fit.status = Status::converged;
    fit.solver = name_of(penalties[k].l1 > 0 ? SolverId::cd : SolverId::newton);
    fit.device = "cpu";
    fit.objective = state.objective;
    fit.gap = gap / state.objective;
    fit.certified = true;
    fit.iterations = state.rounds;
    fit.history = {{fit.iterations, clock.seconds(), fit.objective, fit.gap}};
  });
}

}  // namespace sparsefit
