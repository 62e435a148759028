#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {
namespace {

/// Near the smallest normal float. The state is divided by it.
constexpr double kLeastRowCurvature = 1e-36;
/// Centring a column leaves an error of about this share of its curvature.
constexpr double kCentringNoise = 1e-12;

/// One output. The intercept is eliminated exactly, by centring each column under the rows' curvatures h, which
/// keeps columns sparse: the state is h · Xd per row, and then c = Σ mean · d.
class OneOutputModel final : public CurvatureModel {
 public:
  OneOutputModel(const TrainingRows& rows, bool intercept)
      : intercept_(intercept), curvatures_(rows.matrix.rows), state_(rows.matrix.rows + 1) {}

  void reset(ConstSpan curvature, std::span<const double> totals, std::span<Coordinate> coordinates) override {
    total_curvature_ = 0;
    for (std::size_t row = 0; row < curvatures_.size(); ++row) {
      total_curvature_ += curvatures_[row] =
          static_cast<float>(std::clamp(curvature[row], kLeastRowCurvature, 1 / kLeastRowCurvature));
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
      coordinate.curvature = larger(second - first * coordinate.mean, kCentringNoise * second);
      coordinate.gradient -= coordinate.mean * total_gradient_;
    });
  }

  [[nodiscard]] double slope(const Coordinate& coordinate) const override {
    return column_dot(coordinate.column, state_.data()) - coordinate.mean * total_curvature_ * offset();
  }

  void move(const Coordinate& coordinate, double change) override {
    column_add(coordinate.column, is_uniform_ ? change * curvatures_[0] : change,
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

  bool intercept_;
  bool is_uniform_ = false;
  Buffer<float> curvatures_;
  Buffer<double> state_;
  double total_curvature_ = 0;
  double total_gradient_ = 0;
};

}  // namespace

std::unique_ptr<CurvatureModel> make_one_output_model(const TrainingRows& rows, bool intercept) {
  return std::make_unique<OneOutputModel>(rows, intercept);
}

}  // namespace sparsefit
