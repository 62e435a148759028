#include <ranges>

#include "runtime/parallel.hpp"
#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {
namespace {

/// Keeps the step finite for a class that no row is in doubt about.
constexpr double kLeastInterceptCurvature = 1e-20;
/// 1 − p is known only to a few roundings.
constexpr double kLeastComplement = 1e-15;
/// Single updates follow a common shift well enough if it has this share of their own curvatures.
constexpr double kFirmShare = 0.2;

/// The t that minimises slope · t + ½ bend · t² + l1 · Σ |value + t|, by the median formula (Li and Osher 2009).
double best_common_shift(CoordinateList group, double slope, double bend) {
  const auto size = static_cast<double>(group.size());
  std::vector<double> candidates;
  for (std::size_t below = 0; below <= group.size(); ++below) {
    candidates.push_back((group[0]->l1 * (size - 2 * static_cast<double>(below)) - slope) / bend);
    if (below < group.size()) candidates.push_back(-group[below]->value);
  }
  const auto middle = candidates.begin() + std::ssize(group);
  std::ranges::nth_element(candidates, middle);
  double shift = *middle;
  for (const Coordinate* at : group) {
    const double wanted = at->value + shift;
    if (at->trusted(wanted) != wanted) shift = at->trusted(wanted) - at->value;
  }
  return shift;
}

std::vector<std::size_t> classes_of(CoordinateList group) {
  std::vector<std::size_t> classes;
  std::ranges::transform(group, std::back_inserter(classes), &Coordinate::output);
  return classes;
}

/// The group ascends by class.
std::vector<std::size_t> classes_outside(CoordinateList group, std::size_t outputs) {
  std::vector<std::size_t> classes;
  std::ranges::set_difference(std::views::iota(std::size_t{0}, outputs), classes_of(group),
                              std::back_inserter(classes));
  return classes;
}

/// Softmax, with the full Hessian diag p − p pᵀ. The state is the weights' change of each class's margins, class by
/// class; then per row the mean change under p; then the intercepts' moves.
class SoftmaxModel final : public CurvatureModel {
 public:
  SoftmaxModel(const TrainingRows& rows, bool intercept)
      : rows_(rows),
        count_(rows.matrix.rows),
        probabilities_(rows.margin_count()),
        state_(rows.margin_count() + count_ + rows.outputs),
        intercepts_(intercept ? rows.outputs : 0) {}

  void reset(ConstSpan derivative, std::span<const double> totals, std::span<Coordinate> coordinates) override {
    parallel_elements(count_, [&](std::size_t row) {
      const double weight = rows_.weights[row];
      for (std::size_t k = 0; k < rows_.outputs; ++k) {
        const double own = static_cast<double>(k) == rows_.targets[row] ? 1 : 0;
        probabilities_[k * count_ + row] =
            weight > 0 ? larger(derivative[row * rows_.outputs + k] / weight + own, 0) : 0;
      }
    });
    std::ranges::fill(state_, 0);
    parallel_tasks(intercepts_.size(), rows_.margin_count(), [&](std::size_t k) {
      double curvature = 0;
      for (std::size_t row = 0; row < count_; ++row) curvature += spread(row, probabilities_[k * count_ + row]);
      intercepts_[k] = {totals[k], curvature};
    });
    for_coordinates(coordinates, [&](Coordinate& coordinate) {
      const auto [rows, values, size] = coordinate.column;
      const double* p = &probabilities_[coordinate.output * count_];
      double curvature = 0;
      for (std::size_t at = 0; at < size; ++at) curvature += spread(rows[at], p[rows[at]]) * values[at] * values[at];
      coordinate.curvature = curvature;
    });
    first_ = coordinates.data();
    is_firm_.assign(coordinates.size(), false);
    by_feature_.clear();
    for (Coordinate& coordinate : coordinates) by_feature_.push_back(&coordinate);
    std::ranges::sort(by_feature_, {}, &Coordinate::index);
  }

  [[nodiscard]] double slope(const Coordinate& coordinate) const override {
    return slope_of(coordinate.column, coordinate.output);
  }
  void move(const Coordinate& coordinate, double amount) override { add(coordinate.column, coordinate.output, amount); }

  double fit_intercepts() override {
    double gain = 0;
    double* mean = &state_[rows_.margin_count()];
    for (std::size_t k = 0; k < intercepts_.size(); ++k) {
      const double* p = &probabilities_[k * count_];
      const double slope = intercepts_[k].gradient + sum_in_lanes(count_, pull_on(k));
      const double change = -slope / larger(intercepts_[k].curvature, kLeastInterceptCurvature);
      for (std::size_t row = 0; row < count_; ++row) mean[row] += change * p[row];
      state_[first_intercept() + k] += change;
      gain += 0.5 * intercepts_[k].curvature * change * change;
    }
    return gain;
  }

  /// Softmax ignores a number added to all of a feature's weights, and hardly notices one added to the likely classes'.
  std::uint64_t follow_flat_directions() override {
    std::uint64_t entries = 0;
    std::vector<Coordinate*> group;
    for (auto next = by_feature_.begin(); next != by_feature_.end(); group.clear()) {
      const std::size_t feature = (*next)->index / rows_.outputs;
      for (; next != by_feature_.end() && (*next)->index / rows_.outputs == feature; ++next) {
        if ((*next)->value != 0) group.push_back(*next);
      }
      if (group.size() > 1 && !is_firm_[static_cast<std::size_t>(group[0] - first_)]) entries += shift_together(group);
    }
    return entries;
  }

