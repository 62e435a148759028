#include "additive/shapes/basis.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/portable.hpp"

namespace sparsefit {
namespace {

/// The k-th wave's height falls as k to this power.
constexpr double kCurveDecay = 1.25;
constexpr double kPairDecay = 1.1;
/// Waves run along a blend of the knots' ranks, their values and their order.
constexpr double kRankShare = 0.5;
constexpr double kValueShare = 0.25;

/// The first and the last knot of the ordinary values.
using Inner = std::pair<std::size_t, std::size_t>;

/// Per knot, from 0 to 1.
std::vector<double> phases_of(const ShapeAxis& axis, Inner inner) {
  const auto [first, last] = inner;
  std::vector<double> ranks(axis.size());
  for (std::size_t at = first; at < last; ++at)
    ranks[at + 1] = ranks[at] + axis.shares[at] + axis.shares[at + 1] + kTiniest;
  std::vector<double> phases;
  for (std::size_t at = 0; at < axis.size(); ++at) {
    const std::size_t own = std::clamp(at, first, last);
    phases.push_back(kRankShare * ranks[own] / ranks[last] +
                     kValueShare * (axis.knots[own] - axis.knots[first]) / (axis.knots[last] - axis.knots[first]) +
                     (1 - kRankShare - kValueShare) * static_cast<double>(own - first) /
                         static_cast<double>(last - first));
  }
  return phases;
}

Basis blank_basis(const ShapeAxis& axis, std::size_t lines, std::size_t others) {
  return {lines + others, lines, std::vector<double>((axis.size() + 2) * (lines + others))};
}

void write_waves(std::span<const double> phases, double decay, Basis& basis) {
  const std::size_t first = basis.lines;
  std::vector<double> heights;
  while (first + heights.size() < basis.functions)
    heights.push_back(std::pow(static_cast<double>(heights.size() + 1), -decay));
  for (std::size_t at = 0; const double phase : phases) {
    const double slowest = std::cos(std::numbers::pi * phase);
    double* out = basis.at(at++) + first;
    // cos((k + 1) a) = 2 cos a cos ka − cos((k − 1) a)
    for (double before = 1, now = slowest; const double height : heights) {
      *out++ = height * now;
      before = std::exchange(now, 2 * slowest * now - before);
    }
  }
}

void write_ramps(const ShapeAxis& axis, Inner inner, Basis& basis) {
  const std::vector<double> phases = phases_of(axis, inner);
  for (std::size_t ramp = basis.lines, foot = inner.first; ramp < basis.functions; ++ramp, ++foot) {
    for (std::size_t at = foot + 1; at < axis.size(); ++at)
      basis.at(at)[ramp] = axis.direction * std::sqrt(phases[foot + 1] - phases[foot]);
  }
}

void centre(const ShapeAxis& axis, Basis& basis) {
  std::vector<double> means(basis.functions);
  for (std::size_t at = 0; at < axis.size(); ++at) {
    for (std::size_t f = 0; f < means.size(); ++f) means[f] += axis.shares[at] * basis.at(at)[f];
  }
  for (std::size_t at = 0; at < axis.size(); ++at) {
    for (std::size_t f = 0; f < means.size(); ++f) basis.at(at)[f] -= means[f];
  }
}

}  // namespace

Basis curve_basis(const ShapeAxis& axis) {
  const std::size_t end = axis.size() - 1;
  const std::size_t first = end > 2 ? 1 : 0;
  const std::size_t last = end - first;
  std::vector<std::size_t> wild;
  for (const std::size_t at : {std::size_t{0}, end}) {
    if (first > 0 && axis.shares[at] > 0) wild.push_back(at);
  }
  const std::size_t pieces = last - first;
  Basis basis = blank_basis(axis, 1 + wild.size(), axis.direction != 0 && pieces > 1 ? pieces : pieces - 1);
  for (std::size_t at = 0; at <= end; ++at)
    basis.at(at)[0] = (axis.knots[at] - axis.knots[first]) / (axis.knots[last] - axis.knots[first]);
  for (std::size_t tail = 0; const std::size_t at : wild) {
    basis.at(at)[0] = at == 0 ? 0 : 1;
    basis.at(at)[++tail] = at == 0 ? -1 : 1;
  }
  axis.direction == 0 ? write_waves(phases_of(axis, {first, last}), kCurveDecay, basis)
                      : write_ramps(axis, {first, last}, basis);
  centre(axis, basis);
  for (std::size_t line = 0; line < basis.lines; ++line) {
    double variance = kTiniest;
    for (std::size_t at = 0; at <= end; ++at) variance += axis.shares[at] * std::pow(basis.at(at)[line], 2);
    for (std::size_t at = 0; at <= end; ++at) basis.at(at)[line] *= (axis.direction < 0 ? -1 : 1) / std::sqrt(variance);
  }
  return basis;
}

Basis pair_basis(const ShapeAxis& axis) {
  Basis basis = blank_basis(axis, 0, axis.levels.empty() ? axis.size() - 1 : axis.size());
  if (axis.levels.empty()) write_waves(phases_of(axis, {0, axis.size() - 1}), kPairDecay, basis);
  for (std::size_t at = 0; at < axis.levels.size(); ++at) basis.at(at)[at] = 1;
  centre(axis, basis);
  return basis;
}

}  // namespace sparsefit
