#include "solvers/curvature_model.hpp"

#include "core/parallel.hpp"

namespace sparsefit {
namespace {

template <class Visit>
void for_coordinates(std::span<Coordinate> coordinates, const Visit& visit) {
  std::size_t work = 0;
  for (const Coordinate& coordinate : coordinates) work += coordinate.column.size;
  const std::size_t tasks = std::min<std::size_t>(coordinates.size(), 16);
  parallel_tasks(tasks, work, [&](std::size_t task) {
    for (std::size_t at = task; at < coordinates.size(); at += tasks) visit(coordinates[at]);
  });
}

/// One output. The intercept is eliminated exactly, by centring each column under the rows' curvatures h, which
/// keeps columns sparse: the state is h · Xd per row, and then c = Σ mean · d.
class OneOutputModel final : public CurvatureModel {
 public:
  OneOutputModel(const TrainingRows& rows, bool intercept)
      : rows_(rows), intercept_(intercept), curvatures_(rows.matrix.rows), state_(rows.matrix.rows + 1) {}

  void reset(ConstSpan derivative, std::span<const double> totals, std::span<Coordinate> coordinates) override {
    total_curvature_ = 0;
    for (std::size_t row = 0; row < curvatures_.size(); ++row) {
      const double curvature = curvature_from_derivative(rows_.loss, derivative[row], rows_.weights[row]);
      total_curvature_ += curvatures_[row] = static_cast<float>(larger(curvature, 1e-36));
    }
    total_gradient_ = totals[0];
    is_uniform_ = std::ranges::count(curvatures_, curvatures_[0]) == std::ssize(curvatures_);
    std::ranges::fill(state_, 0);
    for_coordinates(coordinates, [&](Coordinate& coordinate) {
      const auto [rows, values, size] = coordinate.column;
      double first = 0;
      double second = 0;
      for (std::size_t at = 0; at < size; ++at) {
        const double weighted = double{curvatures_[rows[at]]} * values[at];
        first += weighted;
        second += weighted * values[at];
      }
      coordinate.mean = intercept_ ? first / total_curvature_ : 0;
      coordinate.curvature = larger(second - first * coordinate.mean, 1e-12 * second);
      coordinate.gradient -= coordinate.mean * total_gradient_;
    });
  }

  [[nodiscard]] double slope(const Coordinate& coordinate) const override {
    return cpu::column_dot(coordinate.column, state_.data()) - coordinate.mean * total_curvature_ * offset();
  }

  void move(const Coordinate& coordinate, double change) override {
    cpu::column_add(coordinate.column, is_uniform_ ? change * curvatures_[0] : change,
                    is_uniform_ ? nullptr : curvatures_.data(), state_.data());
    state_[curvatures_.size()] += change * coordinate.mean;
  }

  double fit_intercepts() override { return 0; }
  [[nodiscard]] std::vector<double> intercept_moves() const override {
    return {intercept_ ? -total_gradient_ / total_curvature_ - offset() : 0};
  }
  [[nodiscard]] double value() const override {
    double sum = 0;
    for (std::size_t row = 0; row < curvatures_.size(); ++row) sum += state_[row] * state_[row] / curvatures_[row];
    return 0.5 * (sum - total_curvature_ * offset() * offset());
  }
  std::span<double> state() override { return state_; }

 private:
  [[nodiscard]] double offset() const { return state_[curvatures_.size()]; }

