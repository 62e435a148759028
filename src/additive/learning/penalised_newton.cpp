#include "additive/learning/penalised_newton.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "base/random.hpp"
#include "objective/objective.hpp"

namespace sparsefit {
namespace {

/// The Hessian is summed again once the margins have moved by so much, as a root mean square.
constexpr double kMostDrift = 0.5;
constexpr std::size_t kMostSolveProducts = 200;
constexpr int kMostHalvings = 30;
constexpr double kLeastGainShare = 0.1;
constexpr double kProbeShare = 1e-3;
/// The diagonal is near enough for parts that use less freedom than this in all.
constexpr double kLeastProbedFreedom = 10;

double inner_product(ConstSpan left, ConstSpan right) { return dot(left.data(), right.data(), left.size()); }
void add_to(Span out, double factor, ConstSpan values) { add_scaled(factor, values.data(), out.size(), out.data()); }

/// Random values per row and class whose covariance is the row's curvature.
Buffer<double> random_slopes(const TrainingRows& rows, ConstSpan curvature) {
  auto random = random_stream(0, 0);
  Buffer<double> slopes(curvature.size());
  for (std::size_t row = 0; row < rows.matrix.rows; ++row) {
    const double weight = rows.weights[row];
    const auto mass = [&](std::size_t k) {
      return larger(curvature[row * rows.outputs + k] +
                        (rows.outputs > 1 && static_cast<double>(k) == rows.targets[row] ? weight : 0),
                    0);
    };
    double* own = &slopes[row * rows.outputs];
    double total = 0;
    for (std::size_t k = 0; k < rows.outputs; ++k)
      total += own[k] = weight > 0 ? (random() % 2 == 0 ? 1 : -1) * std::sqrt(mass(k)) : 0;
    for (std::size_t k = 0; k < rows.outputs && rows.outputs > 1 && weight > 0; ++k) own[k] -= mass(k) / weight * total;
  }
  return slopes;
}

}  // namespace

PenalisedNewton::PenalisedNewton(const Problem& problem, const ShapeBlock& block, Buffer<double> weights,
                                 std::function<bool()> is_due)
    : problem_(problem),
      is_due_(std::move(is_due)),
      backend_(make_cpu_backend(problem.rows())),
      hessian_(problem, block, *backend_),
      weights_(std::move(weights)),
      loss_gradient_(problem.rows().parameter_count()),
      margins_(problem.rows().margin_count()),
      derivative_(margins_.size()),
      curvature_(problem.outputs() > 1 ? 0 : margins_.size()),
      change_(margins_.size()),
      scratch_(margins_.size()) {
  if (weights_.empty()) {
    for (std::size_t i = 0; i < problem.features() * problem.outputs(); ++i) weights_.push_back(limits(i).clamp(0));
    weights_.append(problem.targets().null_intercepts);
  }
  backend_->forward(weights_, Product::margins, margins_);
  loss_ = backend_->loss({margins_, derivative_}).value;
  differentiate();
}

Interval PenalisedNewton::limits(std::size_t i) const {
  return i < problem_.features() * problem_.outputs() ? problem_.rules().limits(i) : Interval();
}

void PenalisedNewton::differentiate() {
  if (!curvature_.empty())
    backend_->run(RowCurvature{{backend_->row_facts()}, margins_.data(), derivative_.data(), false, curvature_.data()});
  backend_->backward(derivative_, loss_gradient_);
}

Buffer<double> PenalisedNewton::gradient() const {
  Buffer<double> all{ConstSpan(loss_gradient_)};
  for (std::size_t k = 0, outputs = problem_.outputs(); k < outputs; ++k) {
    for (std::size_t column = 0; column < penalties_.size(); ++column)
      all[column * outputs + k] += penalties_[column] * weights_[column * outputs + k];
  }
  return all;
}

double PenalisedNewton::value() const {
  double sum = loss_;
  for (std::size_t i = 0; i < weights_.size(); ++i)
    sum += 0.5 * penalties_[i / problem_.outputs()] * weights_[i] * weights_[i];
  return sum;
}

double PenalisedNewton::gap() const {
  const Buffer<double> slopes = gradient();
  double sum = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const double penalty = penalties_[i / problem_.outputs()];
    const double slope = limits(i).felt(weights_[i], hessian_.centred(slopes, i));
    if (penalty > 0) sum += 0.5 * slope * slope / penalty;
  }
  return sum;
}

