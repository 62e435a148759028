#include "solvers/coordinate/sweeps/sweep_step.hpp"

#include "solvers/coordinate/sweeps/block_step.hpp"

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
/// Most models are solved in fewer rounds, and need no block step. From then on, every other round has one.
constexpr int kFirstBlockRound = 3;
/// After so many rounds, the slow directions involve most columns, and only momentum helps.
constexpr int kFirstMomentumRound = 16;
constexpr int kSecondMomentumRound = 20;
/// By then a fresh working set helps more than further rounds.
constexpr int kMostRounds = 28;

/// A block step may cost so many full sweeps.
constexpr std::uint64_t kBlockSweeps = 2;
/// This takes microseconds, so it is always affordable.
constexpr std::uint64_t kFreeBlock = 100'000;

/// The model misses how the curvature changes, so a weight may move a margin by only 2 and half its own effect.
void limit_reach(Coordinate& own) {
  float largest = 0;
  for (const float value : std::span(own.column.values, own.column.size)) largest = std::max(largest, std::fabs(value));
  const double reach = 2 / larger(largest, kTiniest) + std::fabs(own.start) / 2;
  own.limits = {larger(own.limits.lower, own.start - reach), smaller(own.limits.upper, own.start + reach)};
}

}  // namespace

SweepStep::SweepStep(Objective& objective, const Point& point, ModelSearch& search)
    : objective_(objective),
      point_(point),
      search_(search),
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
  if (!rows_.traits().is_quadratic) for_coordinates(working_set_, limit_reach);
  Sweeper sweeper(*model_, objective_.is_due());
  minimise(sweeper, chosen.is_complete ? kFineShare : kRoughShare, most_entries);
  entries_ = static_cast<double>(sweeper.entries());
  objective_.count_passes(entries_ / static_cast<double>(2 * rows_.matrix.nonzeros() * at_.outputs + 1));
  objective_.check_time();
  return move_point();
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
    working_set_.push_back(
        {i, store_[j], k, u[i], u[i], uncentred, at_.l1[j], at_.l2[j] + search_.damping(), at_.limits(i)});
  }
  all_.clear();
  for (Coordinate& coordinate : working_set_) all_.push_back(&coordinate);
}

void SweepStep::minimise(Sweeper& sweeper, double share, double most_entries) {
  const CoordinateMethods& methods = objective_.methods().cd;
  double gain = sweeper.sweep(all_);
  const std::uint64_t sweep_entries = sweeper.entries();
  const double enough = larger(share * gain, kRoundingGain * point_.value());
  const std::uint64_t block_budget = std::max(kBlockSweeps * sweep_entries, kFreeBlock);
  for (int round = 0; round < kMostRounds && gain > enough && !sweeper.should_stop(); ++round) {
    if (static_cast<double>(sweeper.entries()) > most_entries) break;
    if (methods.has_block_steps && round >= kFirstBlockRound && round % 2 == 1)
      sweeper.count(take_block_step(*model_, all_, block_budget));
    if (round == kSecondMomentumRound) momentum_.lengthen();
    if (methods.has_momentum && (round == kFirstMomentumRound || round == kSecondMomentumRound))
      momentum_.run(sweeper, all_, sweep_entries);
    if (sweeper.should_stop()) break;
    gain = sweeper.sweep(all_);
  }
}

bool SweepStep::move_point() {
  std::vector<double> shifts = model_->intercept_moves();
  std::vector<std::size_t> parameters;
  std::vector<double> goal;
  for (const Coordinate& coordinate : working_set_) {
    if (coordinate.value == coordinate.start) continue;
    parameters.push_back(coordinate.index);
    goal.push_back(coordinate.value);
    if (intercept_scale() == 0) continue;
    const std::size_t j = coordinate.index / at_.outputs;
    shifts[coordinate.output] += at_.scale[j] * at_.centre[j] * (coordinate.value - coordinate.start);
  }
  for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k) {
    parameters.push_back(first_intercept() + k);
    goal.push_back(point_.parameters.data()[parameters.back()] + shifts[k] / intercept_scale());
  }
  return search_.move(parameters, goal);
}

}  // namespace sparsefit