  const TrainingRows& rows_;
  bool intercept_;
  bool is_uniform_ = false;
  Buffer<float> curvatures_;
  Buffer<double> state_;
  double total_curvature_ = 0;
  double total_gradient_ = 0;
};

/// Softmax, with the full Hessian diag p − p pᵀ. The state is the change of each class's margins, class by class,
/// then per row their mean under p, then the intercepts' moves.
class SoftmaxModel final : public CurvatureModel {
 public:
  SoftmaxModel(const TrainingRows& rows, bool intercept)
      : rows_(rows),
        count_(rows.matrix.rows),
        intercept_(intercept),
        probabilities_(rows.margin_count()),
        state_(rows.margin_count() + count_ + rows.outputs),
        every_row_(count_),
        ones_(count_, 1) {
    for (std::uint32_t row = 0; row < count_; ++row) every_row_[row] = row;
  }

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
    intercepts_.clear();
    for (std::size_t k = 0; intercept_ && k < rows_.outputs; ++k) {
      intercepts_.push_back({0, {every_row_.data(), ones_.data(), count_}, k, 0, 0, totals[k], 0, 0});
    }
    const auto measure = [&](Coordinate& coordinate) {
      const auto [rows, values, size] = coordinate.column;
      const double* p = &probabilities_[coordinate.output * count_];
      for (std::size_t at = 0; at < size; ++at) {
        const double spread = p[rows[at]] * larger(1 - p[rows[at]], 1e-15);
        coordinate.curvature += rows_.weights[rows[at]] * spread * values[at] * values[at];
      }
    };
    for_coordinates(coordinates, measure);
    for_coordinates(intercepts_, measure);
  }

  [[nodiscard]] double slope(const Coordinate& coordinate) const override {
    const auto [rows, values, size] = coordinate.column;
    const double* p = &probabilities_[coordinate.output * count_];
    const double* change = &state_[coordinate.output * count_];
    const double* mean = &state_[rows_.margin_count()];
    double sum = 0;
    for (std::size_t at = 0; at < size; ++at) {
      const std::uint32_t row = rows[at];
      sum += values[at] * rows_.weights[row] * p[row] * (change[row] - mean[row]);
    }
    return sum;
  }

  void move(const Coordinate& coordinate, double amount) override {
    const auto [rows, values, size] = coordinate.column;
    const double* p = &probabilities_[coordinate.output * count_];
    double* change = &state_[coordinate.output * count_];
    double* mean = &state_[rows_.margin_count()];
    for (std::size_t at = 0; at < size; ++at) {
      change[rows[at]] += amount * values[at];
      mean[rows[at]] += amount * values[at] * p[rows[at]];
    }
  }

  double fit_intercepts() override {
    double gain = 0;
    for (const Coordinate& intercept : intercepts_) {
      const double change = -(intercept.gradient + slope(intercept)) / larger(intercept.curvature, 1e-20);
      move(intercept, change);
      state_[first_intercept() + intercept.output] += change;
      gain += 0.5 * intercept.curvature * change * change;
    }
    return gain;
  }
  [[nodiscard]] std::vector<double> intercept_moves() const override {
    return {&state_[first_intercept()], state_.end()};
  }

  [[nodiscard]] double value() const override {
    double sum = 0;
    const double* mean = &state_[rows_.margin_count()];
    for (std::size_t first = 0; first < rows_.margin_count(); first += count_) {
      for (std::size_t row = 0; row < count_; ++row) {
        const double deviation = state_[first + row] - mean[row];
        sum += 0.5 * rows_.weights[row] * probabilities_[first + row] * deviation * deviation;
      }
    }
    for (const Coordinate& intercept : intercepts_)
      sum += intercept.gradient * state_[first_intercept() + intercept.output];
    return sum;
  }
  std::span<double> state() override { return state_; }
  [[nodiscard]] std::uint64_t sweep_overhead() const override { return state_.size(); }

 private:
  [[nodiscard]] std::size_t first_intercept() const { return rows_.margin_count() + count_; }

  const TrainingRows& rows_;
  std::size_t count_;
  bool intercept_;
  Buffer<double> probabilities_, state_;
  Buffer<std::uint32_t> every_row_;
  Buffer<float> ones_;
  std::vector<Coordinate> intercepts_;
};

}  // namespace

std::unique_ptr<CurvatureModel> make_curvature_model(const TrainingRows& rows, bool intercept) {
  if (rows.outputs == 1) return std::make_unique<OneOutputModel>(rows, intercept);
  return std::make_unique<SoftmaxModel>(rows, intercept);
}

}  // namespace sparsefit
