#include <algorithm>
#include <cfloat>

#include "runtime/radix_sort.hpp"
#include "solvers/coordinate/coordinate_sweeps.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

std::unique_ptr<CurvatureModel> make_model(const TrainingRows& rows, bool intercept) {
  return rows.outputs == 1 ? make_one_output_model(rows, intercept) : make_softmax_model(rows, intercept);
}

/// Proximal Newton (for the squared loss, exact) on a working set that doubles, with coordinate descent inside.
/// It reads columns directly, so it runs only on the CPU.
class CoordinateDescent final : public Solver {
 public:
  explicit CoordinateDescent(const SolverContext& context)
      : Solver(context),
        rows_(objective_.problem().rows()),
        at_(objective_.coordinates()),
        store_(rows_.matrix, rows_.weights, at_.scale),
        model_(make_model(rows_, objective_.problem().has_intercept())) {
    objective_.differentiate(point_);
  }

  Progress step(double /*target*/) override {
    std::vector<double> totals(at_.outputs);
    for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k) {
      totals[k] = point_.gradient.data()[first_intercept() + k] / intercept_scale();
    }
    const bool is_complete = choose_working_set(totals);
    objective_.check_time();
    model_->reset(point_.derivative, totals, working_set_);
    // Until the working set holds every weight that wants to move, a rough solve does.
    const double share = is_complete ? 0.02 : 0.1;
    const double floor = 1e-32 * point_.value();
    const auto entries =
        static_cast<double>(sweeps_.minimise(*model_, working_set_, {share, floor, objective_.is_due()}));
    objective_.count_passes(entries / static_cast<double>(2 * rows_.matrix.nonzeros() * at_.outputs + 1));
    objective_.check_time();
    const bool moved = take_step();
    objective_.differentiate(point_);
    return report(moved);
  }

 private:
  [[nodiscard]] std::size_t first_intercept() const { return at_.features * at_.outputs; }
  [[nodiscard]] double intercept_scale() const { return at_.scale[at_.features]; }

  /// The move that changes no margin by more than the radius.
  [[nodiscard]] double reach_of(std::uint32_t column) const { return radius_ / store_.largest_value(column); }

  /// The weights that are not zero, and as many again of those that violate optimality most. True if none was left out.
  bool choose_working_set(std::span<const double> totals) {
    const double* u = point_.parameters.data();
    const double* gradient = point_.gradient.data();
    Buffer<std::size_t> chosen;
    std::vector<std::pair<double, std::size_t>> violators;
    for (std::size_t j = 0, i = 0; j < at_.features; ++j) {
      for (std::size_t k = 0; k < at_.outputs; ++k, ++i) {
        if (u[i] != 0) {
          chosen.push_back(i);
        } else if (std::fabs(gradient[i]) > at_.l1[j]) {
          violators.emplace_back(at_.l1[j] - std::fabs(gradient[i]), i);
        }
      }
    }
    const std::size_t room =
        objective_.penalty().l1 == 0 ? violators.size() : std::max<std::size_t>(chosen.size(), 1000);
    const bool is_complete = violators.size() <= room;
    if (!is_complete) {
      std::ranges::nth_element(violators, violators.begin() + static_cast<std::ptrdiff_t>(room));
      violators.resize(room);
    }
    for (const auto& violator : violators) chosen.push_back(violator.second);
    // Class by class, so that a sweep finds one class's margins in the cache.
    Buffer<std::size_t> scratch;
    radix_sort(chosen, scratch, first_intercept(), [](std::size_t i) { return i; });
    radix_sort(chosen, scratch, at_.outputs - 1, [&](std::size_t i) { return i % at_.outputs; });
    objective_.check_time();

    std::vector<std::uint32_t> columns;
    columns.reserve(chosen.size());
    for (const std::size_t i : chosen) columns.push_back(static_cast<std::uint32_t>(i / at_.outputs));
    if (store_.load(columns)) objective_.count_passes(0.5 / static_cast<double>(at_.outputs));
    working_set_.clear();
    working_set_.reserve(chosen.size());
    for (const std::size_t i : chosen) {
      const auto j = static_cast<std::uint32_t>(i / at_.outputs);
      const std::size_t k = i % at_.outputs;
      const double uncentred = gradient[i] + at_.scale[j] * at_.centre[j] * totals[k];
      working_set_.push_back({i, store_[j], k, u[i], u[i], uncentred, at_.l1[j], at_.l2[j], reach_of(j)});
    }
    return is_complete;
  }

  /// Backtracks from the model's minimiser until the objective falls. False if the point stays.
  bool take_step() {
    std::vector<double> shifts = model_->intercept_moves();
    for (const Coordinate& coordinate : working_set_) {
      const std::size_t j = coordinate.index / at_.outputs;
      shifts[coordinate.output] += at_.scale[j] * at_.centre[j] * (coordinate.value - coordinate.start);
    }
    double* u = point_.parameters.data();
    const std::vector<double> intercepts(u + first_intercept(), u + first_intercept() + at_.outputs);
    const double before = point_.value();
    for (double step = 1;; step = step > 1e-12 ? step / 4 : 0) {
      for (const Coordinate& at : working_set_)
        u[at.index] = step == 1 ? at.value : (step == 0 ? at.start : at.start + step * (at.value - at.start));
      for (std::size_t k = 0; k < at_.outputs && intercept_scale() > 0; ++k) {
        u[first_intercept() + k] = intercepts[k] + (step == 0 ? 0 : step * shifts[k] / intercept_scale());
      }
      objective_.evaluate(point_);
      if (step > 0 && !(point_.value() <= before * (1 + 8 * DBL_EPSILON))) continue;
      if (rows_.loss != Loss::squared) adapt_radius(step, point_.value() - before);
      return step > 0;
    }
  }

  /// By the share of the predicted change that came true.
  void adapt_radius(double step, double change) {
    const double predicted = sweeps_.predicted_change(*model_);
    const bool is_measurable = -predicted > 100 * DBL_EPSILON * point_.value();
    const double ratio = is_measurable ? change / predicted : 1;
    const bool was_bound = std::ranges::any_of(
        working_set_, [](const Coordinate& at) { return std::fabs(at.value - at.start) > 0.99 * at.reach; });
    if (step < 1 || (was_bound && ratio < 0.25)) {
      radius_ *= 0.5;
    } else if (was_bound && ratio > 0.9) {
      radius_ *= 1.5;
    }
  }

  const TrainingRows& rows_;
  const CoordinateFacts& at_;
  ColumnStore store_;
  std::unique_ptr<CurvatureModel> model_;
  CoordinateSweeps sweeps_;
  std::vector<Coordinate> working_set_;
  /// A trust region. Rows far from the boundary have almost no curvature, so the model alone would throw them across.
  double radius_ = rows_.loss == Loss::squared ? INFINITY : 3;
};

}  // namespace

std::unique_ptr<Solver> make_coordinate_descent(const SolverContext& context) {
  return std::make_unique<CoordinateDescent>(context);
}

}  // namespace sparsefit
