#include <ranges>

#include "runtime/parallel.hpp"
#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {
namespace {

/// Keeps the step finite for a class that no row is in doubt about.
constexpr double kLeastInterceptCurvature = 1e-20;
/// 1 − p is known only to a few roundings.
constexpr double kLeastComplement = 1e-15;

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
  }

  [[nodiscard]] double slope(const Coordinate& coordinate) const override {
    return sum_in_lanes(coordinate.column.size,
                        [column = coordinate.column, pull = pull_on(coordinate.output)](std::size_t at) {
                          return column.values[at] * pull(column.rows[at]);
                        });
  }

  void move(const Coordinate& coordinate, double amount) override {
    const auto [rows, values, size] = coordinate.column;
    const double* p = &probabilities_[coordinate.output * count_];
    double* change = &state_[coordinate.output * count_];
    double* mean = &state_[rows_.margin_count()];
    for (std::size_t at = 0; at < size; ++at) {
      const std::uint32_t row = rows[at];
      const double step = amount * values[at];
      const double share = step * p[row];
      change[row] += step;
      mean[row] += share;
    }
  }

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

  const TrainingRows& rows_;
  std::size_t count_;
  Buffer<double> probabilities_, state_;
  std::vector<Intercept> intercepts_;
};

}  // namespace

std::unique_ptr<CurvatureModel> make_softmax_model(const TrainingRows& rows, bool intercept) {
  return std::make_unique<SoftmaxModel>(rows, intercept);
}

}  // namespace sparsefit
