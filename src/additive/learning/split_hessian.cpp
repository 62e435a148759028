#include "additive/learning/split_hessian.hpp"

#include <numeric>

#include "additive/learning/covariance_writer.hpp"
#include "objective/problem/limits.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// So few columns are all in the core, which makes it exact.
constexpr std::size_t kWholeCore = 100;
constexpr std::size_t kLargestCore = 400;
/// Beyond those, a column needs so much curvature beside its penalty.
constexpr double kLeastSignal = 1;
/// The core is summed over so many rows per column, and at least over so many.
constexpr double kRowsPerCoreColumn = 12;
constexpr double kFewestCoreRows = 3000;
/// Covers the rounding of sums in single precision.
constexpr double kFloatRidge = 1e-6;
/// A column that the sample has missed gets this share of its true curvature.
constexpr double kLeastSampledShare = 0.3;

}  // namespace

void SplitHessian::sum_diagonal(ConstSpan row_curvatures) {
  const std::size_t size = problem_.rows().parameter_count();
  Buffer<double> sums(size);
  diagonal_.resize(size);
  backend_.backward(row_curvatures, sums);
  backend_.backward_squared(row_curvatures, diagonal_);
  centres_ = Buffer<double>::zeros(problem_.features() + 1);
  const ConstSpan totals = ConstSpan(sums).last(outputs_);
  const double total = linalg::sum(totals);
  for (std::size_t column = 0; column < problem_.features() && problem_.has_intercept(); ++column) {
    double centre = 0;
    for (std::size_t k = 0; k < outputs_; ++k) centre += sums[column * outputs_ + k] / larger(total, kTiniest);
    centres_[column] = centre;
    for (std::size_t k = 0, i = column * outputs_; k < outputs_; ++k, ++i)
      diagonal_[i] =
          problem_.square(column) == 0 ? 0 : larger(diagonal_[i] - centre * (2 * sums[i] - centre * totals[k]), 0);
  }
}

void SplitHessian::choose_core(ConstSpan penalties, std::span<const Part> parts) {
  const std::size_t first_computed = problem_.features() - block_.size();
  const auto curvature_of = [&](std::size_t column) {
    return std::accumulate(&diagonal_[column * outputs_], &diagonal_[column * outputs_] + outputs_, 0.0) /
           static_cast<double>(outputs_);
  };
  Buffer<std::uint8_t> is_candidate(problem_.features(), 1);
  for (const Part& part : parts) {
    if (part.columns.size() <= kLargestCorePart || part.columns[0] >= first_computed) continue;
    for (const std::uint32_t column : part.columns) is_candidate[column] = 0;
  }
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (std::uint32_t column = 0; column < problem_.features(); ++column) {
    if (is_candidate[column] == 0 || !(curvature_of(column) > kTinyValue)) continue;
    // Ramps are too alike for their limits to be found one by one.
    const bool is_limited = column >= first_computed && problem_.rules().limits(column * outputs_).is_limited();
    ranked.emplace_back(is_limited ? 0 : penalties[column] / curvature_of(column), column);
  }
  std::ranges::sort(ranked);
  const auto strong = std::ranges::count_if(ranked, [](const auto& entry) { return entry.first * kLeastSignal < 1; });
  if (ranked.size() > kWholeCore) ranked.resize(std::min<std::size_t>(strong, kLargestCore));

  is_in_core_ = Buffer<std::uint8_t>::zeros(problem_.features() + 1);
  for (const auto& entry : ranked) is_in_core_[entry.second] = 1;
  is_in_core_[problem_.features()] = problem_.has_intercept() ? 1 : 0;
  core_.clear();
  const auto take = [&](std::size_t begin, std::size_t end) {
    for (auto column = static_cast<std::uint32_t>(begin); column < end; ++column) {
      if (is_in_core(column))
        core_.push_back({column, 1 / std::sqrt(larger(curvature_of(column), kTinyValue)), centres_[column]});
    }
  };
  take(0, first_computed);
  take(problem_.features(), problem_.features() + 1);
  stored_ = core_.size();
  take(first_computed, problem_.features());
}

