#include "solvers/coordinate_sweeps.hpp"

#include <Eigen/Cholesky>

#include "backend/cpu/vector_kernels.hpp"
#include "solvers/block_step.hpp"

namespace sparsefit {

double CoordinateSweeps::sweep(CurvatureModel& model, std::span<Coordinate* const> chosen) {
  double gain = model.fit_intercepts();
  for (Coordinate* coordinate : chosen) {
    auto& [index, column, output, start, value, gradient, l1, l2, reach, curvature, last_gain, mean] = *coordinate;
    const double stiffness = larger(curvature + l2, 1e-14);
    const double slope = gradient + l2 * (value - start) + model.slope(*coordinate);
    const double change = coordinate->trusted(soft_threshold(value - slope / stiffness, l1 / stiffness)) - value;
    entries_read_ += column.size;
    gain += last_gain = 0.5 * stiffness * change * change;
    if (change == 0) continue;
    model.move(*coordinate, change);
    entries_read_ += column.size;
    value += change;
  }
  return gain;
}

void CoordinateSweeps::remember(CurvatureModel& model, std::size_t age) {
  values_[age].clear();
  for (const Coordinate* coordinate : active_) values_[age].push_back(coordinate->value);
  states_[age].clear();
  if (age > 0) states_[age].append(model.state());
}

double CoordinateSweeps::penalised_value(const CurvatureModel& model) const {
  double sum = model.value();
  for (const Coordinate* at : active_) {
    const double move = at->value - at->start;
    sum += move * (at->gradient + 0.5 * at->l2 * move) + at->l1 * (std::fabs(at->value) - std::fabs(at->start));
  }
  return sum;
}

void CoordinateSweeps::extrapolate(CurvatureModel& model) {
  // The mix of the last iterates, with shares that sum to 1, whose mixed step is shortest.
  using Shares = Eigen::Matrix<double, kDepth, 1>;
  Eigen::Matrix<double, kDepth, kDepth> products = Eigen::Matrix<double, kDepth, kDepth>::Zero();
  for (std::size_t at = 0; at < active_.size(); ++at) {
    Shares steps;
    for (std::size_t age = 0; age < kDepth; ++age) steps.data()[age] = values_[age + 1][at] - values_[age][at];
    products.noalias() += active_[at]->curvature * steps * steps.transpose();
  }
  products.diagonal() *= 1 + 1e-13;
  Shares shares = products.ldlt().solve(Shares::Ones());
  shares /= shares.sum();
  if (shares.allFinite()) try_mixture(model, {shares.data(), kDepth});
}

void CoordinateSweeps::try_mixture(CurvatureModel& model, std::span<const double> shares) {
  const double before = penalised_value(model);
  saved_state_.clear();
  saved_state_.append(model.state());
  std::vector<double> saved_values;
  saved_values.reserve(active_.size());
  for (const Coordinate* coordinate : active_) saved_values.push_back(coordinate->value);
  std::array<Term, kDepth> terms{};
  for (std::size_t age = 0; age < kDepth; ++age) terms[age] = {shares[age], states_[age + 1]};
  cpu::combine(terms, model.state());
  for (std::size_t at = 0; at < active_.size(); ++at) {
    Coordinate& coordinate = *active_[at];
    double mixed = 0;
    for (std::size_t age = 0; age < kDepth; ++age) mixed += shares[age] * values_[age + 1][at];
    // A weight may not change sides: past zero, the penalty bends and the extrapolation knows nothing.
    const bool crosses = coordinate.l1 > 0 && mixed != 0 && !(mixed * coordinate.value > 0);
    coordinate.value = coordinate.trusted(crosses ? 0 : mixed);
    if (coordinate.value != mixed) model.move(coordinate, coordinate.value - mixed);
  }
  if (penalised_value(model) < before) return;
  std::ranges::copy(saved_state_, model.state().begin());
  for (std::size_t at = 0; at < active_.size(); ++at) active_[at]->value = saved_values[at];
}

std::uint64_t CoordinateSweeps::choose_active(std::uint64_t budget, Cost cost) {
  active_.clear();
  std::ranges::copy_if(all_, std::back_inserter(active_),
                       [](const Coordinate* at) { return at->gain > 0 && at->value != 0; });
  const auto length = [](const Coordinate* at) { return at->column.size + 8; };
  std::ranges::stable_sort(active_, std::greater<>(),
                           [&](const Coordinate* at) { return at->gain / static_cast<double>(length(at)); });
  std::size_t kept = 0;
  std::uint64_t entries = 0;
  while (kept < active_.size() && cost(kept, entries) < budget) entries += length(active_[kept++]);
  active_.resize(kept);
  std::ranges::sort(active_);
  return cost(kept, entries);
}

void CoordinateSweeps::focus(CurvatureModel& model, double enough) {
  for (int cycle = 0; cycle < 4; ++cycle) {
    remember(model, 0);
    for (std::size_t age = 1; age <= kDepth; ++age) {
      if (sweep(model, active_) <= enough) return;
      remember(model, age);
    }
    extrapolate(model);
  }
}

std::uint64_t CoordinateSweeps::minimise(CurvatureModel& model, std::span<Coordinate> coordinates, const Goal& goal) {
  entries_read_ = 0;
  all_.clear();
  for (Coordinate& coordinate : coordinates) all_.push_back(&coordinate);
  double gain = sweep(model, all_);
  const double enough = larger(goal.share * gain, goal.floor);
  // A twentieth of the entries, so that the focused sweeps together cost about as much as a full one.
  const std::uint64_t focus_budget = std::max<std::uint64_t>({entries_read_ / 40, 20'000, model.sweep_overhead()});
  const std::uint64_t block_budget = std::max<std::uint64_t>(2 * entries_read_, 100'000);
  for (int round = 0; round < 100 && gain > enough && !goal.should_stop(); ++round) {
    if (round >= 3 && round % 2 == 1) {
      entries_read_ += choose_active(block_budget, block_step_cost);
      take_block_step(model, active_);
    }
    const bool is_crawling = round >= 20 && round % 4 == 0;  // then the slow direction involves most columns
    choose_active(is_crawling ? UINT64_MAX : focus_budget, [](std::size_t, std::uint64_t entries) { return entries; });
    focus(model, is_crawling ? enough : gain / 20);
    gain = sweep(model, all_);
  }
  return entries_read_;
}

}  // namespace sparsefit