  [[nodiscard]] std::vector<double> intercept_moves() const override {
    return {&state_[first_intercept()], state_.end()};
  }

  [[nodiscard]] double value() const override {
    double sum = 0;
    for (std::size_t k = 0; k < rows_.outputs; ++k) {
      sum +=
          0.5 * sum_in_lanes(count_, [pull = pull_on(k)](std::size_t row) { return pull(row) * pull.deviation(row); });
      if (!intercepts_.empty()) sum += intercepts_[k].gradient * state_[first_intercept() + k];
    }
    return sum;
  }
  std::span<double> state() override { return state_; }

 private:
  struct Intercept {
    double gradient = 0;
    double curvature = 0;
  };

  /// One class's entry of Hessian · change of margins, row by row.
  struct Pull {
    const double *weights, *p, *change, *mean;
    double intercept;

    [[nodiscard]] double deviation(std::size_t row) const { return change[row] + intercept - mean[row]; }
    double operator()(std::size_t row) const { return weights[row] * p[row] * deviation(row); }
  };

  /// Σ term(i), in four running sums so that no addition waits for the one before.
  template <class Summand>
  static double sum_in_lanes(std::size_t count, const Summand& term) {
    std::array<double, 4> sums{};
    std::size_t at = 0;
    for (; at + sums.size() <= count; at += sums.size()) {
      for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(at + lane);
    }
    for (; at < count; ++at) sums[0] += term(at);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  [[nodiscard]] std::size_t first_intercept() const { return rows_.margin_count() + count_; }
  [[nodiscard]] double spread(std::size_t row, double p) const {
    return rows_.weights[row] * p * larger(1 - p, kLeastComplement);
  }
  [[nodiscard]] Pull pull_on(std::size_t k) const {
    return {rows_.weights.data(), &probabilities_[k * count_], &state_[k * count_], &state_[rows_.margin_count()],
            state_[first_intercept() + k]};
  }

  [[nodiscard]] double slope_of(const ColumnStore::Column& column, std::size_t k) const {
    return sum_in_lanes(
        column.size, [column, pull = pull_on(k)](std::size_t at) { return column.values[at] * pull(column.rows[at]); });
  }

  void add(const ColumnStore::Column& column, std::size_t k, double amount) {
    const auto [rows, values, size] = column;
    const double* p = &probabilities_[k * count_];
    double* change = &state_[k * count_];
    double* mean = &state_[rows_.margin_count()];
    for (std::size_t at = 0; at < size; ++at) {
      const std::uint32_t row = rows[at];
      const double step = amount * values[at];
      const double share = step * p[row];
      change[row] += step;
      mean[row] += share;
    }
  }

  /// Adds the best common amount to these weights of one feature. To the loss, that is the same as taking it from
  /// the other classes, so it reads whichever are fewer. Returns the entries read.
  std::uint64_t shift_together(CoordinateList group) {
    const ColumnStore::Column& column = group[0]->column;
    const bool uses_others = 2 * group.size() > rows_.outputs;
    const std::vector<std::size_t> classes = uses_others ? classes_outside(group, rows_.outputs) : classes_of(group);
    const double sign = uses_others ? -1 : 1;
    double slope = 0;
    double bend = 0;
    double own_bends = 0;
    for (const Coordinate* at : group) {
      own_bends += at->stiffness();
      slope += at->own_slope();
      bend += at->l2;
    }
    masses_.assign(column.size, 0);
    for (const std::size_t k : classes) {
      slope += sign * slope_of(column, k);
      for (std::size_t at = 0; at < column.size; ++at) masses_[at] += probabilities_[k * count_ + column.rows[at]];
    }
    for (std::size_t at = 0; at < column.size; ++at)
      bend += spread(column.rows[at], masses_[at]) * column.values[at] * column.values[at];
    is_firm_[static_cast<std::size_t>(group[0] - first_)] = bend > kFirmShare * own_bends;
    const double shift = best_common_shift(group, slope, larger(bend, kLeastStiffness));
    for (const std::size_t k : classes) add(column, k, sign * shift);
    for (Coordinate* at : group) at->value += shift;
    return 2 * classes.size() * column.size;
  }

  const TrainingRows& rows_;
  std::size_t count_;
  Buffer<double> probabilities_, state_;
  std::vector<Intercept> intercepts_;
  std::vector<Coordinate*> by_feature_;
  const Coordinate* first_ = nullptr;
  std::vector<bool>
      is_firm_;  ///< per coordinate, whether the shift of the group that it leads was found not to be flat
  std::vector<double> masses_;  ///< per entry of a column, the probability of the classes that shift
};

}  // namespace

std::unique_ptr<CurvatureModel> make_softmax_model(const TrainingRows& rows, bool intercept) {
  return std::make_unique<SoftmaxModel>(rows, intercept);
}

}  // namespace sparsefit