SymmetricMatrix SplitHessian::sum_core(ConstSpan row_curvatures) const {
  if (core_.empty()) return SymmetricMatrix();
  std::vector<GramColumn> computed(core_.begin() + static_cast<std::ptrdiff_t>(stored_), core_.end());
  for (GramColumn& column : computed) column.index -= static_cast<std::uint32_t>(problem_.features() - block_.size());
  const RowWriter write_stored(problem_.rows().matrix, std::span(core_).first(stored_));
  const ShapeRowWriter write_computed(block_, computed);
  const double wanted = larger(kRowsPerCoreColumn * static_cast<double>(core_.size()), kFewestCoreRows);
  const Buffer<double> drawn =
      wanted < static_cast<double>(row_curvatures.size()) ? draw_rows(row_curvatures, {}, wanted) : Buffer<double>();
  return *gram_of_floats(core_.size(), {drawn.empty() ? row_curvatures : drawn, Precision::floats},
                         [&](std::size_t row, float* out, double root) {
                           write_stored(row, out, root);
                           write_computed(row, out + stored_, root);
                         });
}

void SplitHessian::renew(ConstSpan curvature, ConstSpan penalties, std::span<const Part> parts) {
  // With K classes, a class's own block has (K − 1) / K of the curvature along the directions that count.
  const double factor = outputs_ == 1 ? 1 : static_cast<double>(outputs_) / static_cast<double>(outputs_ - 1);
  Buffer<double> all(curvature.size());
  backend_.run(CurvatureDiagonal{backend_.row_facts(), curvature.data(), all.data()});
  for (double& entry : all) entry *= factor;
  sum_diagonal(all);
  choose_core(penalties, parts);
  sums_.resize(outputs_);
  parallel_tasks(outputs_, kSmallestParallelWork, [&](std::size_t k) {
    Buffer<double> own(all.size() / outputs_);
    for (std::size_t row = 0; row < own.size(); ++row) own[row] = all[row * outputs_ + k];
    sums_[k] = sum_core(own);
    for (std::size_t at = 0; at < core_.size(); ++at) {
      const double exact = diagonal_[core_[at].index * outputs_ + k] * core_[at].scale * core_[at].scale;
      if (at < stored_) sums_[k][at][at] = larger(sums_[k][at][at], kLeastSampledShare * exact);
    }
  });
}

void SplitHessian::write_core(std::size_t output, ConstSpan penalties, SymmetricMatrix& matrix) const {
  sums_[output].copy_to(matrix);
  for (std::size_t at = 0; at < core_.size(); ++at)
    matrix[at][at] += kFloatRidge * matrix[at][at] + penalties[core_[at].index] * core_[at].scale * core_[at].scale;
}

void SplitHessian::factor(ConstSpan penalties, std::span<const std::uint8_t> held) {
  penalties_ = penalties;
  held_ = held;
  factors_.resize(outputs_);
  parallel_tasks(outputs_, core_.size() * core_.size() * core_.size() / 8, [&](std::size_t k) {
    factors_[k].factor(core_.size(), kRoundingRidge, [&](SymmetricMatrix& matrix) {
      write_core(k, penalties, matrix);
      for (std::size_t at = 0; at < core_.size(); ++at) {
        if (!is_held(core_[at].index * outputs_ + k)) continue;
        for (std::size_t other = 0; other < core_.size(); ++other)
          matrix[at][other] = matrix[other][at] = at == other ? 1 : 0;
      }
    });
  });
}

void SplitHessian::shift_intercepts(Span step) const {
  const Span intercepts = step.last(outputs_);
  for (std::size_t k = 0; k < outputs_; ++k) {
    double shift = 0;
    for (std::size_t column = 0; column < problem_.features(); ++column)
      shift += centres_[column] * step[column * outputs_ + k];
    intercepts[k] = problem_.has_intercept() ? intercepts[k] - shift : 0;
  }
}

