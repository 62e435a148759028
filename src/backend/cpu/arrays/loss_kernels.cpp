#include "backend/cpu/arrays/loss_kernels.hpp"

#include "linalg/dispatch.hpp"
#include "linalg/piecewise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/arrays/loss_kernels.cpp"
#include <hwy/foreach_target.h>

#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

/// Weighted, in every lane.
struct LaneTaylor {
  Lanes value, slope, curvature;
};

/// Any loss, a lane at a time. Overloads for particular losses only add speed.
template <ScalarLoss L>
HWY_INLINE LaneTaylor weighted_taylor(const L& loss, Lanes margin, Lanes weight, const double* targets,
                                      std::size_t count) {
  std::array<double, kLanes> margins;
  std::array<double, kLanes> weights;
  std::array<std::array<double, kLanes>, 3> parts{};
  store(margin, margins.data());
  store(weight, weights.data());
  for (std::size_t lane = 0; lane < count; ++lane) {
    if (weights[lane] == 0) continue;
    const Taylor found = loss.at(margins[lane], targets[lane]);
    parts[0][lane] = found.value;
    parts[1][lane] = found.slope;
    parts[2][lane] = found.curvature;
  }
  return {weight * load(parts[0].data()), weight * load(parts[1].data()), weight * load(parts[2].data())};
}

HWY_INLINE LaneTaylor weighted_taylor(const Squared& /*loss*/, Lanes margin, Lanes weight, const double* /*targets*/,
                                      std::size_t /*count*/) {
  const Lanes slope = weight * margin;
  return {all(0.5) * slope * margin, slope, weight};
}

HWY_INLINE LaneTaylor weighted_taylor(const Logistic& /*loss*/, Lanes margin, Lanes weight, const double* targets,
                                      std::size_t count) {
  const Lanes target = load(targets, count);
  const Lanes against = hn::CopySignToAbs(all(1), hn::Neg(target));
  const Lanes share = hn::NegMulAdd(all(0.5), hn::Abs(target), all(0.5));
  const Lanes exponent = against * margin;
  const Lanes tail = flushed_exp(hn::Neg(hn::Abs(exponent)));
  const Lanes likelier = all(1) / (all(1) + tail);
  return {weight * (hn::NegMulAdd(share, exponent, hn::Max(exponent, all(0))) + hn::Log1p(kTag, tail)),
          weight * against * (hn::IfThenElse(exponent < all(0), tail * likelier, likelier) - share),
          weight * tail * likelier * likelier};
}

HWY_INLINE LaneTaylor weighted_taylor(const Boxed& loss, Lanes margin, Lanes weight, const double* targets,
                                      std::size_t count) {
  const Lanes target = load(targets, count);
  const Lanes r = margin - target;
  const auto is_mirrored = target < all(loss.kind >= Boxed::squared_hinge ? 0 : -INFINITY);
  const Lanes lower = hn::IfThenElse(is_mirrored, all(-loss.slopes.upper), all(loss.slopes.lower));
  const Lanes upper = hn::IfThenElse(is_mirrored, all(-loss.slopes.lower), all(loss.slopes.upper));
  if (loss.softness == 0) {
    const Lanes slope =
        weight * hn::IfThenElse(r > all(0), upper, hn::IfThenElse(r < all(0), lower, all(0.5) * (lower + upper)));
    return {slope * r, slope, all(0)};
  }
  const Lanes bend = all(1 / loss.softness);
  const Lanes theta = hn::Max(lower, hn::Min(r * bend, upper));
  return {weight * theta * hn::NegMulAdd(all(loss.softness / 2), theta, r), weight * theta,
          hn::IfThenElseZero(hn::And(lower < theta, theta < upper), weight * bend)};
}

HWY_INLINE Lanes cut_off_exp(Lanes x) { return flushed_exp(hn::Min(x, all(kLargestLogMean))); }

constexpr auto kInverseFactorials = [] {
  std::array<double, kSeriesOrder + 1> inverses{1};
  for (std::size_t k = 1; k < inverses.size(); ++k) inverses[k] = inverses[k - 1] / static_cast<double>(k);
  return inverses;
}();

