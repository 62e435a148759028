#include "solvers/coordinate/momentum_sweeps.hpp"

namespace sparsefit {
namespace {

/// A check costs about one sweep.
constexpr std::size_t kSweepsPerCheck = 10;
/// More sweeps than this per weight, or in all, would only follow an endless drift, and put off the iteration limit.
constexpr std::size_t kMostSweepsPerWeight = 4;
constexpr std::size_t kMostSweeps = 20'000;

/// The weights x trail a leader z, which takes steps 1 / θ times as long as plain ones at the slopes of x.
class Leader {
 public:
  Leader(CurvatureModel& model, CoordinateList chosen) : model_(model), chosen_(chosen) { place_.take(model, chosen); }

  void sweep() {
    const double share = 2 / (2 + sweeps_++);  // θ
    const std::span<double> state = model_.state();
    // x goes the share θ of the way to z, and then makes θ times each of its moves.
    for (std::size_t i = 0; i < state.size(); ++i) state[i] += share * (place_.state[i] - state[i]);
    before_.clear();
    before_.append(state);
    model_.fit_intercepts();
    for (std::size_t at = 0; at < chosen_.size(); ++at) {
      Coordinate& coordinate = *chosen_[at];
      double& leading = place_.values[at];
      coordinate.value += share * (leading - coordinate.value);
      const double next =
          coordinate.minimiser(leading, model_.smooth_slope(coordinate), share * coordinate.stiffness());
      const double change = share * (next - std::exchange(leading, next));
      if (change == 0) continue;
      model_.move(coordinate, change);
      coordinate.value += change;
    }
    for (std::size_t i = 0; i < state.size(); ++i) place_.state[i] += (state[i] - before_[i]) / share;
  }

 private:
  CurvatureModel& model_;
  CoordinateList chosen_;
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