void PenalisedNewton::multiply(ConstSpan direction, Span out) {
  const std::size_t outputs = problem_.outputs();
  backend_->forward(direction, Product::change, change_);
  backend_->run(ApplyCurvature{{backend_->row_facts()}, curvature().data(), change_.data(), outputs, scratch_.data()});
  backend_->backward(scratch_, out);
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t column = 0; column < penalties_.size(); ++column)
      out[column * outputs + k] += penalties_[column] * direction[column * outputs + k];
  }
}

void PenalisedNewton::solve(Buffer<double> residual, const Accuracy& accuracy, Span solution, Span moved) {
  Buffer<double> direction(residual.size());
  Buffer<double> product(residual.size());
  hessian_.solve(residual, direction);
  double size = inner_product(residual, direction);
  const double enough = larger(accuracy.share * size, 2 * accuracy.gain);
  for (std::size_t products = 0; products < kMostSolveProducts && size > (products == 0 ? 0 : enough) && !is_due_();
       ++products) {
    multiply(direction, product);
    const double length = size / inner_product(direction, product);
    if (!(length > 0 && std::isfinite(length))) break;
    add_to(solution, length, direction);
    add_to(moved, length, change_);
    add_to(residual, -length, product);
    hessian_.solve(residual, product);
    const double before = std::exchange(size, inner_product(residual, product));
    add_to(product, size / before, direction);
    std::swap(product, direction);
  }
}

/// The split Hessian's own step tells which weights end at a limit. The others' step is then corrected.
void PenalisedNewton::find_limited_step(ConstSpan slopes, const Accuracy& accuracy, Span direction, Span moved) {
  Buffer<double> rough(slopes.size());
  hessian_.solve_within_limits(penalties_, weights_, slopes, rough);
  held_.resize(rough.size());
  const auto room_of = [&](std::size_t i) {
    return Interval{limits(i).lower - weights_[i], limits(i).upper - weights_[i]};
  };
  for (std::size_t i = 0; i < rough.size(); ++i) held_[i] = room_of(i).is_end(rough[i]) ? 1 : 0;
  hessian_.factor(penalties_, held_);
  Buffer<double> residual(rough.size());
  multiply(rough, residual);
  backend_->assign(residual, {{-1, residual}, {-1, slopes}});
  std::ranges::copy(rough, direction.begin());
  solve(std::move(residual), accuracy, direction, {});
  // As much of the correction as the limits allow is sure to gain. All of it, cut off at the limits, mostly gains more.
  Buffer<double> product(rough.size());
  double share = 1;
  for (std::size_t i = 0; i < rough.size(); ++i) {
    const double allowed = room_of(i).clamp(direction[i]);
    if (allowed != direction[i]) share = smaller(share, (allowed - rough[i]) / (direction[i] - rough[i]));
  }
  backend_->assign(rough, {{1 - share, rough}, {share, direction}});
  for (std::size_t i = 0; i < rough.size(); ++i) direction[i] = room_of(i).clamp(direction[i]);
  const auto model_at = [&](ConstSpan candidate) {
    multiply(candidate, product);
    return inner_product(slopes, candidate) + 0.5 * inner_product(product, candidate);
  };
  if (share < 1 && model_at(rough) < model_at(direction)) std::ranges::copy(rough, direction.begin());
  backend_->forward(direction, Product::change, moved);
}

