#include "solvers/adam/adam.hpp"

#include <cmath>

#include "base/random.hpp"
#include "objective/problem/limits.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

/// A row's loss costs about as much as so many entries.
constexpr std::uint64_t kEntriesPerRow = 8;
/// Some tens of milliseconds, so that a signal is noticed soon.
constexpr std::uint64_t kWorkPerCall = 10'000'000;
/// A paged group is fetched between calls, so several must fall within each.
constexpr std::size_t kCallsPerGroup = 8;
/// Bounds the list of steps when the batches are tiny.
constexpr std::size_t kMostStepsPerCall = 4096;

/// Each feature's L2 term spread over the rows that hold it, so that a batch's gradient is unbiased for F
/// although it touches only the batch's features.
Buffer<double> decay_per_row(const Problem& problem, double l2) {
  Buffer<double> decay(l2 > 0 ? problem.features() : 0);
  for (std::size_t column = 0; column < decay.size(); ++column) {
    const double unit = problem.ridge_unit(column);
    decay[column] = l2 * unit * unit / larger(static_cast<double>(problem.occurrences(column)), 1);
  }
  return decay;
}

/// Adam moves every weight by about the learning rate, which suits only features of ordinary size. Others move in
/// units of 1 / their size. Empty if there are none.
Buffer<double> step_units(const Problem& problem, double l2) {
  Buffer<double> units;
  if (problem.data().has_only_ones()) return units;
  const auto rows = static_cast<double>(problem.data().total_rows);
  for (std::size_t column = 0; column < problem.features(); ++column) {
    const double per_row = rows / larger(static_cast<double>(problem.occurrences(column)), 1);
    const double size = std::sqrt(problem.moments(column).mean_square() * per_row);
    // A penalty keeps the weight of a tiny feature small whatever its size.
    const double held = std::hypot(size, std::sqrt(l2 * per_row) * problem.ridge_unit(column));
    if (size <= kOrdinaryScale && (held == 0 || held * kOrdinaryScale * kOrdinaryScale >= 1)) continue;
    if (units.empty()) units = Buffer<double>(problem.features(), 1);
    units[column] = 1 / held;
  }
  return units;
}

}  // namespace

Adam::Adam(const SolverContext& context)
    : Solver(context),
      options_(context.options),
      rows_by_rank_(objective_.cluster().counts(backend_.rows().matrix.rows)),
      rows_(objective_.problem().data().total_rows),
      batch_size_(std::min(rows_, static_cast<std::size_t>(options_.adam.batch_size))),
      batches_(divide_up(rows_, batch_size_)),
      decay_(backend_.adopt(decay_per_row(objective_.problem(), objective_.penalty().l2))),
      scale_(backend_.adopt(step_units(objective_.problem(), objective_.penalty().l2))),
      moments_(backend_.adopt(Buffer<double>::zeros(2 * point_.weights.size(), backend_.rows().matrix.spill))),
      engine_(backend_.adam({options_.adam.beta1, options_.adam.beta2, options_.adam.epsilon, options_.intercept,
                             batch_size_, options_.adam.backward, decay_, scale_, point_.weights, moments_,
                             &objective_.cluster()})),
      order_(Buffer<std::uint64_t>::in(backend_.rows().matrix.spill, backend_.rows().matrix.rows)) {}

std::vector<std::size_t> Adam::order_rows(const RowGroups& groups, std::mt19937_64& random) {
  std::vector<std::size_t> starts;
  order_.clear();
  for (std::size_t group = 0; group < groups.size(); ++group) {
    starts.push_back(order_.size());
    for (const auto& [begin, end] : groups[group]) {
      for (std::size_t row = begin; row < end; ++row) order_.push_back(row);
    }
    if (options_.adam.shuffle) shuffle(std::span(order_).subspan(starts.back()), random);
  }
  return starts;
}

std::size_t Adam::batch_start(std::size_t batch, std::size_t rows) const {
  if (rows_by_rank_.size() == 1) return std::min(batch * batch_size_, rows);
  return static_cast<std::size_t>(static_cast<__uint128_t>(batch) * rows / batches_);
}

AdamStep Adam::plan_step(std::size_t batch) const {
  std::size_t total = 0;
  for (const std::uint64_t rows : rows_by_rank_) total += batch_start(batch + 1, rows) - batch_start(batch, rows);
  const std::size_t first = batch_start(batch, order_.size());
  return {first, batch_start(batch + 1, order_.size()) - first,
          static_cast<double>(rows_) / static_cast<double>(std::max<std::size_t>(total, 1)),
          step_size(epoch_ * static_cast<std::int64_t>(batches_) + static_cast<std::int64_t>(batch) + 1)};
}

double Adam::step_size(std::int64_t step) const {
  const auto t = static_cast<double>(step);
  const double steps = static_cast<double>(options_.adam.epochs) * static_cast<double>(batches_);
  const double share = options_.adam.decays_linearly ? 1 - (t - 1) / steps : 1;
  return share * options_.adam.learning_rate * std::sqrt(1 - std::pow(options_.adam.beta2, t)) /
         (1 - std::pow(options_.adam.beta1, t));
}

Progress Adam::step(double /*target*/) {
  auto random = random_stream(options_.seed, static_cast<std::uint64_t>(epoch_) + (objective_.cluster().rank() << 40));
  const RowGroups groups(backend_.rows().matrix.as_rows(), 1, options_.adam.shuffle ? &random : nullptr);
  const std::vector<std::size_t> group_starts = order_rows(groups, random);
  engine_->begin_epoch(order_);
  const std::uint64_t work =
      (objective_.problem().data().total_nonzeros + kEntriesPerRow * rows_) * objective_.problem().outputs();
  const std::size_t calls = std::max<std::size_t>(
      1 + work / kWorkPerCall, backend_.rows().matrix.paged == 0 ? 1 : kCallsPerGroup * groups.size());
  const std::size_t steps_at_once = std::min(divide_up(batches_, calls), std::size_t{kMostStepsPerCall});
  std::vector<AdamStep> steps;
  std::size_t batch = 0;
  std::size_t group = 0;
  do {
    while (group < groups.size() && group_starts[group] <= batch_start(batch, order_.size())) groups.enter(group++);
    for (steps.clear(); steps.size() < steps_at_once && batch < batches_; ++batch) steps.push_back(plan_step(batch));
    engine_->run(steps);
  } while (batch < batches_ && !objective_.should_stop());
  if (batch == batches_) ++epoch_;
  objective_.count_passes(1);
  objective_.evaluate_weights(point_);
  return {point_.value(), std::nullopt};
}

std::unique_ptr<Solver> make_adam(const SolverContext& context) { return std::make_unique<Adam>(context); }

}  // namespace sparsefit
