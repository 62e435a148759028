#include "additive/learning/pair_screen.hpp"

#include <numeric>

#include "runtime/parallel.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {
namespace {

/// An axis is tested with its first so many functions.
constexpr std::size_t kProbedWaves = 4;
/// All axes together get so many functions, or one each up to the second number.
constexpr std::size_t kProbedFunctions = 400;
constexpr std::size_t kMostProbedFunctions = 2000;
/// The rows that are tested, times the square of the functions, are at most this.
constexpr double kMostScreenWork = 2e10;
constexpr double kMostScreenedRows = 50000;
/// A function that is this much smaller once it is orthogonal to those before it adds nothing to them.
constexpr double kLeastNewShare = 1e-3;
/// The least log of a likelihood ratio that counts.
constexpr double kLeastEvidence = 0.5;
/// The odds against a pair are e times the number of pairs, over (1 + those found) to this power.
constexpr double kFoundPairWeight = 2.5;
/// Evidence is discounted by (1 − likeness to a chosen pair) to this power.
constexpr double kLikenessPower = 3;

/// Gram and Schmidt's process on the first few functions.
Basis orthogonal_functions(const PlacedAxis& placed, std::size_t most) {
  const std::vector<double>& shares = placed.axis.shares;
  const auto product = [&](const std::vector<double>& a, const std::vector<double>& b) {
    double sum = 0;
    for (std::size_t at = 0; at < shares.size(); ++at) sum += shares[at] * a[at] * b[at];
    return sum;
  };
  std::vector<std::vector<double>> kept;
  for (std::size_t f = 0; f < placed.basis.functions && kept.size() < most; ++f) {
    std::vector<double> own(shares.size());
    for (std::size_t at = 0; at < shares.size(); ++at) own[at] = placed.basis.at(at)[f];
    const double before = product(own, own);
    for (const auto& earlier : kept)
      add_scaled(-product(own, earlier) / product(earlier, earlier), earlier.data(), own.size(), own.data());
    if (product(own, own) > kLeastNewShare * before) kept.push_back(std::move(own));
  }
  Basis basis{kept.size(), 0, std::vector<double>((shares.size() + 2) * kept.size())};
  for (std::size_t at = 0; at < shares.size(); ++at) {
    for (std::size_t f = 0; f < kept.size(); ++f) basis.at(at)[f] = kept[f][at];
  }
  return basis;
}

/// One product of two functions, for one class.
struct Score {
  double square;  ///< of its score in standard deviations
  double variance;
};

/// The largest log of the marginal likelihood's ratio over a ladder of priors, and the prior's variance there.
std::pair<double, double> best_evidence(std::span<const Score> scores) {
  constexpr double kRung = 3;
  const double largest = std::ranges::max(scores, {}, &Score::variance).variance;
  const double top = std::ranges::max(scores, {}, &Score::square).square;
  std::pair<double, double> best{0, 0};
  for (int rung = -1; std::pow(kRung, rung - 3) < top; ++rung) {
    const double signal = std::pow(kRung, rung);
    double evidence = 0;
    for (const auto [square, variance] : scores) {
      const double own = signal * variance / largest;
      evidence += (square * own / (1 + own) - std::log1p(own)) / 2;
    }
    best = std::max(best, {evidence, signal / largest});
  }
  return best;
}

}  // namespace

PairScreen::PairScreen(std::span<const std::shared_ptr<const PlacedAxis>> axes,
                       std::span<const double> importance_by_column, ConstSpan weights) {
  std::vector<std::size_t> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](std::size_t at) { return importance_by_column[axes[at]->axis.column]; });
  order.resize(std::min(order.size(), kMostProbedFunctions));
  std::vector<std::size_t> counts(axes.size());
  for (std::size_t spent = 0; const std::size_t at : order) {
    const std::size_t wanted = axes[at]->axis.levels.empty() ? kProbedWaves : axes[at]->axis.size();
    spent += counts[at] = spent + wanted <= kProbedFunctions ? wanted : 1;
  }
  for (std::size_t at = 0; at < axes.size(); ++at) {
    Probe probe{axes[at], orthogonal_functions(*axes[at], counts[at]), size_};
    size_ += probe.functions.functions;
    if (probe.functions.functions > 0) probes_.push_back(std::move(probe));
  }
  for (const double weight : weights) sampled_.push_back(weight > 0 ? 1 : 0);
  sampled_ = draw_rows(sampled_, {},
                       smaller(kMostScreenedRows, kMostScreenWork / std::pow(static_cast<double>(size_ + 1), 2)));
  for (double& flag : sampled_) flag = flag > 0 ? 1 : 0;
}

SymmetricMatrix PairScreen::sum_products(ConstSpan weights, bool squared) const {
  return *gram_of_floats(size_, {weights, Precision::floats}, [&](std::size_t row, float* out, double root) {
    std::array<double, ShapeAxis::kMostPlaces> values;
    for (const auto& [axis, functions, first] : probes_) {
      axis->evaluate(functions, row, functions.functions, values.data());
      for (std::size_t f = 0; f < functions.functions; ++f)
        out[first + f] = static_cast<float>(root * values[f] * (squared ? values[f] : 1));
    }
  });
}