void PenalisedNewton::move_along(ConstSpan direction, ConstSpan moved, double slope) {
  double along = 0;
  double square = 0;
  for (std::size_t i = 0; i < direction.size(); ++i) {
    const double pull = penalties_[i / problem_.outputs()] * direction[i];
    along += pull * weights_[i];
    square += pull * direction[i];
  }
  double length = 1;
  for (int halvings = 0; halvings < kMostHalvings; ++halvings, length /= 2) {
    const LossSums sums = backend_->loss({margins_, change_, moved, length, scratch_});
    const double rise = sums.value - loss_ + length * (along + 0.5 * length * square);
    if (!(rise <= kLeastGainShare * length * slope + kValueRounding * loss_)) continue;
    for (std::size_t i = 0; i < direction.size(); ++i) {
      const Interval own = limits(i);
      const double move = length * direction[i];
      weights_[i] = move <= own.lower - weights_[i]
                        ? own.lower
                        : (move >= own.upper - weights_[i] ? own.upper : weights_[i] + move);
    }
    std::swap(margins_, scratch_);
    std::swap(derivative_, change_);
    const double gained = 1 - sums.value / std::exchange(loss_, sums.value);
    differentiate();
    const LossTraits loss = problem_.rows().traits();
    if (loss.is_piecewise) drift_ += std::sqrt(std::fabs(gained));
    if (loss.degree == 0 && !loss.is_piecewise)
      drift_ += length * std::sqrt(larger(sums.curvature, 0) /
                                   larger(problem_.outputs() > 1 ? loss_ : linalg::sum(curvature_), kTiniest));
    return;
  }
}

double PenalisedNewton::step(std::span<const Part> parts, const Accuracy& accuracy) {
  penalties_ = column_penalties(problem_, parts);
  if (drift_ > kMostDrift) {
    hessian_.renew(curvature(), penalties_, parts);
    drift_ = 0;
  }
  const Buffer<double> slopes = gradient();
  auto direction = Buffer<double>::zeros(slopes.size());
  auto moved = Buffer<double>::zeros(margins_.size());
  if (problem_.rules().has_limits()) {
    find_limited_step(slopes, accuracy, direction, moved);
  } else {
    hessian_.factor(penalties_, {});
    Buffer<double> pull(slopes.size());
    backend_->assign(pull, {{-1, slopes}});
    solve(std::move(pull), accuracy, direction, moved);
  }
  const double slope = inner_product(slopes, direction);
  if (slope < 0) move_along(direction, moved, slope);
  return larger(-slope / 2, 0);
}

/// With b = Xᵀ · random slopes, the mean of b · H⁻¹b over a part is its freedom. The diagonal's estimate of that has
/// much the same noise, so their ratio has little.
void PenalisedNewton::correct_by_probe(std::span<Part> parts) {
  const auto is_outside = [&](const Part& part) {
    return part.columns.size() > kLargestCorePart && part.kind != PartKind::grid;
  };
  double outside = 0;
  for (const Part& part : parts) outside += is_outside(part) ? part.edf : 0;
  if (outside < kLeastProbedFreedom) return;
  Buffer<double> probe(weights_.size());
  Buffer<double> residual(probe.size());
  backend_->backward(random_slopes(problem_.rows(), curvature()), probe);
  if (probe_solution_.empty()) probe_solution_ = Buffer<double>::zeros(probe.size());
  for (std::size_t i = 0; i < held_.size(); ++i) probe_solution_[i] *= 1 - held_[i];
  multiply(probe_solution_, residual);
  backend_->assign(residual, {{1, probe}, {-1, residual}});
  solve(std::move(residual), {0, kProbeShare * outside}, probe_solution_, {});
  for (Part& part : parts) {
    if (!is_outside(part)) continue;
    double exact = 0;
    double rough = kTiniest;
    for (const std::size_t column : part.columns) {
      for (std::size_t i = column * problem_.outputs(); i < (column + 1) * problem_.outputs(); ++i) {
        if (!held_.empty() && held_[i] != 0) continue;
        exact += hessian_.centred(probe, i) * probe_solution_[i];
        rough += std::pow(hessian_.centred(probe, i), 2) / hessian_.diagonal(i);
      }
    }
    part.edf *= std::clamp(exact / rough, kProbeShare, 1.0);
  }
}

void PenalisedNewton::measure_freedom(std::span<Part> parts) {
  const Buffer<double> used = hessian_.freedom();
  for (Part& part : parts) {
    part.edf = 0;
    for (const std::uint32_t column : part.columns) part.edf += used[column];
  }
  correct_by_probe(parts);
}

}  // namespace sparsefit
