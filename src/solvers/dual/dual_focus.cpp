#include "solvers/dual/dual_focus.hpp"

#include <numeric>
#include <vector>

#include "base/random.hpp"
#include "solvers/dual/packed_rows.hpp"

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

/// The moving rows get their own rounds once they are fewer than this share, for up to so many epochs' work.
constexpr double kMostMovingShare = 0.5;
constexpr double kMostMovingEpochs = 10;
/// Their copy is in random order already, so its buckets can be long.
constexpr std::size_t kPackedBucket = 16;
/// The rounds crawl along nearly dependent rows. Steps this much too long save about a third of them.
constexpr double kOverstep = 1.5;

/// Sweeps the buckets once, and returns their gap; or 0 if the fit must end.
double sweep_buckets(Objective& objective, DualState state, std::span<const std::uint64_t> buckets,
                     std::size_t bucket_rows) {
  state.bucket_rows = bucket_rows;
  state.negligible_gap = 0;
  const std::size_t chunk = divide_up(rows_between_checks(state.rows), bucket_rows);
  objective.count_passes(static_cast<double>(buckets.size() * bucket_rows) /
                         static_cast<double>(objective.rows().rows));
  double gap = 0;
  for (std::size_t first = 0; first < buckets.size(); first += chunk) {
    if (objective.should_stop()) return 0;
    gap += dual_sweep(state, buckets.subspan(first, std::min(chunk, buckets.size() - first)));
  }
  return gap;
}

/// Those that no end of their box held at their last visit.
std::vector<std::uint64_t> moving_rows(const DualState& state) {
  std::vector<std::uint64_t> rows(state.rows.matrix.rows);
  std::size_t kept = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[kept] = row;
    kept += (state.rows.weights[row] > 0 ? 1 : 0) * (state.margins[row] <= 0 ? 1 : 0);
  }
  rows.resize(kept);
  return rows;
}

}  // namespace

std::size_t rows_between_checks(const TrainingRows& rows) {
  return 1 + kWorkBetweenChecks / ((rows.matrix.nonzeros() / (rows.matrix.rows + 1) + kEntriesPerSolve) * rows.outputs);
}

void focus_on_large_gaps(Objective& objective, const DualState& state, double gap, std::mt19937_64 random) {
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
    if (sweep_buckets(objective, state, rows, 1) < kFocusRemainder * held) break;
  }
}

void focus_on_moving_rows(Objective& objective, const DualState& state, DualWeights& weights, double gap, double enough,
                          std::mt19937_64 random) {
  std::vector<std::uint64_t> rows = moving_rows(state);
  const double share = static_cast<double>(rows.size()) / static_cast<double>(state.rows.matrix.rows);
  if (rows.empty() || share > kMostMovingShare ||
      share * static_cast<double>(state.rows.matrix.bytes()) > objective.problem().spare_bytes())
    return;
  shuffle(std::span(rows), random);
  PackedRows packed(state, rows);
  DualState own = packed.state();
  own.overstep = kOverstep;
  const std::size_t bucket_rows = std::min(kPackedBucket, divide_up(rows.size(), kPackedBucket * kPackedBucket));
  std::vector<std::uint64_t> buckets(divide_up(rows.size(), bucket_rows));
  std::iota(buckets.begin(), buckets.end(), 0);
  const double last_pass = objective.passes() + kMostMovingEpochs;
  for (int round = 0; round < kMostFocusRounds && objective.passes() < last_pass; ++round) {
    shuffle(std::span(buckets), random);
    const double left = sweep_buckets(objective, own, buckets, bucket_rows);
    weights.move_centres();
    if (left <= larger(kFocusRemainder * gap, enough)) break;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (own.margins[at] > 0) packed.rest(at);
    }
  }
  packed.write_back();
}

}  // namespace sparsefit
