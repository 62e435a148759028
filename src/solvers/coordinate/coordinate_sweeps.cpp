#include "solvers/coordinate/coordinate_sweeps.hpp"

#include <Eigen/Cholesky>

#include "backend/cpu/arrays/vector_kernels.hpp"
#include "solvers/coordinate/block_step.hpp"
#include "solvers/coordinate/momentum_sweeps.hpp"

namespace sparsefit {
namespace {

/// After so many rounds, the slow direction involves most columns.
constexpr int kFirstWideRound = 20;
/// Where extrapolating over all of them does not help either, momentum does.
constexpr int kFirstMomentumRound = 30;
constexpr int kSecondMomentumRound = 34;
/// By then a fresh working set helps more than further rounds.
constexpr int kMostRounds = 42;
constexpr std::size_t kMostMomentumSweeps = 20'000;
/// Some tens of milliseconds.
constexpr std::uint64_t kEntriesBetweenChecks = 20'000'000;

}  // namespace

double CoordinateSweeps::sweep(CurvatureModel& model, std::span<Coordinate* const> chosen) {
  double gain = model.fit_intercepts();
  for (Coordinate* coordinate : chosen) {
    if (entries_read_ >= next_check_) {
      if ((*should_stop_)()) break;
      next_check_ = entries_read_ + kEntriesBetweenChecks;
    }
    const double stiffness = coordinate->stiffness();
    const double change =
        coordinate->minimiser(coordinate->value, model.smooth_slope(*coordinate), stiffness) - coordinate->value;
    entries_read_ += coordinate->column.size;
    gain += coordinate->gain = 0.5 * stiffness * change * change;
    if (change == 0) continue;
    model.move(*coordinate, change);
    entries_read_ += coordinate->column.size;
    coordinate->value += change;
  }
  return gain;
}

std::array<double, CoordinateSweeps::kDepth> CoordinateSweeps::anderson_shares() const {
  using Shares = Eigen::Matrix<double, kDepth, 1>;
  Eigen::Matrix<double, kDepth, kDepth> products = Eigen::Matrix<double, kDepth, kDepth>::Zero();
  for (std::size_t at = 0; at < active_.size(); ++at) {
    Shares steps;
    for (std::size_t age = 0; age < kDepth; ++age)
      steps.data()[age] = iterates_[age + 1].values[at] - iterates_[age].values[at];
    products.noalias() += active_[at]->curvature * steps * steps.transpose();
  }
  products.diagonal() *= 1 + 1e-13;
  const Shares unscaled = products.ldlt().solve(Shares::Ones());
  std::array<double, kDepth> shares{};
  Shares::Map(shares.data()) = unscaled / unscaled.sum();
  return shares;
}

void CoordinateSweeps::extrapolate(CurvatureModel& model) {
  const auto shares = anderson_shares();
  if (!std::ranges::all_of(shares, [](double share) { return std::isfinite(share); })) return;
  const double before = model.penalised_value(active_);
  std::array<Term, kDepth> terms{};
  for (std::size_t age = 0; age < kDepth; ++age) terms[age] = {shares[age], iterates_[age + 1].state};
  cpu::combine(terms, model.state());
  for (std::size_t at = 0; at < active_.size(); ++at) {
    Coordinate& coordinate = *active_[at];
    double mixed = 0;
    for (std::size_t age = 0; age < kDepth; ++age) mixed += shares[age] * iterates_[age + 1].values[at];
    // A weight may not change sides: past zero, the penalty bends and the extrapolation knows nothing.
    const bool crosses = coordinate.l1 > 0 && mixed != 0 && !(mixed * coordinate.value > 0);
    coordinate.value = coordinate.trusted(crosses ? 0 : mixed);
    if (coordinate.value != mixed) model.move(coordinate, coordinate.value - mixed);
  }
  if (!(model.penalised_value(active_) < before)) iterates_.back().restore(model, active_);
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

void CoordinateSweeps::focus(CurvatureModel& model, double enough, const Goal& goal) {
  for (int cycle = 0; cycle < 4; ++cycle) {
    iterates_[0].take(model, active_);
    for (std::size_t age = 1; age <= kDepth; ++age) {
      if (goal.should_stop() || sweep(model, active_) <= enough) return;
      iterates_[age].take(model, active_);
    }
    extrapolate(model);
  }
}

void CoordinateSweeps::gather_momentum(CurvatureModel& model, std::uint64_t sweep_entries, const Goal& goal) {
  iterates_ = {};  // with many classes, each is as large as the margins
  // Beyond a few per weight, more sweeps would only follow an endless drift, and put off the iteration limit.
  const std::size_t count = std::min({momentum_sweeps_, 4 * all_.size(), kMostMomentumSweeps});
  const std::size_t made = sweep_with_momentum(model, all_, count, goal.should_stop);
  entries_read_ += made * sweep_entries;
  momentum_sweeps_ = std::max(made, kFewestMomentumSweeps);
  sweep(model, all_);  // the trailing weights approach zero but never reach it
}

std::uint64_t CoordinateSweeps::minimise(CurvatureModel& model, std::span<Coordinate> coordinates, const Goal& goal) {
  entries_read_ = 0;
  next_check_ = kEntriesBetweenChecks;
  should_stop_ = &goal.should_stop;
  all_.clear();
  for (Coordinate& coordinate : coordinates) all_.push_back(&coordinate);
  double gain = sweep(model, all_);
  const std::uint64_t sweep_entries = entries_read_;
  const double enough = larger(goal.share * gain, goal.floor);
  // A twentieth of the entries, so that the focused sweeps together cost about as much as a full one.
  const std::uint64_t focus_budget = std::max<std::uint64_t>({sweep_entries / 40, 20'000, model.sweep_overhead()});
  const std::uint64_t block_budget = std::max<std::uint64_t>(2 * sweep_entries, 100'000);
  for (int round = 0; round < kMostRounds && gain > enough && !goal.should_stop(); ++round) {
    if (round >= 3 && round % 2 == 1) {
      entries_read_ += choose_active(block_budget, block_step_cost);
      take_block_step(model, active_);
    }
    if (round == kSecondMomentumRound) momentum_sweeps_ *= 2;
    if (round == kFirstMomentumRound || round == kSecondMomentumRound) gather_momentum(model, sweep_entries, goal);
    const bool is_wide = round >= kFirstWideRound && round < kFirstMomentumRound && round % 4 == 0;
    choose_active(is_wide ? UINT64_MAX : focus_budget, [](std::size_t, std::uint64_t entries) { return entries; });
    focus(model, is_wide ? enough : gain / 20, goal);
    if (goal.should_stop()) break;
    if (round >= 1) entries_read_ += model.follow_flat_directions();
    gain = sweep(model, all_);
  }
  return entries_read_;
}

}  // namespace sparsefit