std::vector<PairScreen::Candidate> PairScreen::test_all(std::span<const SymmetricMatrix> scores,
                                                        std::span<const SymmetricMatrix> variances,
                                                        double noise) const {
  // The scores of K classes add up to 0.
  const double share = scores.size() == 1 ? 1 : 1 - 1 / static_cast<double>(scores.size());
  std::vector<std::vector<Candidate>> found(probes_.size());
  parallel_tasks(probes_.size(), 16 * size_ * size_, [&](std::size_t a) {
    std::vector<Score> own;
    for (std::size_t b = a + 1; b < probes_.size(); ++b) {
      own.clear();
      double bound = 0;
      for (std::size_t k = 0; k < scores.size(); ++k) {
        for (std::size_t i = probes_[a].first; i < probes_[a].first + probes_[a].functions.functions; ++i) {
          for (std::size_t j = probes_[b].first; j < probes_[b].first + probes_[b].functions.functions; ++j) {
            if (!(variances[k][i][j] > 0)) continue;
            own.push_back({scores[k][i][j] * scores[k][i][j] / variances[k][i][j], variances[k][i][j]});
            bound += larger(own.back().square - 1, 0) / 2;
          }
        }
      }
      if (share * bound < kLeastEvidence || given_.contains({a, b})) continue;
      const auto [evidence, prior] = best_evidence(own);
      if (share * evidence > kLeastEvidence) found[a].push_back({a, b, share * evidence, 1 / (prior * noise)});
    }
  });
  std::vector<Candidate> all;
  for (const auto& own : found) all.insert(all.end(), own.begin(), own.end());
  return all;
}

/// The log of the odds against a pair. Each one that has been found makes the next more likely.
double PairScreen::evidence_needed() const {
  const auto count = static_cast<double>(probes_.size());
  return std::log(count * (count - 1) / 2) - kFoundPairWeight * std::log(static_cast<double>(1 + given_.size())) + 1;
}

double PairScreen::likeness(std::size_t a, std::size_t b) {
  if (a == b) return 1;
  if (covariances_.size() == 0) covariances_ = sum_products(draw_rows(sampled_, {}, 2000), false);
  const auto& [low, high] = std::minmax(a, b);
  const std::size_t across = probes_[low].functions.functions;
  const std::size_t along = probes_[high].functions.functions;
  double shared = 0;
  double own = 0;
  double other = 0;
  for (std::size_t i = probes_[low].first; i < probes_[low].first + across; ++i) {
    own += covariances_[i][i] * covariances_[i][i];
    for (std::size_t j = probes_[high].first; j < probes_[high].first + along; ++j)
      shared += covariances_[i][j] * covariances_[i][j];
  }
  for (std::size_t j = probes_[high].first; j < probes_[high].first + along; ++j)
    other += covariances_[j][j] * covariances_[j][j];
  return smaller(shared / std::sqrt(own * other + kTiniest), 1);
}

std::vector<PairScreen::Choice> PairScreen::choose(const Problem& problem, ConstSpan derivative, ConstSpan curvature,
                                                   double noise, std::size_t most) {
  if (probes_.size() < 2) return {};
  const Sampling sampling(problem);
  const std::size_t outputs = problem.outputs();
  // In this unit the rows' scores are near 1, which floats can hold.
  const double unit = std::sqrt(noise * problem.targets().null_curvature / sampling.observations());
  std::vector<SymmetricMatrix> scores, variances;
  for (std::size_t k = 0; k < outputs; ++k) {
    Buffer<double> rising(sampled_.size()), falling(sampled_.size()), spread(sampled_.size());
    for (std::size_t row = 0; row < sampled_.size(); ++row) {
      const double slope = sampled_[row] * derivative[row * outputs + k] / unit;
      const double bend =
          outputs == 1 ? curvature[row] : class_variance(curvature[row * outputs + k], problem.rows().weights[row]);
      rising[row] = larger(slope, 0);
      falling[row] = larger(-slope, 0);
      // Half of the variance is the residual's own square, so that no one wild row is evidence.
      spread[row] = sampled_[row] > 0 ? (slope * slope / sampling.count(row) + noise / unit * bend / unit) / 2 : 0;
    }
    SymmetricMatrix& sum = scores.emplace_back(sum_products(rising, false));
    SymmetricMatrix below = sum_products(falling, false);
    add_scaled(-1, below.storage().data(), below.storage().size(), sum.storage().data());
    variances.push_back(sum_products(spread, true));
  }

  std::vector<Candidate> candidates = test_all(scores, variances, noise / unit / unit);
  std::vector<Choice> chosen;
  while (chosen.size() < most && !candidates.empty()) {
    const Candidate best = std::ranges::max(candidates, {}, &Candidate::evidence);
    if (best.evidence < evidence_needed()) break;
    given_.emplace(best.a, best.b);
    chosen.push_back({{probes_[best.a].axis, probes_[best.b].axis}, best.penalty});
    // What another pair shares with this one will be gone after the next fit.
    for (Candidate& other : candidates) {
      const double shared = larger(likeness(other.a, best.a) * likeness(other.b, best.b),
                                   likeness(other.a, best.b) * likeness(other.b, best.a));
      other.evidence *= std::pow(1 - shared, kLikenessPower);
    }
    std::erase_if(candidates, [](const Candidate& other) { return other.evidence < kLeastEvidence; });
  }
  return chosen;
}

}  // namespace sparsefit
