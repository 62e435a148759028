#include "solvers/dual/dual_focus.hpp"

#include <vector>

#include "base/random.hpp"

namespace sparsefit {
namespace {

/// Some tens of milliseconds. Solving a row costs about as much as so many of its entries.
constexpr std::uint64_t kWorkBetweenChecks = 100'000'000;
constexpr std::uint64_t kEntriesPerSolve = 200;

/// The focus takes rows with so many times the mean gap, if together they hold the share below.
constexpr double kFocusMultiple = 2;
constexpr double kFocusShare = 0.7;
/// It ends after so many rounds, or once the other rows dominate the gap by far.
constexpr double kMostFocusRounds = 1000;
constexpr double kFocusRemainder = 0.02;

/// A row rests if it is held more firmly than so many times the typical pull on the rows that move.
constexpr double kRestingPulls = 3;
/// The moving rows get their own rounds once they are fewer than this share, for up to so many epochs' work.
constexpr double kMostMovingShare = 0.8;
constexpr double kMostMovingEpochs = 10;

/// Sweeps the rows once, and returns their gap; or 0 if the fit must end.
double sweep_rows(Objective& objective, cpu::DualState state, std::span<const std::uint64_t> rows) {
  state.bucket_rows = 1;
  state.negligible_gap = 0;
  const std::size_t chunk = rows_between_checks(state.rows);
  objective.count_passes(static_cast<double>(rows.size()) / static_cast<double>(state.rows.matrix.rows));
  double gap = 0;
  for (std::size_t first = 0; first < rows.size(); first += chunk) {
    if (objective.should_stop()) return 0;
    gap += cpu::dual_sweep(state, rows.subspan(first, std::min(chunk, rows.size() - first)));
  }
  return gap;
}

void drop_resting_rows(const cpu::DualState& state, std::vector<std::uint64_t>& rows) {
  double square = 0;
  double count = 0;
  for (const std::uint64_t row : rows) {
    const double pull = smaller(state.margins[row], 0);
    square += pull * pull;
    count += pull < 0 ? 1 : 0;
  }
  const double firm = kRestingPulls * std::sqrt(square / larger(count, 1));
  std::size_t kept = 0;
  for (const std::uint64_t row : rows) {
    rows[kept] = row;
    kept += state.margins[row] <= firm ? 1 : 0;
  }
  rows.resize(kept);
}

}  // namespace

std::size_t rows_between_checks(const TrainingRows& rows) {
  return 1 + kWorkBetweenChecks / ((rows.matrix.nonzeros() / rows.matrix.rows + kEntriesPerSolve) * rows.outputs);
}

void focus_on_large_gaps(Objective& objective, const cpu::DualState& state, double gap, std::mt19937_64 random) {
  const auto all = static_cast<double>(state.rows.matrix.rows);
  std::vector<std::uint64_t> rows;
  double held = 0;
  for (std::size_t row = 0; row < state.rows.matrix.rows; ++row) {
    if (state.gaps[row] <= kFocusMultiple * gap / all) continue;
    rows.push_back(row);
    held += state.gaps[row];
  }
  if (held < kFocusShare * gap || rows.empty()) return;
  for (auto rounds = static_cast<std::size_t>(smaller(all / static_cast<double>(rows.size()), kMostFocusRounds));
       rounds > 0; --rounds) {
    shuffle(std::span(rows), random);
    if (sweep_rows(objective, state, rows) < kFocusRemainder * held) break;
  }
}

void focus_on_moving_rows(Objective& objective, const cpu::DualState& state, DualWeights& weights, double gap,
                          double enough, std::mt19937_64 random) {
  std::vector<std::uint64_t> rows;
  for (std::size_t row = 0; row < state.rows.matrix.rows; ++row) {
    if (state.rows.weights[row] > 0) rows.push_back(row);
  }
  const auto all = static_cast<double>(rows.size());
  drop_resting_rows(state, rows);
  if (static_cast<double>(rows.size()) > kMostMovingShare * all) return;
  const double last_pass = objective.passes() + kMostMovingEpochs;
  for (double round = 0; round < kMostFocusRounds && objective.passes() < last_pass; ++round) {
    shuffle(std::span(rows), random);
    const double left = sweep_rows(objective, state, rows);
    weights.move_centres();
    if (left <= larger(kFocusRemainder * gap, enough)) break;
    drop_resting_rows(state, rows);
  }
}

}  // namespace sparsefit
