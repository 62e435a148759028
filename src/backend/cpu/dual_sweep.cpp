#include "backend/cpu/dual_sweep.hpp"

#include <vector>

#include "backend/cpu/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/dual_sweep.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/row-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::cpu::HWY_NAMESPACE {

/// Newton's method has converged well enough after a step in the margins shorter than this.
constexpr double kShortStep = 0.3;

/// One row's problem for the logistic loss. In the log-odds u of the wrong class it is u + q σ(u) = c: convex
/// left of 0 and concave right of it, so Newton's method is safe on the side that holds the root.
HWY_INLINE double solve_logistic(double z, double label, double q, double& margin, double& slope) {
  const double old = -label * slope;
  const double c = -label * z + q * old;
  const bool is_first = std::isnan(margin);
  double u = -label * (is_first ? z : margin);
  double p = is_first ? sigmoid(u) : old;
  const double distance = -label * z - u;
  for (int round = 0; round < 100; ++round) {
    const double newton = u - (u + q * p - c) / (1 + q * p * (1 - p));
    const double next = 2 * c < q ? smaller(newton, 0) : larger(newton, 0);
    const bool settled = std::fabs(next - u) < kShortStep;
    u = next;
    p = 1 / (1 + std::exp(smaller(-u, 700)));
    if (settled) break;
  }
  margin = -label * u;
  slope = -label * p;
  const double curvature = (p * (1 - p) + old * (1 - old)) / 2;
  return is_first ? p : 0.5 * curvature * distance * distance;
}

/// Half the variance of z − t under p, and the most that any class has risen against the label.
HWY_INLINE std::pair<double, double> softmax_divergence(const double* z, const double* t, const double* p,
                                                        std::size_t classes, std::size_t label) {
  Lanes first = all(0);
  Lanes second = all(0);
  Lanes rise = all(0);
  const Lanes origin = all(z[label] - t[label]);
  for_lanes(0, classes, [&](std::size_t k, std::size_t count) {
    const Lanes difference = hn::IfThenElseZero(hn::FirstN(kTag, count), load(z + k) - load(t + k, count) - origin);
    const Lanes weighted = load(p + k, count) * difference;
    first = first + weighted;
    second = hn::MulAdd(weighted, difference, second);
    rise = hn::Max(rise, difference);
  });
  const double mean = add_lanes(first);
  return {0.5 * std::fabs(add_lanes(second) - mean * mean), hn::GetLane(hn::MaxOfLanes(kTag, rise))};
}

/// One row's problem for softmax, t + q softmax(t) = c, by Newton's method; the Jacobian is a diagonal minus
/// rank one. The margins are kept normalised, as log-probabilities.
class SoftmaxSolver {
 public:
  explicit SoftmaxSolver(std::size_t classes)
      : classes_(classes), padded_(divide_up(classes, kLanes) * kLanes), memory_(5 * padded_) {}

  /// The caller writes z here before solve(), which leaves p − p_old in its place.
  double* exchange() { return memory_.data(); }

  void solve(double q, double* margins, double* probabilities) {
    double* z = exchange();
    const bool is_first = std::isnan(margins[0]);
    for_lanes(0, classes_, [&](std::size_t k, std::size_t count) {
      const Lanes old = load(probabilities + k, count);
      store(load((is_first ? z : margins) + k, count), t() + k);
      store(old, p() + k);
      store(hn::MulAdd(all(q), old, load(z + k)), c() + k);
    });
    if (is_first) normalise();
    const double free_height = -0.7 * std::ilogb(larger(q, 1));  // about log(1 / q)
    for (int round = 0; round < 50 && newton_step(q, free_height) > kShortStep; ++round) {
    }
    for_lanes(0, classes_, [&](std::size_t k, std::size_t count) {
      store(load(p() + k) - load(probabilities + k, count), z + k);
      store(load(t() + k), margins + k, count);
      store(load(p() + k), probabilities + k, count);
    });
  }

 private:
  double* t() { return &memory_[padded_]; }
  double* p() { return &memory_[2 * padded_]; }
  double* c() { return &memory_[3 * padded_]; }
  double* step() { return &memory_[4 * padded_]; }

  void normalise() {
    const std::size_t last = padded_ - kLanes;
    store(hn::IfThenElse(hn::FirstN(kTag, classes_ - last), load(t() + last), all(-1e300)), t() + last);
    Lanes top = load(t());
    for (std::size_t k = kLanes; k < padded_; k += kLanes) top = hn::Max(top, load(t() + k));
    top = hn::MaxOfLanes(kTag, top);
    Lanes sum = all(0);
    for (std::size_t k = 0; k < padded_; k += kLanes) {
      const Lanes mass = exp_of_negative(load(t() + k) - top);
      store(mass, p() + k);
      sum = sum + mass;
    }
    const double total = add_lanes(sum);
    const Lanes shift = top + all(std::log(total));
    for (std::size_t k = 0; k < padded_; k += kLanes) {
      store(load(p() + k) * all(1 / total), p() + k);
      store(load(t() + k) - shift, t() + k);
    }
  }

