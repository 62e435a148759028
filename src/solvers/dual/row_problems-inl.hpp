// The problem that dual coordinate descent solves at one row of the softmax (see DualState); included once per
// instruction set.
#if defined(SPARSEFIT_ROW_PROBLEMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_ROW_PROBLEMS_INL
#undef SPARSEFIT_ROW_PROBLEMS_INL
#else
#define SPARSEFIT_ROW_PROBLEMS_INL
#endif

#include <vector>

#include "linalg/lanes-inl.hpp"
#include "spec/loss/loss.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

/// A class may rise by only 1 per round, and few need to rise further than this.
constexpr int kMostRowRounds = 50;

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
    for (int round = 0; round < kMostRowRounds && newton_step(q, free_height) > kShortStep; ++round) {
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
      const Lanes mass = flushed_exp(load(t() + k) - top);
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

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
