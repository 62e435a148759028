#include "solvers/coordinate/sweeps/sweep_step.hpp"

#include <algorithm>
#include <cfloat>

#include "objective/kept_work.hpp"
namespace sparsefit {
namespace {

/// Sweeps end once they gain this share of the first. Until the working set is complete, a rough solve does.
constexpr double kFineShare = 0.02;
constexpr double kRoughShare = 0.1;
/// Gains are squares of moves, so below this share of the objective the moves are rounding.
constexpr double kRoundingGain = 1e-32;
/// A failed step is far too long as a rule, and each trial costs a pass, so it is cut hard.
constexpr double kBacktracking = 4;
constexpr double kShortestStep = 1e-12;
/// A weight that has gone this share of its reach counts as held back by it.
constexpr double kNearlyAll = 0.99;
/// A ratio of changes needs two digits above the objective's rounding.
constexpr double kMeasurableShare = 100 * DBL_EPSILON;

}  // namespace

SweepStep::SweepStep(Objective& objective, Point& point)
    : objective_(objective),
      point_(point),
      rows_(objective.problem().rows()),
      at_(objective.coordinates()),
      store_(objective.kept().columns ? *objective.kept().columns
                                      : objective.kept().columns.emplace(rows_.matrix, rows_.weights, at_.scale)),
      model_((rows_.outputs == 1 ? make_one_output_model : make_softmax_model)(rows_,
                                                                               objective.problem().has_intercept())) {}

bool SweepStep::take(const WorkingSet& chosen, double most_entries) {
  std::vector<double> totals(at_.outputs);
  for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k)
    totals[k] = point_.gradient.data()[first_intercept() + k] / intercept_scale();
  load_working_set(chosen.parameters, totals);
  objective_.check_time();
  model_->reset(objective_.curvature(point_), totals, working_set_);
  Sweeper sweeper(*model_, objective_.is_due());
  sweeps_.minimise(sweeper, all_,
                   {chosen.is_complete ? kFineShare : kRoughShare, kRoundingGain * point_.value(), most_entries});
  entries_ = static_cast<double>(sweeper.entries());
  objective_.count_passes(entries_ / static_cast<double>(2 * rows_.matrix.nonzeros() * at_.outputs + 1));
  objective_.check_time();
  return search();
}

void SweepStep::load_working_set(std::span<const std::size_t> chosen, std::span<const double> totals) {
  const double* u = point_.parameters.data();
  const double* gradient = point_.gradient.data();
  objective_.check_time();

  std::vector<std::uint32_t> columns;
  columns.reserve(chosen.size());
  for (const std::size_t i : chosen) columns.push_back(static_cast<std::uint32_t>(i / at_.outputs));
  if (store_.load(columns)) objective_.count_passes(0.5 / static_cast<double>(at_.outputs));
  working_set_.clear();
  working_set_.reserve(chosen.size());
  for (const std::size_t i : chosen) {
    const auto j = static_cast<std::uint32_t>(i / at_.outputs);
    const std::size_t k = i % at_.outputs;
    const double uncentred = gradient[i] + at_.scale[j] * at_.centre[j] * totals[k];
    working_set_.push_back({i, store_[j], k, u[i], u[i], uncentred, at_.l1[j], at_.l2[j], reach_of(j), at_.limits(i)});
  }
  all_.clear();
  for (Coordinate& coordinate : working_set_) all_.push_back(&coordinate);
}

bool SweepStep::search() {
  std::vector<double> shifts = model_->intercept_moves();
  for (const Coordinate& coordinate : working_set_) {
    const std::size_t j = coordinate.index / at_.outputs;
    shifts[coordinate.output] += at_.scale[j] * at_.centre[j] * (coordinate.value - coordinate.start);
  }
  double* u = point_.parameters.data();
  const std::vector<double> intercepts(u + first_intercept(), u + first_intercept() + at_.outputs);
  const double before = point_.value();
  for (double step = 1;; step = step > kShortestStep ? step / kBacktracking : 0) {
    for (const Coordinate& at : working_set_)
      u[at.index] =
          at.limits.clamp(step == 1 ? at.value : (step == 0 ? at.start : at.start + step * (at.value - at.start)));
    for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k) {
      u[first_intercept() + k] = intercepts[k] + (step == 0 ? 0 : step * shifts[k] / intercept_scale());
    }
    objective_.evaluate(point_);
    if (step > 0 && !(point_.value() <= before * (1 + kValueRounding))) continue;
    if (!rows_.traits().is_quadratic) adapt_radius(step, point_.value() - before);
    return step > 0;
  }
}

void SweepStep::adapt_radius(double step, double change) {
  if (step < 1) return trust_.shrink();
  const auto met_bound = [](const Coordinate& at) { return std::fabs(at.value - at.start) > kNearlyAll * at.reach; };
  if (std::ranges::none_of(working_set_, met_bound)) return;
  const double predicted = model_->penalised_value(all_);
  trust_.adapt(-predicted > kMeasurableShare * point_.value() ? change / predicted : 1);
}

}  // namespace sparsefit