/// As LogLink::excess, for a rate above 0.
HWY_INLINE Lanes excess(double rate, Lanes t, Lanes grown, Lanes level) {
  const Lanes x = all(rate) * t;
  // The even and the odd terms make two chains, which run side by side.
  const Lanes square = x * x;
  Lanes even = all(0);
  Lanes odd = all(0);
#pragma GCC unroll 8
  for (std::size_t k = kSeriesOrder; k > 2; k -= 2) {
    odd = hn::MulAdd(odd, square, all(kInverseFactorials[k]));
    even = hn::MulAdd(even, square, all(kInverseFactorials[k - 1]));
  }
  return hn::IfThenElse(hn::Abs(x) < all(kSeriesReach), level * t * x * hn::MulAdd(odd, x, even),
                        hn::NegMulAdd(level, x, grown - level) * all(1 / rate));
}

HWY_INLINE LaneTaylor weighted_taylor(const LogLink& loss, Lanes margin, Lanes weight, const double* targets,
                                      std::size_t count) {
  const double a = loss.a();
  const double b = loss.b();
  const Lanes y = load(targets, count);
  const auto is_zero = y == all(0);
  const Lanes log_y = hn::Log(kTag, hn::IfThenElse(is_zero, all(1), y));
  const Lanes up = a == 0 ? all(1) : cut_off_exp(all(a) * margin);
  const Lanes down = b == 0 ? y : hn::IfThenZeroElse(is_zero, cut_off_exp(hn::NegMulAdd(all(b), margin, log_y)));
  const Lanes level = b == 0 ? y : (a == 0 ? all(1) : cut_off_exp(all(a) * log_y));
  Lanes value = all(0);
  if (b > 0) value = hn::IfThenZeroElse(is_zero, excess(b, log_y - margin, down, level));
  if (a > 0) value = value + hn::IfThenElse(is_zero, up * all(1 / a), excess(a, margin - log_y, up, level));
  return {weight * value, weight * (up - down), weight * hn::MulAdd(all(a), up, all(b) * down)};
}

/// As NegativeBinomial::misfit.
HWY_INLINE Lanes misfit(Lanes count, Lanes fitted) {
  const auto is_zero = count < all(NegativeBinomial::kLeastCount);
  const Lanes ratio = fitted / hn::IfThenElse(is_zero, all(1), count);
  return hn::IfThenElse(is_zero, fitted, count * hn::Max(ratio - all(1) - hn::Log(kTag, ratio), all(0)));
}

HWY_INLINE LaneTaylor weighted_taylor(const NegativeBinomial& loss, Lanes margin, Lanes weight, const double* targets,
                                      std::size_t count) {
  const Lanes y = load(targets, count);
  const Lanes theta = all(loss.theta);
  const Lanes odds = margin - all(std::log(loss.theta));
  const auto is_low = odds < all(0);
  const Lanes reach = hn::Min(hn::Abs(odds), all(kLargestLogMean));
  const Lanes tail = flushed_exp(hn::Neg(reach));
  const Lanes likelier = all(1) / (all(1) + tail);
  const Lanes p = hn::IfThenElse(is_low, tail * likelier, likelier);
  const Lanes q = hn::IfThenElse(is_low, likelier, tail * likelier);
  const Lanes beyond = (hn::Abs(odds) - reach) * hn::IfThenElse(is_low, y, theta);
  const Lanes both = y + theta;
  return {weight * (misfit(y, both * p) + misfit(theta, both * q) + beyond), weight * (theta * p - y * q),
          weight * both * p * q};
}

