#include "solvers/dual/dual_sweep.hpp"

#include <stdexcept>
#include <vector>

#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/dual/dual_sweep.cpp"
#include <hwy/foreach_target.h>

#include "design/products/row-inl.hpp"
#include "solvers/dual/row_problems-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

/// What a visit to one row gets.
template <class Values>
struct Visit {
  std::size_t index, next;
  Row<Values> row;
  LookAhead ahead;
  double reach;  ///< weight / l2
  double q;
};

void prefetch_bucket(const DualState& state, std::size_t first) {
  for (std::size_t row = first; row <= first + state.bucket_rows; row += 8) {
    __builtin_prefetch(state.rows.matrix.sparse.offsets + row);
    __builtin_prefetch(state.rows.targets.data() + row);
    __builtin_prefetch(state.rows.weights.data() + row);
    __builtin_prefetch(state.norms + row);
    __builtin_prefetch(state.margins + row * state.rows.outputs);
    __builtin_prefetch(state.slopes + row * state.rows.outputs);
  }
}

/// Sums weight · body(visit) over the buckets' rows. Prefetching treats the buckets as one stream.
template <class Values, class Body>
HWY_INLINE double for_rows(const DualState& state, Values values, std::span<const std::uint64_t> buckets,
                           const Body& body) {
  const SparseView& matrix = state.rows.matrix.sparse;
  const auto first_row = [&](std::size_t turn) {
    return buckets[std::min(turn, buckets.size() - 1)] * state.bucket_rows;
  };
  const double caution = 1 / state.overstep;
  double gap = 0;
  for (std::size_t turn = 0; turn < buckets.size(); ++turn) {
    prefetch_bucket(state, first_row(turn + 2));
    const std::size_t end = std::min(first_row(turn) + state.bucket_rows, matrix.rows);
    const std::uint64_t jump = matrix.offsets[first_row(turn + 1)] - matrix.offsets[end];
    for (std::size_t index = first_row(turn); index < end; ++index) {
      if (state.rows.weights[index] == 0) continue;
      const Row row(matrix, values, index);
      LookAhead ahead{.far = 256, .is_serial = true};
      const std::uint64_t left = matrix.offsets[end] - (row.begin + row.end) / 2;
      ahead.near += left < ahead.near ? jump : 0;
      ahead.far += left < ahead.far ? jump : 0;
      if (row.begin + ahead.near > row.end + ahead.near || row.end + ahead.near > matrix.offsets[matrix.rows])
        ahead.near = 0;
      if (state.norms[index] < 0) state.norms[index] = row.squared_norm();
      const double reach = state.ranks * state.rows.weights[index] / state.l2;
      const double q = reach * caution * (state.norms[index] + state.bias_square);
      const std::size_t next = index + 1 < end ? index + 1 : first_row(turn + 1);
      const double share = state.rows.weights[index] * body(Visit<Values>{index, next, row, ahead, reach, q});
      state.gaps[index] = static_cast<float>(smaller(share, 1e30));
      gap += share;
    }
  }
  return gap;
}

template <class Values>
HWY_INLINE void add_by_rules(const DualState& state, const Row<Values>& row, double factor) {
  for (auto entry = row.begin; entry < row.end; ++entry) {
    const std::uint32_t j = row.indices[entry];
    state.weights[j] = state.rules[j](state.sums[j] += factor * row.values[entry]);
  }
}

template <HasRowStep L, class Values>
double sweep_rows(const L loss, const DualState state, Values values, std::span<const std::uint64_t> buckets) {
  constexpr bool kIsBoxed = std::is_same_v<L, Boxed>;
  const bool has_rules = kIsBoxed && state.rules != nullptr;
  double* weights = state.weights;
  double& intercept = weights[state.rows.matrix.columns];
  const double* origins = loss.traits().is_quadratic ? nullptr : state.rows.origins.data();
  return for_rows(state, values, buckets, [&](const Visit<Values>& visit) __attribute__((always_inline)) {
    const double z = visit.row.template dot<true>(weights, visit.ahead) + intercept -
                     (origins == nullptr ? 0 : origins[visit.index]);
    const double old = state.slopes[visit.index];
    const DualRow row = loss.visit({state.margins[visit.index], old}, z, state.rows.targets[visit.index], visit.q,
                                   state.negligible_gap);
    if (kIsBoxed || row.moved) state.margins[visit.index] = row.margin;
    if (!row.moved) return row.gap;
    state.slopes[visit.index] = row.slope;
    const double factor = visit.reach * (old - row.slope);
    has_rules ? add_by_rules(state, visit.row, factor) : visit.row.add_to(weights, factor);
    intercept += factor * state.bias_square;
    return row.gap;
  });
}

template <class Values>
double sweep_rows(const Softmax& /*loss*/, const DualState state, Values values,
                  std::span<const std::uint64_t> buckets) {
  const std::size_t outputs = state.rows.outputs;
  double* intercepts = state.weights + state.rows.matrix.columns * outputs;
  SoftmaxSolver solver(outputs);
  double* z = solver.exchange();
  return for_rows(state, values, buckets, [&](const Visit<Values>& visit) __attribute__((always_inline)) {
    const std::size_t i = visit.index;
    Row(state.rows.matrix.sparse, values, visit.next).prefetch_from(state.weights, outputs);
    for (std::size_t k = 0; k < outputs; k += 8) {
      __builtin_prefetch(state.margins + visit.next * outputs + k);
      __builtin_prefetch(state.slopes + visit.next * outputs + k);
    }
    visit.row.dot(state.weights, outputs, z);
    for (std::size_t k = 0; k < outputs; ++k) z[k] += intercepts[k];
    for (std::size_t k = 0; k < outputs && !state.rows.origins.empty(); ++k)
      z[k] -= state.rows.origins[i * outputs + k];
    double* margins = state.margins + i * outputs;
    double* probabilities = state.slopes + i * outputs;
    const auto label = static_cast<std::size_t>(state.rows.targets[i]);
    const auto [gap, spread] = softmax_divergence(z, margins, probabilities, outputs, label);
    if (gap < state.negligible_gap && spread < 1) return gap;
    const bool is_first = std::isnan(margins[0]);
    solver.solve(visit.q, margins, probabilities);
    for (std::size_t k = 0; k < outputs; ++k) intercepts[k] += (z[k] *= -visit.reach) * state.bias_square;
    visit.row.add_to(state.weights, outputs, z);
    return is_first ? 1 - probabilities[label] : gap;
  });
}

double sweep_any(const DualState& state, std::span<const std::uint64_t> buckets) {
  return std::visit(
      [&]<class L>(const L& loss) -> double {
        if constexpr (HasRowStep<L> || ClassLoss<L>) {
          return state.rows.matrix.sparse.with_values(
              [&](auto values) { return sweep_rows(loss, state, values, buckets); });
        } else {
          throw std::logic_error("the planner gave dual-cd a loss without a row step");
        }
      },
      state.rows.loss);
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

double dual_sweep(const DualState& state, std::span<const std::uint64_t> buckets) {
  return SPARSEFIT_BEST(sweep_any)(state, buckets);
}

}  // namespace sparsefit
#endif
