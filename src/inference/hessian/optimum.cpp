#include "inference/hessian/optimum.hpp"

#include "base/random.hpp"

namespace sparsefit {
namespace {

constexpr int kMostPolishSteps = 60;
constexpr int kMostPolishProducts = 200;
constexpr int kMostPolishHalvings = 30;
/// A solve ends once its residual's square has fallen to this share.
constexpr double kFineSolveShare = 1e-13, kRoughSolveShare = 1e-7;
/// A Newton step that changes no margin by more than this leaves about its square.
constexpr double kFineLastStep = 2e-5, kRoughLastStep = 0.02;
/// Once the margins have moved by so much, the Hessian is summed again: for the next step, and for the errors.
constexpr double kMostSteppingDrift = 0.3, kMostFineDrift = 1e-8;
/// A column takes part in a separation if a step changes the margins by so much through it.
constexpr double kLeastSeparatingPart = 1e-4, kLeastSeparatedMove = 1e-2;

double inner(ConstSpan left, ConstSpan right) { return dot(left.data(), right.data(), left.size()); }

}  // namespace

Optimum::Optimum(const RestatedFit& fit, const TermLayout& terms, const ColumnLayout& layout, RowLikelihood& rows,
                 Buffer<double> parameters)
    : fit_(fit),
      rows_(rows),
      information_(fit, layout),
      parameters_(std::move(parameters)),
      is_held_(fit.size()),
      is_separating_(Buffer<std::uint8_t>::zeros(fit.intercept() + 1)),
      is_rough_(fit.first_function() < fit.intercept()) {
  for (std::size_t i = 0; i < fit.size(); ++i) is_held_[i] = terms.is_redundant(i / fit.width()) ? 1 : 0;
}

double Optimum::size_of(std::size_t column) const {
  const double square = column == fit_.intercept() ? 1 : fit_.problem().moments(column).mean_square();
  return square > 0 ? std::sqrt(square) : 1;
}

void Optimum::renew() {
  information_.renew(rows_, is_held_);
  drift_ = 0;
}

Buffer<double> Optimum::multiply(ConstSpan direction) {
  Buffer<double> product = rows_.bend(rows_.forward(direction));
  fit_.add_penalty(direction, product);
  return product;
}

Buffer<double> Optimum::solve(Buffer<double> pull, std::span<const std::uint8_t> stays) {
  const auto precondition = [&] {
    for (std::size_t i = 0; i < stays.size(); ++i) pull[i] *= 1 - stays[i];
    Buffer<double> step{ConstSpan(pull)};
    information_.solve(step);
    for (std::size_t i = 0; i < stays.size(); ++i) step[i] *= 1 - stays[i];
    return step;
  };
  Buffer<double> direction = precondition();
  if (drift_ == 0 && information_.layout().is_exact() && std::ranges::count(stays, 1) == 0) return direction;
  auto solution = Buffer<double>::zeros(pull.size());
  double size = inner(pull, direction);
  const double enough = (is_rough_ ? kRoughSolveShare : kFineSolveShare) * size;
  for (int count = 0; count < kMostPolishProducts && size > enough; ++count) {
    const Buffer<double> product = multiply(direction);
    const double length = size / inner(direction, product);
    if (!(length > 0 && std::isfinite(length))) break;
    add_scaled(length, direction.data(), pull.size(), solution.data());
    add_scaled(-length, product.data(), pull.size(), pull.data());
    Buffer<double> next = precondition();
    const double before = std::exchange(size, inner(pull, next));
    add_scaled(size / before, direction.data(), pull.size(), next.data());
    direction = std::move(next);
  }
  return solution;
}

Buffer<double> Optimum::newton_step() {
  Buffer<double> pull = rows_.backward(rows_.slopes());
  fit_.add_penalty(parameters_, pull);
  for (double& slope : pull) slope = -slope;
  if (!fit_.problem().rules().has_limits()) return solve(std::move(pull), {});
  auto stays = Buffer<std::uint8_t>::zeros(pull.size());
  const auto hold_outward = [&](ConstSpan direction) {
    bool has_held = false;
    for (std::size_t i = 0; i < stays.size(); ++i) {
      const auto [lower, upper] = fit_.limits(i);
      if (stays[i] != 0 ||
          !((parameters_[i] <= lower && direction[i] <= 0) || (parameters_[i] >= upper && direction[i] >= 0)))
        continue;
      stays[i] = 1;
      has_held = true;
    }
    return has_held;
  };
  hold_outward(pull);
  while (true) {
    Buffer<double> step = solve(Buffer<double>(ConstSpan(pull)), stays);
    if (!hold_outward(step)) return step;
  }
}

bool Optimum::takes_part(ConstSpan step, std::size_t i) const {
  return std::fabs(step[i]) * size_of(i / fit_.width()) > kLeastSeparatingPart;
}

void Optimum::flag_separating(ConstSpan step) {
  for (std::size_t i = 0; i < step.size(); ++i) is_separating_[i / fit_.width()] |= takes_part(step, i) ? 1 : 0;
}

bool Optimum::separates(ConstSpan step, ConstSpan change) {
  for (std::size_t i = 0; i < step.size(); ++i) {
    if (takes_part(step, i) && (fit_.penalty(i / fit_.width()) > 0 || fit_.limits(i).is_limited())) return false;
  }
  if (!rows_.separate_along(change)) return false;
  flag_separating(step);
  drift_ = INFINITY;
  return true;
}

double Optimum::take(Buffer<double> step, Buffer<double> change) {
  const double before = rows_.loss() + fit_.penalty_at(parameters_);
  Buffer<double> next(step.size());
  double length = 1;
  for (int count = 0; count < kMostPolishHalvings; ++count, length /= 2) {
    for (std::size_t i = 0; i < step.size(); ++i) next[i] = fit_.limits(i).clamp(parameters_[i] + length * step[i]);
    if (fit_.problem().rules().has_limits()) {
      Buffer<double> allowed(step.size());
      for (std::size_t i = 0; i < step.size(); ++i) allowed[i] = (next[i] - parameters_[i]) / length;
      change = rows_.forward(allowed);
    }
    rows_.move(change, length);
    if (rows_.loss() + fit_.penalty_at(next) <= before * (1 + kFineSolveShare)) {
      parameters_ = std::move(next);
      return length * rows_.reach(change);
    }
    rows_.move(change, -length);
  }
  return 0;
}

void Optimum::polish() {
  const LossTraits loss = fit_.problem().rows().traits();
  const bool is_one_step = loss.is_quadratic && !fit_.problem().rules().has_limits();
  rows_.separate_by_columns(is_separating_);
  for (int count = 0; count < kMostPolishSteps && !fit_.problem().context().cancelled(); ++count) {
    if (drift_ > kMostSteppingDrift * (is_rough_ ? 2 : 1)) renew();
    Buffer<double> step = newton_step();
    Buffer<double> change = rows_.forward(step);
    if (separates(step, change)) continue;
    const double unit = loss.degree > 0 ? std::sqrt(larger(rows_.loss(), kTiniest)) : 1;
    const double moved = take(std::move(step), std::move(change)) / unit;
    drift_ += loss.is_quadratic ? 0 : moved;
    if (is_one_step || moved <= (is_rough_ && !fit_.problem().rules().has_limits() ? kRoughLastStep : kFineLastStep))
      return;
  }
}

void Optimum::factor(bool expects_curvature) {
  if (expects_curvature && rows_.expect_curvature()) drift_ = INFINITY;
  for (std::size_t i = 0; i < fit_.size(); ++i) {
    if (is_held_[i] != 0 || !is_at_limit(i)) continue;
    is_held_[i] = 2;
    drift_ = INFINITY;
  }
  if (drift_ > (is_rough_ ? kMostSteppingDrift : kMostFineDrift)) renew();
}

void Optimum::zero_redundant() {
  auto taken = Buffer<double>::zeros(fit_.size());
  for (std::size_t i = 0; i < fit_.size(); ++i) {
    if (is_held_[i] == 1 && !fit_.limits(i).is_limited()) taken[i] = std::exchange(parameters_[i], 0);
  }
  if (inner(taken, taken) == 0) return;
  const Buffer<double> given = solve(rows_.bend(rows_.forward(taken)), {});
  add_scaled(1, given.data(), given.size(), parameters_.data());
}

Buffer<double> Optimum::level_direction() {
  auto random = random_stream(0, 0);
  auto direction = Buffer<double>::zeros(fit_.size());
  for (std::size_t i = 0; i < fit_.size(); ++i) {
    if (is_held_[i] == 0 && !information_.moves(i))
      direction[i] = (1 + static_cast<double>(random() % 1'000'000) / 1e6) / size_of(i / fit_.width());
  }
  if (inner(direction, direction) == 0) return direction;
  const Buffer<double> undone = solve(multiply(direction), {});
  add_scaled(-1, undone.data(), undone.size(), direction.data());
  // If it moves some margins, the fit had taken those rows so far out that they have no curvature left.
  if (rows_.reach(rows_.forward(direction)) > kLeastSeparatedMove && fit_.problem().rows().traits().degree == 0)
    flag_separating(direction);
  return direction;
}

}  // namespace sparsefit
