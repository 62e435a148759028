#include "solvers/dual/dual_sweep.hpp"

#include <stdexcept>
#include <vector>

#include "linalg/dispatch.hpp"
#include "runtime/parallel.hpp"
#include "solvers/dual/batch_splitter.hpp"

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
  std::size_t index;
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

/// Returns the row's weighted share of the gap.
HWY_INLINE double record_gap(const DualState& state, std::size_t index, double gap) {
  const double share = state.rows.weights[index] * gap;
  state.gaps[index] = static_cast<float>(smaller(share, 1e30));
  return share;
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
      const double reach = state.rows.weights[index] / state.l2;
      const double q = reach * caution * (state.norms[index] + state.bias_square);
      gap += record_gap(state, index, body(Visit<Values>{index, row, ahead, reach, q}));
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
  const double* origins = std::is_same_v<L, Squared> ? nullptr : state.rows.origins.data();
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

struct SoftmaxOutcome {
  double gap;
  bool moved;
};

/// Takes the row's x · weights in solver.exchange(). If the row moved, leaves there what to add to the weights per
/// unit of x.
HWY_INLINE SoftmaxOutcome visit_softmax(const DualState& state, SoftmaxSolver& solver, std::size_t index) {
  const std::size_t outputs = state.rows.outputs;
  double* intercepts = state.weights + state.rows.matrix.columns * outputs;
  double* z = solver.exchange();
  for (std::size_t k = 0; k < outputs; ++k) z[k] += intercepts[k];
  for (std::size_t k = 0; k < outputs && !state.rows.origins.empty(); ++k)
    z[k] -= state.rows.origins[index * outputs + k];
  double* margins = state.margins + index * outputs;
  double* probabilities = state.slopes + index * outputs;
  const auto label = static_cast<std::size_t>(state.rows.targets[index]);
  const auto [gap, spread] = softmax_divergence(z, margins, probabilities, outputs, label);
  if (gap < state.negligible_gap && spread < 1) return {gap, false};
  const bool is_first = std::isnan(margins[0]);
  const double reach = state.rows.weights[index] / state.l2;
  solver.solve(reach * (state.norms[index] + state.bias_square), margins, probabilities);
  for (std::size_t k = 0; k < outputs; ++k) intercepts[k] += (z[k] *= -reach) * state.bias_square;
  return {is_first ? 1 - probabilities[label] : gap, true};
}

template <class Values>
double sweep_rows(const Softmax& /*loss*/, const DualState state, Values values,
                  std::span<const std::uint64_t> buckets) {
  const std::size_t outputs = state.rows.outputs;
  SoftmaxSolver solver(outputs);
  return for_rows(state, values, buckets, [&](const Visit<Values>& visit) __attribute__((always_inline)) {
    const std::size_t i = visit.index;
    if (i + 1 < state.rows.matrix.rows)
      Row(state.rows.matrix.sparse, values, i + 1).prefetch_from(state.weights, outputs);
    visit.row.dot(state.weights, outputs, solver.exchange());
    const auto [gap, moved] = visit_softmax(state, solver, i);
    if (moved) visit.row.add_to(state.weights, outputs, solver.exchange());
    return gap;
  });
}

/// The same sweep on two cores. While one solves a batch's rows over their shared entries, the other finishes the
/// batch before and begins the batch after over their lone entries, which are the ones that miss the cache.
class SoftmaxRelay {
 public:
  SoftmaxRelay(const DualState& state, std::span<const std::uint64_t> rows, std::size_t batch_rows)
      : state_(state),
        outputs_(state.rows.outputs),
        solver_(outputs_),
        splitter_(state.rows.matrix.sparse, rows, batch_rows, {state.counts, state.rows.matrix.columns}) {}

  double run() {
    const std::size_t batches = splitter_.size();
    double gap = 0;
    for (std::size_t turn = 0; turn < batches + 2; ++turn) {
      parallel_tasks(2, kSmallestParallelWork, [&](std::size_t task) {
        if (task == 0 && turn >= 1 && turn <= batches) gap += solve(stages_[(turn - 1) % 2]);
        if (task == 1 && turn >= 2) finish(stages_[turn % 2]);
        if (task == 1 && turn < batches) begin(turn, stages_[turn % 2]);
      });
    }
    return gap;
  }

 private:
  struct alignas(128) Stage {
    SplitBatch batch;
    Buffer<double> table;  ///< per row, its lone entries' margins and then its factors
    Buffer<bool> moved;
  };

  void begin(std::size_t batch, Stage& stage) {
    splitter_.split(batch, stage.batch);
    const SparseView shared = stage.batch.shared.view();
    const SparseView lone = stage.batch.lone.view();
    const double* values = stage.batch.lone.doubles.data();
    stage.table.resize(lone.rows * outputs_);
    stage.moved.resize(lone.rows);
    for (std::size_t at = 0; at < lone.rows; ++at) {
      if (at + 2 < lone.rows) Row(lone, values, at + 2).prefetch_from(state_.weights, outputs_);
      const Row row(lone, values, at);
      row.dot(state_.weights, outputs_, &stage.table[at * outputs_]);
      double& norm = state_.norms[stage.batch.rows[at]];
      if (norm < 0)
        norm = row.squared_norm() + Row<const double*>(shared, stage.batch.shared.doubles.data(), at).squared_norm();
    }
  }

  double solve(Stage& stage) {
    const SparseView shared = stage.batch.shared.view();
    const double* values = stage.batch.shared.doubles.data();
    double* z = solver_.exchange();
    double total = 0;
    for (std::size_t at = 0; at < shared.rows; ++at) {
      if (at + 1 < shared.rows) prefetch(stage, at + 1, Row(shared, values, at + 1));
      const std::uint64_t index = stage.batch.rows[at];
      const Row row(shared, values, at);
      double* own = &stage.table[at * outputs_];
      row.dot(state_.weights, outputs_, z);
      for (std::size_t k = 0; k < outputs_; ++k) z[k] += own[k];
      const auto [gap, moved] = visit_softmax(state_, solver_, index);
      total += record_gap(state_, index, gap);
      stage.moved[at] = moved;
      if (!moved) continue;
      row.add_to(state_.weights, outputs_, z);
      std::copy_n(z, outputs_, own);
    }
    return total;
  }

  HWY_INLINE void prefetch(const Stage& stage, std::size_t at, const Row<const double*>& row) const {
    row.prefetch_from(state_.weights, outputs_);
    for (std::size_t k = 0; k < outputs_; k += 8) {
      __builtin_prefetch(&stage.table[at * outputs_ + k]);
      __builtin_prefetch(state_.margins + stage.batch.rows[at] * outputs_ + k);
      __builtin_prefetch(state_.slopes + stage.batch.rows[at] * outputs_ + k);
    }
  }

  void finish(const Stage& stage) const {
    const SparseView lone = stage.batch.lone.view();
    for (std::size_t at = 0; at < lone.rows; ++at) {
      if (stage.moved[at])
        Row(lone, stage.batch.lone.doubles.data(), at).add_to(state_.weights, outputs_, &stage.table[at * outputs_]);
    }
  }

  const DualState state_;
  const std::size_t outputs_;
  SoftmaxSolver solver_;
  BatchSplitter splitter_;
  std::array<Stage, 2> stages_;
};

double sweep_in_relay(const DualState& state, std::span<const std::uint64_t> buckets) {
  const SparseView& matrix = state.rows.matrix.sparse;
  Buffer<std::uint64_t> rows;
  for (const std::uint64_t bucket : buckets) {
    const std::size_t end = std::min((bucket + 1) * state.bucket_rows, matrix.rows);
    for (std::size_t row = bucket * state.bucket_rows; row < end; ++row) {
      if (state.rows.weights[row] > 0) rows.push_back(row);
    }
  }
  // Some tens of microseconds a batch: long beside a handover, short enough for most rare features to be lone.
  const std::size_t row_work = (matrix.nonzeros() / matrix.rows + 10) * state.rows.outputs;
  SoftmaxRelay relay(state, rows, divide_up<std::size_t>(100'000, row_work));
  return relay.run();
}

double sweep_any(const DualState& state, std::span<const std::uint64_t> buckets) {
  if (state.counts != nullptr) return sweep_in_relay(state, buckets);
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