template <ScalarLoss L>
void add_losses(const L& loss, const RowFacts& rows, const LossRequest& request, std::size_t begin, std::size_t end,
                CompensatedSum* totals) {
  const bool moves = !request.direction.empty();
  LaneSum value;
  LaneSum slope;
  LaneSum curvature;
  for_lanes(begin, end, [&](std::size_t i, std::size_t count) {
    const Lanes weight = load(rows.weights + i, count);
    const Lanes change = moves ? load(request.direction.data() + i, count) : all(0);
    const Lanes margin = hn::MulAdd(all(request.step), change, load(request.margins.data() + i, count));
    const auto [own, first, second] = weighted_taylor(loss, margin, weight, rows.targets + i, count);
    value.add(own);
    store(first, request.derivative.data() + i, count);
    if (moves) {
      store(margin, request.moved.data() + i, count);
      slope.add(first * change);
      curvature.add(second * change * change);
    }
  });
  value.add_to(totals[0]);
  slope.add_to(totals[1]);
  curvature.add_to(totals[2]);
}

/// Writes one row's weighted derivative and returns its loss. `derivative` may alias `margins`.
HWY_INLINE double softmax_row(const double* margins, std::size_t classes, std::size_t label, double weight,
                              double* derivative) {
  const double own = margins[label];
  double peak = own;
  for (std::size_t k = 0; k < classes; ++k) peak = larger(peak, margins[k]);
  Lanes sum = all(0);
  for_lanes(0, classes, [&](std::size_t k, std::size_t count) {
    const Lanes position = hn::Iota(kTag, static_cast<double>(k));
    const auto is_other = hn::AndNot(position == all(static_cast<double>(label)), hn::FirstN(kTag, count));
    const Lanes shifted = hn::IfThenElse(is_other, load(margins + k, count) - all(peak), all(-1000));
    const Lanes mass = flushed_exp(shifted);
    sum = sum + mass;
    store(mass, derivative + k, count);
  });
  const double others = add_lanes(sum);
  const double total = others + (own == peak ? 1 : std::exp(own - peak));
  const double factor = weight / total;
  for (std::size_t k = 0; k < classes; ++k) derivative[k] *= factor;
  derivative[label] = -others * factor;
  return own == peak ? std::log1p(others) : peak - own + std::log(total);
}

void add_losses(const Softmax& /*loss*/, const RowFacts& rows, const LossRequest& request, std::size_t begin,
                std::size_t end, CompensatedSum* totals) {
  const std::size_t classes = rows.outputs;
  for (std::size_t row = begin; row < end; ++row) {
    const double weight = rows.weights[row];
    const std::size_t label = rows.label(row);
    const double* margins = request.margins.data() + row * classes;
    double* derivative = request.derivative.data() + row * classes;
    if (request.direction.empty()) {
      totals[0].add(weight * softmax_row(margins, classes, label, weight, derivative));
      continue;
    }
    const double* change = request.direction.data() + row * classes;
    double* moved = request.moved.data() + row * classes;
    for (std::size_t k = 0; k < classes; ++k) moved[k] = margins[k] + request.step * change[k];
    totals[0].add(weight * softmax_row(moved, classes, label, weight, derivative));
    Lanes first = all(0);
    Lanes second = all(0);
    for_lanes(0, classes, [&](std::size_t k, std::size_t count) {
      const Lanes relative = load(change + k, count) - all(change[label]);
      const Lanes term = load(derivative + k, count) * relative;
      first = first + term;
      second = hn::MulAdd(term, relative, second);
    });
    const double slope = add_lanes(first);
    totals[1].add(slope);
    if (weight > 0) totals[2].add(add_lanes(second) - slope * (slope / weight));
  }
}

void loss_range(const RowFacts& rows, const LossRequest& request, std::size_t begin, std::size_t end,
                CompensatedSum* totals) {
  std::visit([&](const auto& loss) { add_losses(loss, rows, request, begin, end, totals); }, rows.loss);
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit::cpu {

LossSums loss(const RowFacts& rows, const LossRequest& request) {
  const std::size_t work = rows.rows * rows.outputs * (rows.traits().is_quadratic ? 1 : 4);
  std::array<double, 3> sums{};
  sum_pieces(rows.rows, rows_per_piece(rows.outputs), work, sums, [&](auto begin, auto end, CompensatedSum* totals) {
    SPARSEFIT_BEST(loss_range)(rows, request, begin, end, totals);
  });
  return {sums[0], sums[1], sums[2]};
}

}  // namespace sparsefit::cpu
#endif