void SplitHessian::solve(ConstSpan pull, Span step) {
  std::vector<double> dense(core_.size());
  for (std::size_t k = 0; k < outputs_; ++k) {
    const double total = pull[pull.size() - outputs_ + k];
    for (std::size_t column = 0, i = k; i < pull.size(); ++column, i += outputs_)
      step[i] = diagonal_[i] == 0 || is_held(i)
                    ? 0
                    : (pull[i] - centres_[column] * total) / (diagonal_[i] + penalties_[column]);
    for (std::size_t at = 0; at < core_.size(); ++at) {
      const std::size_t i = core_[at].index * outputs_ + k;
      dense[at] = is_held(i) ? 0 : core_[at].scale * (pull[i] - core_[at].centre * total);
    }
    factors_[k].solve(dense.data());
    for (std::size_t at = 0; at < core_.size(); ++at)
      step[core_[at].index * outputs_ + k] = core_[at].scale * dense[at];
  }
  // Softmax ignores a number that is added to all classes, so without limits the best weights have none.
  for (std::size_t first = 0; first < step.size() && outputs_ > 1 && held_.empty(); first += outputs_) {
    const Span own = step.subspan(first, outputs_);
    const double mean = std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(outputs_);
    for (double& part : own) part -= first + outputs_ < step.size() ? mean : 0;
  }
  shift_intercepts(step);
}

void SplitHessian::solve_within_limits(ConstSpan penalties, ConstSpan weights, ConstSpan gradient, Span step) const {
  constexpr double kSolvedShare = 1e-4;
  const auto room_of = [&](std::size_t i) {
    const Interval limits = i < problem_.features() * outputs_ ? problem_.rules().limits(i) : Interval();
    return Interval{limits.lower - weights[i], limits.upper - weights[i]};
  };
  for (std::size_t i = 0; i < step.size(); ++i)
    step[i] =
        diagonal_[i] == 0 ? 0 : room_of(i).clamp(-centred(gradient, i) / (diagonal_[i] + penalties[i / outputs_]));
  for (std::size_t k = 0; k < outputs_; ++k) {
    DenseLasso box{SymmetricMatrix(core_.size())};
    write_core(k, penalties, box.hessian);
    box.hessian.mirror();
    for (const GramColumn& column : core_) {
      const Interval room = room_of(column.index * outputs_ + k);
      box.add(column.scale * centred(gradient, column.index * outputs_ + k), 0, 0,
              {room.lower / column.scale, room.upper / column.scale});
    }
    const std::vector<double> moves = solve_dense_lasso(box, kSolvedShare, [] { return false; });
    for (std::size_t at = 0; at < core_.size(); ++at) {
      const std::size_t i = core_[at].index * outputs_ + k;
      const Interval& room = box.limits[at];
      step[i] = moves[at] <= room.lower ? room_of(i).lower
                                        : (moves[at] >= room.upper ? room_of(i).upper : core_[at].scale * moves[at]);
    }
  }
  shift_intercepts(step);
}

std::shared_ptr<const Covariance> SplitHessian::covariance(double noise) {
  if (outputs_ > 1 || factors_.empty()) return nullptr;
  SymmetricMatrix root = factors_[0].inverse_root();
  for (std::size_t at = 0; at < core_.size(); ++at) root[at][at] *= is_held(core_[at].index) ? 0 : 1;
  CovarianceWriter writer(problem_, noise);
  writer.covariance.is_approximate = true;
  writer.set_core(core_, root);
  for (std::size_t column = 0; column < problem_.features(); ++column) {
    if (!is_in_core(column) && !is_held(column) && diagonal_[column] > 0)
      writer.add_other(column, 1 / diagonal(column));
  }
  return writer.finish([&](std::size_t column) { return penalties_[column]; });
}

Buffer<double> SplitHessian::freedom() {
  const double share = outputs_ == 1 ? 1 : 1 - 1 / static_cast<double>(outputs_);
  auto used = Buffer<double>::zeros(problem_.features() + 1);
  for (std::size_t k = 0; k < outputs_; ++k) {
    for (std::size_t column = 0, i = k; column < problem_.features(); ++column, i += outputs_) {
      if (!is_in_core(column) && !is_held(i) && diagonal_[i] > 0) used[column] += share * diagonal_[i] / diagonal(i);
    }
    const SymmetricMatrix root = factors_[k].inverse_root();
    for (std::size_t at = 0; at < core_.size(); ++at) {
      const auto [column, scale, centre, fill] = core_[at];
      const double own = kFloatRidge * sums_[k][at][at] + penalties_[column] * scale * scale;
      if (!is_held(column * outputs_ + k))
        used[column] += share * larger(1 - own * dot(root[at] + at, root[at] + at, core_.size() - at), 0);
    }
  }
  return used;
}

}  // namespace sparsefit
