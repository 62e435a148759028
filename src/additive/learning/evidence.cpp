#include "additive/learning/evidence.hpp"

namespace sparsefit {
namespace {

/// The log of a penalty is drawn to the mean of its kind with the force of so many degrees of freedom per unit. So a
/// weak part is shrunk as its peers are, and one with many degrees of freedom hardly feels it.
constexpr double kPooling = 0.8;
constexpr int kPoolingRounds = 20;
constexpr double kLongestLogStep = 8;
constexpr double kSettledLogStep = 1e-4;
/// A penalty stays within this factor of the first.
constexpr double kWidestPenaltyRatio = 1e14;

/// A part's balance is size · eˣ + kPooling · (x − mean) = freedom, where x is the log of its penalty.
struct Balance {
  Part* part;
  double size, x;
};

/// Solves one balance for this mean, and returns size · eˣ.
double solve_balance(Balance& own, double mean) {
  for (double step = INFINITY; std::fabs(step) > kSettledLogStep;) {
    const double grown = own.size * std::exp(own.x);
    // The function is convex, so only a step from below can overshoot.
    step = smaller((own.part->edf - grown - kPooling * (own.x - mean)) / (grown + kPooling), 1);
    own.x += step;
  }
  return own.size * std::exp(own.x);
}

/// The mean is that of the solutions when Σ size · eˣ = Σ freedom, which Newton's method finds in the logarithm.
void solve_balances(std::span<Balance> balances) {
  double mean = 0;
  double freedom = kTiniest;
  for (const Balance& own : balances) {
    mean += own.x / static_cast<double>(balances.size());
    freedom += own.part->edf;
  }
  Interval bracket{mean - kLongestLogStep, mean + kLongestLogStep};
  for (int round = 0; round < kPoolingRounds; ++round) {
    double total = kTiniest;
    double slope = kTiniest;
    for (Balance& own : balances) {
      const double grown = solve_balance(own, mean);
      total += grown;
      slope += grown * kPooling / (grown + kPooling);
    }
    (total < freedom ? bracket.lower : bracket.upper) = mean;
    const double next = mean + std::log(freedom / total) * total / slope;
    if (std::fabs(next - mean) < kSettledLogStep) break;
    mean = bracket.is_end(next) ? (bracket.lower + bracket.upper) / 2 : next;
  }
}

}  // namespace

double starting_penalty(const Problem& problem, std::span<const Part> parts, double observations) {
  double squares = 0;
  for (const Part& part : parts) {
    for (const std::uint32_t column : part.columns)
      squares += problem.square(column) / std::pow(problem.ridge_unit(column), 2);
  }
  return problem.targets().null_curvature * (squares > 0 ? squares : 1) / observations;
}

double update_penalties(const Problem& problem, ConstSpan weights, double noise, double start, std::span<Part> parts) {
  const std::size_t outputs = problem.outputs();
  std::array<std::vector<Balance>, kPartKinds> kinds;
  for (Part& part : parts) {
    double size = 0;
    for (const std::size_t column : part.columns)
      size += std::pow(problem.ridge_unit(column), 2) *
              dot(&weights[column * outputs], &weights[column * outputs], outputs);
    kinds[static_cast<std::size_t>(part.kind)].push_back({&part, size / noise, std::log(part.penalty)});
  }
  double gain = 0;
  for (std::vector<Balance>& kind : kinds) {
    solve_balances(kind);
    for (const auto& [part, size, x] : kind) {
      const double penalty = std::clamp(std::exp(x), start / kWidestPenaltyRatio, start * kWidestPenaltyRatio);
      gain += larger(part->edf, size * part->penalty) * std::pow(std::log(penalty / part->penalty), 2) / 4;
      part->penalty = penalty;
    }
  }
  return gain;
}

}  // namespace sparsefit
