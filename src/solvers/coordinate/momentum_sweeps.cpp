#include "solvers/coordinate/momentum_sweeps.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kSweepsPerCheck = 10;

/// The weights x trail a leader z, which takes steps 1 / θ times as long as plain ones at the slopes of x.
class Leader {
 public:
  Leader(CurvatureModel& model, std::span<Coordinate* const> chosen) : model_(model), chosen_(chosen) {
    place_.take(model, chosen);
  }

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
  std::span<Coordinate* const> chosen_;
  ModelPlace place_;
  Buffer<double> before_;
  double sweeps_ = 0;
};

}  // namespace

std::size_t sweep_with_momentum(CurvatureModel& model, std::span<Coordinate* const> chosen, std::size_t count,
                                const std::function<bool()>& should_stop) {
  Leader leader(model, chosen);
  ModelPlace best;
  double lowest = model.penalised_value(chosen);
  std::size_t made = 0;
  while (made < count && !should_stop()) {
    best.take(model, chosen);
    for (std::size_t at = 0; at < kSweepsPerCheck && !should_stop(); ++at, ++made) leader.sweep();
    const double value = model.penalised_value(chosen);
    if (!(value < lowest)) {
      best.restore(model, chosen);
      break;
    }
    lowest = value;
  }
  return made;
}

}  // namespace sparsefit
