#include "experiment/penalty_path.hpp"

#include <fmt/format.h>

#include <numeric>

#include "backend/cpu/cpu_backend.hpp"
#include "config/penalty_keys.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "objective/objective.hpp"

namespace sparsefit {
namespace {

/// At the best model with no weights: each weight's gradient in the solvers' coordinates, and the least L1 factor
/// that keeps them all at zero.
std::pair<Buffer<double>, double> null_gradient(const Problem& problem) {
  const auto backend = make_cpu_backend(problem.rows());
  Objective objective(problem, {1, 0}, *backend);
  Point point = objective.make_point();
  objective.start_at_intercepts(point, problem.targets().null_intercepts);
  objective.differentiate(point);
  const OperationSums sums =
      backend->run(PenaltyGap{{objective.coordinates()}, point.parameters.data(), point.gradient.data(), 0, 0});
  return {Buffer<double>(ConstSpan(point.gradient).first(problem.features() * problem.outputs())),
          sums[PenaltyGap::excess] * problem.targets().scale};
}

/// From a penalty 300 times a row's curvature to a hundredth of it. The weak end goes by the median feature, so
/// that a few large ones do not hide the rest.
std::pair<double, double> l2_range(const Problem& problem) {
  std::vector<double> sizes;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    const ColumnMoments& moments = problem.moments(j);
    const double size =
        (problem.has_intercept() ? moments.variance : moments.mean_square()) / std::pow(problem.penalty_unit(j), 2);
    if (size > 0) sizes.push_back(size);
  }
  if (sizes.empty()) sizes.push_back(1);
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  const double typical = smaller(total, 10 * *middle * static_cast<double>(sizes.size()));
  const double per_row = problem.targets().null_curvature / static_cast<double>(problem.rows().matrix.rows);
  return {300 * per_row * total, per_row * typical / 100};
}

}  // namespace

std::string searched_key(const Settings& settings) {
  if (settings.search == "auto")
    return !settings.has_direct_penalty() ? "C" : (settings.has_l1() || !settings.l2 ? "l1" : "l2");
  if (settings.search == "C" ? settings.has_direct_penalty() : kPenaltyByStrength.is_in(settings.given)) {
    throw UsageError(
        fmt::format("--search {} does not go with the penalty as given. {}", settings.search, kUseOnePenaltySpelling));
  }
  return settings.search;
}

Settings with_penalty(Settings settings, const std::string& key, double value) {
  if (key == "C") settings.c = value;
  if (key == "l1") settings.l1 = value;
  if (key == "l2") settings.l2 = value;
  return settings;
}

PenaltyPath make_path(const Problem& problem, const Settings& settings) {
  PenaltyPath path{searched_key(settings), settings.values, {}};
  const auto null = null_gradient(problem);
  const Buffer<double>& gradient = null.first;
  path.watched.resize(gradient.size());
  std::iota(path.watched.begin(), path.watched.end(), 0);
  const auto cut = path.watched.begin() + std::min<std::ptrdiff_t>(12, std::ssize(path.watched));
  std::ranges::partial_sort(path.watched, cut, {},
                            [&](std::size_t i) { return std::pair(-std::fabs(gradient[i]), i); });
  path.watched.erase(cut, path.watched.end());

  if (path.values.empty()) {
    const double l1_share = path.key == "C" ? settings.l1_ratio : (path.key == "l1" ? 1 : 0);
    auto [strong, weak] = l2_range(problem);
    if (l1_share > 0 && null.second > 0) {
      strong = null.second / l1_share;
      weak = strong / 1000;
    }
    for (std::int64_t point = 0; point < settings.points; ++point) {
      const double strength =
          strong * std::pow(weak / strong, static_cast<double>(point) / static_cast<double>(settings.points - 1));
      const double value = path.key == "C" ? 1 / (strength * problem.targets().total_weight) : strength;
      path.values.push_back(parse_number(fmt::format("{:.3g}", value)).value_or(value));  // easy to type again
    }
  }
  std::ranges::sort(path.values, {}, [&](double value) { return path.key == "C" ? value : -value; });
  path.values.erase(std::unique(path.values.begin(), path.values.end()), path.values.end());
  return path;
}

}  // namespace sparsefit
