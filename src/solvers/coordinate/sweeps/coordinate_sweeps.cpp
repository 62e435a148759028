#include "solvers/coordinate/sweeps/coordinate_sweeps.hpp"

#include "solvers/coordinate/sweeps/block_step.hpp"
#include "solvers/coordinate/sweeps/focus.hpp"

namespace sparsefit {
namespace {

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

}  // namespace

void CoordinateSweeps::minimise(Sweeper& sweeper, CoordinateList all, const Goal& goal) {
  CurvatureModel& model = sweeper.model();
  double gain = sweeper.sweep(all);
  const std::uint64_t sweep_entries = sweeper.entries();
  const double enough = larger(goal.share * gain, goal.floor);
  const std::uint64_t block_budget = std::max(kBlockSweeps * sweep_entries, kFreeBlock);
  for (int round = 0; round < kMostRounds && gain > enough && !sweeper.should_stop(); ++round) {
    if (static_cast<double>(sweeper.entries()) > goal.most_entries) break;
    if (methods_.has_block_steps && round >= kFirstBlockRound && round % 2 == 1) {
      Focus block = choose_focus(all, block_budget);
      sweeper.count(block.cost);
      take_block_step(model, block.coordinates);
    }
    if (round == kSecondMomentumRound) momentum_.lengthen();
    if (methods_.has_momentum && (round == kFirstMomentumRound || round == kSecondMomentumRound))
      momentum_.run(sweeper, all, sweep_entries);
    if (sweeper.should_stop()) break;
    if (methods_.has_common_shifts && round >= 1) sweeper.count(model.follow_flat_directions());
    gain = sweeper.sweep(all);
  }
}

}  // namespace sparsefit
