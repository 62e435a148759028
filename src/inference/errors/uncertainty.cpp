#include "inference/errors/uncertainty.hpp"

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Adds cᵀ A c for each level's coupling c.
void add_coupled_parts(const Information& information, const SymmetricMatrix& matrix, Span sums) {
  constexpr std::size_t kLevelsPerTask = 64;
  const std::size_t levels = information.layout().levels();
  parallel_pieces(levels, kLevelsPerTask, levels * matrix.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t level = begin; level < end; ++level)
      sums[level] += bilinear(information.coupling(level), matrix, information.coupling(level));
  });
}

}  // namespace

Uncertainty::Uncertainty(const RestatedFit& fit, Information& information)
    : fit_(fit),
      information_(information),
      inverse_(information.inverse()),
      outer_inverse_(fit.size() - inverse_.size()) {
  for (std::size_t at = 0; at < outer_inverse_.size(); ++at) outer_inverse_[at] = information.reciprocal(at);
  add_coupled_parts(information, inverse_, outer_inverse_);
}

void Uncertainty::trust_model(double noise) {
  noise_ = noise;
  outer_variances_.clear();
  for (const double entry : outer_inverse_) outer_variances_.push_back(noise * entry);
}

void Uncertainty::trust_residuals(const Sandwich& sandwich, double noise) {
  trust_model(noise);
  sandwich_ = &sandwich;
  std::fill_n(outer_variances_.begin(), information_.layout().levels(), 0);
  core_ = sandwich.enclose(information_, inverse_, outer_variances_);
  add_coupled_parts(information_, core_, outer_variances_);
}

double Uncertainty::influence(std::size_t i, std::size_t j) const {
  if (!information_.moves(i) || !information_.moves(j)) return 0;
  const std::size_t width = fit_.width();
  const std::size_t place = information_.place_of(i);
  const double penalty = fit_.penalty(j / width);
  if (place >= inverse_.size()) return 1 - penalty * fit_.coupling(0, 0) * outer_inverse_[place - inverse_.size()];
  double entry = i == j ? 1 : 0;
  for (std::size_t k = 0, first = information_.place_of(j) - j % width; k < width; ++k)
    entry -= inverse_[place][first + k] * penalty * fit_.coupling(k, j % width);
  return entry;
}

double Uncertainty::total_edf() const {
  double sum = 0;
  for (std::size_t i = 0; i < fit_.size(); ++i) sum += edf(i);
  return sum;
}

double Uncertainty::variance(std::size_t i) const {
  const std::size_t place = information_.place_of(i);
  return place < inverse_.size() ? in_core(place, place) : outer_variances_[place - inverse_.size()];
}

Buffer<double> Uncertainty::times(Buffer<double> x) const {
  information_.solve(x);
  if (sandwich_ == nullptr) {
    for (double& entry : x) entry *= noise_;
    return x;
  }
  x = sandwich_->times_middle(x);
  information_.solve(x);
  return x;
}

double Uncertainty::variance_of(const SparseVector& sum) const {
  SparseVector placed;
  double outside = 0;
  for (const auto& [i, value] : sum) {
    const std::size_t place = information_.place_of(i);
    if (place < inverse_.size()) placed.push_back({static_cast<std::uint32_t>(place), value});
    if (place >= inverse_.size()) outside += value * value * variance(i);
  }
  return outside +
         (sandwich_ != nullptr ? bilinear(placed, core_, placed) : noise_ * bilinear(placed, inverse_, placed));
}

std::optional<Uncertainty::Test> Uncertainty::test(std::span<const std::uint32_t> columns, ConstSpan parameters) const {
  const std::size_t width = fit_.width();
  std::vector<std::size_t> core;
  std::vector<double> values, levels;
  double statistic = 0, mean = 0, squares = 0;
  for (std::size_t at = 0; at < columns.size() * width; ++at) {
    const std::size_t i = columns[at / width] * width + at % width;
    if (!information_.moves(i)) continue;
    mean += edf(i);
    const std::size_t place = information_.place_of(i);
    if (place < inverse_.size()) {
      core.push_back(i);
      values.push_back(parameters[i]);
      continue;
    }
    squares += edf(i) * edf(i);
    if (place - inverse_.size() < information_.layout().levels()) {
      levels.resize(information_.layout().levels());
      levels[place - inverse_.size()] = parameters[i];
    } else {
      statistic += parameters[i] * parameters[i] / variance(i);
    }
  }
  if (!levels.empty() && sandwich_ != nullptr) return std::nullopt;
  if (!levels.empty()) statistic += information_.levels_precision(levels) / noise_;
  for (const std::size_t i : core) {
    for (const std::size_t j : core) squares += influence(i, j) * influence(j, i);
  }
  if (!core.empty()) {
    const auto scale = [&](std::size_t at) { return 1 / std::sqrt(larger(variance(core[at]), kTiniest)); };
    CholeskyFactor factor;
    factor.factor(core.size(), kRoundingRidge, [&](SymmetricMatrix& matrix) {
      for (std::size_t a = 0; a < core.size(); ++a) {
        for (std::size_t b = a; b < core.size(); ++b)
          matrix[a][b] = in_core(information_.place_of(core[a]), information_.place_of(core[b])) * scale(a) * scale(b);
      }
    });
    for (std::size_t at = 0; at < core.size(); ++at) values[at] *= scale(at);
    std::vector<double> solved = values;
    factor.solve(solved.data());
    statistic += dot(values.data(), solved.data(), values.size());
  }
  if (!(mean > 0 && squares > 0)) return Test{0, 1};
  return Test{statistic / mean, larger(mean * mean / squares, 1)};
}

}  // namespace sparsefit
