#include "solvers/coordinate/sweeps/momentum_sweeps.hpp"

#include <numeric>

#include "base/random.hpp"

namespace sparsefit {
namespace {

/// A check costs about one sweep.
constexpr std::size_t kSweepsPerCheck = 10;
/// More sweeps than this per weight, or in all, would only follow an endless drift, and put off the iteration limit.
constexpr std::size_t kMostSweepsPerWeight = 4;
constexpr std::size_t kMostSweeps = 20'000;

/// Neighbours are visited together, which reads memory in runs, as long as so many runs are left to shuffle.
constexpr std::size_t kLongestRun = 64;
constexpr std::size_t kFewestRuns = 1024;

/// The weights x trail a leader z, which takes steps 1 / θ times as long as plain ones at the slopes of x.
class Leader {
 public:
  Leader(CurvatureModel& model, CoordinateList chosen)
      : model_(model),
        chosen_(chosen),
        run_(std::min(1 + chosen.size() / kFewestRuns, kLongestRun)),
        runs_(divide_up(chosen.size(), run_)) {
    place_.take(model, chosen);
    std::iota(runs_.begin(), runs_.end(), 0);
  }

  void sweep() {
    const double share = 2 / (2 + sweeps_++);  // θ
    const std::span<double> state = model_.state();
    // x goes the share θ of the way to z, and then makes θ times each of its moves.
    for (std::size_t i = 0; i < state.size(); ++i) state[i] += share * (place_.state[i] - state[i]);
    before_.clear();
    before_.append(state);
    model_.fit_intercepts();
    shuffle(std::span(runs_), random_);
    for (const std::size_t run : runs_) {
      for (std::size_t at = run * run_; at < std::min(chosen_.size(), (run + 1) * run_); ++at) update(at, share);
    }
    for (std::size_t i = 0; i < state.size(); ++i) place_.state[i] += (state[i] - before_[i]) / share;
  }

 private:
  void update(std::size_t at, double share) {
    prefetch_after(chosen_, at);
    Coordinate& coordinate = *chosen_[at];
    double& leading = place_.values[at];
    coordinate.value += share * (leading - coordinate.value);
    const double next = coordinate.minimiser(leading, model_.smooth_slope(coordinate), share * coordinate.stiffness());
    const double change = share * (next - std::exchange(leading, next));
    if (change == 0) return;
    model_.move(coordinate, change);
    coordinate.value += change;
  }

  CurvatureModel& model_;
  CoordinateList chosen_;
  std::size_t run_;
  std::vector<std::size_t> runs_;
  std::mt19937_64 random_ = random_stream(0, 0);
  ModelPlace place_;
  Buffer<double> before_;
  double sweeps_ = 0;
};

}  // namespace

void MomentumSweeps::run(Sweeper& sweeper, CoordinateList all, std::uint64_t sweep_entries) {
  CurvatureModel& model = sweeper.model();
  const std::size_t count = std::min({length_, kMostSweepsPerWeight * all.size(), kMostSweeps});
  Leader leader(model, all);
  ModelPlace best;
  double lowest = model.penalised_value(all);
  std::size_t made = 0;
  while (made < count && !sweeper.should_stop()) {
    best.take(model, all);
    for (std::size_t at = 0; at < kSweepsPerCheck && !sweeper.should_stop(); ++at, ++made) leader.sweep();
    const double value = model.penalised_value(all);
    if (!(value < lowest)) {
      best.restore(model, all);
      break;
    }
    lowest = value;
  }
  sweeper.count(made * sweep_entries);
  length_ = std::max(made, kShortest);
  sweeper.sweep(all);  // the trailing weights approach zero but never reach it
}

}  // namespace sparsefit