  /// Returns the longest move of a class whose probability matters. Such a class, one above `free_height`, may
  /// rise only by 1 a step, because the linear model misses how fast it then grows.
  double newton_step(double q, double free_height) {
    Lanes pull = all(0);
    Lanes share = all(0);
    for (std::size_t k = 0; k < padded_; k += kLanes) {
      const Lanes mass = load(p() + k);
      const Lanes damping = all(1) / hn::MulAdd(all(q), mass, all(1));
      const Lanes residual = load(c() + k) - hn::MulAdd(all(q), mass, load(t() + k));
      store(damping, step() + k);
      pull = hn::MulAdd(mass * damping, residual, pull);
      share = hn::MulAdd(mass, damping, share);
    }
    const Lanes common = all(add_lanes(pull) / add_lanes(share));  // a shift of all margins, which changes nothing
    Lanes longest = all(0);
    for_lanes(0, classes_, [&](std::size_t k, std::size_t count) {
      const Lanes margin = load(t() + k);
      const Lanes move = (load(c() + k) - hn::MulAdd(all(q), load(p() + k), margin) - common) * load(step() + k);
      const Lanes moved = hn::Min(margin + move, hn::Max(margin + all(1), all(free_height)));
      const Lanes felt = hn::Abs(move) * hn::Min(all(q) * load(p() + k), all(1));
      const Lanes length = hn::IfThenElse(moved < margin + move, all(1), felt);
      longest = hn::Max(longest, hn::IfThenElseZero(hn::FirstN(kTag, count), length));
      store(moved, t() + k);
    });
    normalise();
    return hn::GetLane(hn::MaxOfLanes(kTag, longest));
  }

  std::size_t classes_, padded_;
  std::vector<double> memory_;
};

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
    __builtin_prefetch(state.rows.matrix.offsets + row);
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
  const SparseView& matrix = state.rows.matrix;
  const auto first_row = [&](std::size_t turn) {
    return buckets[std::min(turn, buckets.size() - 1)] * state.bucket_rows;
  };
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
      const double q = reach * (state.norms[index] + state.bias_square);
      const double share = state.rows.weights[index] * body(Visit<Values>{index, row, ahead, reach, q});
      state.gaps[index] = static_cast<float>(smaller(share, 1e30));
      gap += share;
    }
  }
  return gap;
}

template <class Values>
double sweep_one_output(const DualState state, Values values, std::span<const std::uint64_t> buckets) {
  double* weights = state.weights;
  double& intercept = weights[state.rows.matrix.columns];
  return for_rows(state, values, buckets, [&](const Visit<Values>& visit) __attribute__((always_inline)) {
    const double z = visit.row.template dot<true>(weights, visit.ahead) + intercept;
    const double target = state.rows.targets[visit.index];
    double& margin = state.margins[visit.index];
    double& slope = state.slopes[visit.index];
    const double old = slope;
    double gap = 0;
    if (state.rows.loss == Loss::squared) {
      const double distance = z - target - old;
      gap = 0.5 * distance * distance;
      if (gap < state.negligible_gap) return gap;
      margin = slope = old + distance / (1 + visit.q);
    } else {
      // Within a short distance the curvature is about constant. Comparisons with a NaN margin are false.
      const double distance = z - margin;
      gap = 0.5 * std::fabs(old) * (1 - std::fabs(old)) * distance * distance;
      if (gap < state.negligible_gap && std::fabs(distance) < 1) return gap;
      gap = solve_logistic(z, target, visit.q, margin, slope);
    }
    const double factor = visit.reach * (old - slope);
    visit.row.add_to(weights, factor);
    intercept += factor * state.bias_square;
    return gap;
  });
}

template <class Values>
double sweep_softmax(const DualState state, Values values, std::span<const std::uint64_t> buckets) {
  const std::size_t outputs = state.rows.outputs;
  double* intercepts = state.weights + state.rows.matrix.columns * outputs;
  SoftmaxSolver solver(outputs);
  double* z = solver.exchange();
  return for_rows(state, values, buckets, [&](const Visit<Values>& visit) __attribute__((always_inline)) {
    const std::size_t i = visit.index;
    if (i + 1 < state.rows.matrix.rows) Row(state.rows.matrix, values, i + 1).prefetch_from(state.weights, outputs);
    visit.row.dot(state.weights, outputs, z);
    for (std::size_t k = 0; k < outputs; ++k) z[k] += intercepts[k];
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
  return state.rows.matrix.with_values([&](auto values) {
    return state.rows.outputs == 1 ? sweep_one_output(state, values, buckets) : sweep_softmax(state, values, buckets);
  });
}

}  // namespace sparsefit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit::cpu {

double dual_sweep(const DualState& state, std::span<const std::uint64_t> buckets) {
  return SPARSEFIT_BEST(sweep_any)(state, buckets);
}

}  // namespace sparsefit::cpu
#endif
