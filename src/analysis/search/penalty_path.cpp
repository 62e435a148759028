#include "analysis/search/penalty_path.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "fit/driver/null_model.hpp"

namespace sparsefit {
namespace {

/// The mean feature counts as at most so many times the median one.
constexpr double kMostSkew = 10;
/// Finer steps than this would vanish in the rounding of the values.
constexpr double kFinestStep = 0.98;

/// An L1 path first goes down to this share of the penalty that keeps every weight at zero.
constexpr double kL1Span = 1e-3;
/// A feature's gradient is at most its spread times the residual's. An L1 factor below this share of that is weak.
constexpr double kWeakL1 = 1e-2;
/// An L2 path first runs between these multiples of a row's curvature.
constexpr double kStrongL2 = 300;
constexpr double kWeakL2 = 1e-2;

/// Three digits, which are easy to type again.
double rounded(double value) { return parse_number(fmt::format("{:.3g}", value)).value_or(value); }

/// What a path takes from the null models of all the model's fits.
struct NullScales {
  double emptying = 0;      ///< the least strength at which L1 keeps every weight at zero
  double curvature = 0;     ///< the mean over the fits, in the unit of the user's L2 factor
  double total_weight = 0;  ///< likewise; 1 unless the path is over C
};

NullScales measure_null_models(const Trainer& trainer, bool is_over_c, double l1_share) {
  NullScales scales;
  double fits = 0;
  trainer.for_each_problem([&](const Problem& problem, const FitOptions& options) {
    const Targets& targets = problem.targets();
    const double total_weight = is_over_c ? targets.total_weight : 1;
    if (l1_share > 0)
      scales.emptying = larger(scales.emptying, emptying_l1(problem, options) / l1_share * total_weight);
    const double curvature = targets.null_curvature / (problem.rows().traits().degree == 1 ? targets.scale : 1);
    scales.curvature += (curvature - scales.curvature) / ++fits;
    scales.total_weight += (total_weight - scales.total_weight) / fits;
  });
  return fits > 0 ? scales : NullScales{0, 1, 1};
}

/// The variances of the features that have any, in the penalty's units and ascending.
std::vector<double> feature_sizes(const Problem& problem) {
  std::vector<double> sizes;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    const double size = problem.square(j) / std::pow(problem.ridge_unit(j), 2);
    if (size > 0 && std::isfinite(size)) sizes.push_back(size);
  }
  if (sizes.empty()) sizes.push_back(1);
  std::ranges::sort(sizes);
  return sizes;
}

/// Fills the path from the data. Its weak end goes by the median feature, so that a few large ones do not hide the
/// rest.
void span_data(const Problem& problem, std::size_t points, double l1_share, const NullScales& null, PenaltyPath& path) {
  const std::vector<double> sizes = feature_sizes(problem);
  const auto count = static_cast<double>(sizes.size());
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const double typical = smaller(total, kMostSkew * sizes[(sizes.size() - 1) / 2] * count);
  const double per_row = null.curvature / static_cast<double>(problem.rows().matrix.rows);
  const double total_weight = null.total_weight;
  const bool is_l1 = null.emptying > 0;
  const double strong = is_l1 ? null.emptying / total_weight : kStrongL2 * per_row * total;
  const double weak = is_l1 ? strong * kL1Span : kWeakL2 * per_row * typical;
  const auto steps = static_cast<double>(points - 1);

  for (std::size_t point = 0; point < points; ++point) {
    const double strength = strong * std::pow(weak / strong, static_cast<double>(point) / steps);
    path.values.push_back(rounded(path.strength(strength * total_weight)));
  }
  path.step = path.strength(smaller(std::pow(weak / strong, 1 / steps), kFinestStep));
  path.l1_of_value = l1_share / total_weight;
  path.l2_of_value = (1 - l1_share) / total_weight;
  path.least_spread = std::sqrt(sizes[0]);
  path.least_l2 = kWeakL2 * null.curvature * sizes[0];
}

}  // namespace

bool PenaltyPath::still_binds(double loss) const {
  const double last = strength(values.back());
  return l1_of_value * last > kWeakL1 * least_spread * std::sqrt(loss) || l2_of_value * last > least_l2;
}

bool PenaltyPath::extend() {
  const double next = rounded(values.back() * step);
  if (!std::isnormal(next)) return false;
  values.push_back(next);
  return true;
}

PenaltyOptions PenaltyPath::penalty_at(double value) const {
  PenaltyOptions penalty = base;
  penalty.is_scaled = false;
  if (key == PenaltyKey::c) penalty.c = value;
  if (key == PenaltyKey::l1) penalty.l1 = value;
  if (key == PenaltyKey::l2) penalty.l2 = value;
  return penalty;
}

std::vector<PenaltyOptions> PenaltyPath::penalties(std::size_t first) const {
  std::vector<PenaltyOptions> all;
  for (const double value : std::span(values).subspan(first)) all.push_back(penalty_at(value));
  return all;
}

PenaltyPath make_path(const Trainer& trainer, const PenaltyOptions& base, const SearchOptions& search) {
  PenaltyPath path{base, search.key_for(base), search.values};
  const bool is_over_c = path.key == PenaltyKey::c;
  const double l1_share = is_over_c ? base.l1_ratio : (path.key == PenaltyKey::l1 ? 1 : 0);
  const NullScales null = measure_null_models(trainer, is_over_c, l1_share);
  if (l1_share > 0) path.emptying_value = rounded(path.strength(null.emptying));
  if (path.values.empty()) span_data(trainer.problem(), search.points, l1_share, null, path);
  std::ranges::sort(path.values, {}, [&](double value) { return is_over_c ? value : -value; });
  path.values.erase(std::unique(path.values.begin(), path.values.end()), path.values.end());
  return path;
}

}  // namespace sparsefit
