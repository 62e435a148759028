#include "solvers/gradient/lbfgs_history.hpp"

namespace sparsefit {
namespace {

/// A step and a change of the gradient, per parameter.
constexpr std::size_t kBytesPerPair = 16;
/// Below these lengths, L-BFGS is little better than conjugate gradients.
constexpr std::size_t kShortestPaged = 3;
constexpr std::size_t kShortest = 4;
/// A longer history saves few further iterations.
constexpr std::size_t kLongest = 20;
/// The vectors of so few parameters stay in the cache.
constexpr std::size_t kFewParameters = 10'000;
/// A pair costs about as much per feature as so many entries do in the two products.
constexpr std::size_t kEntriesPerPair = 8;

}  // namespace

std::size_t history_length(const Problem& problem) {
  if (problem.rows().matrix.paged != 0)
    return std::clamp<std::size_t>(problem.rows().matrix.paged / (kBytesPerPair * problem.rows().parameter_count()),
                                   kShortestPaged, kLongest);
  const std::size_t per_feature = problem.data().total_nonzeros / (problem.features() + 1);
  return std::clamp<std::size_t>(
      problem.rows().parameter_count() < kFewParameters ? kLongest : per_feature / kEntriesPerPair, kShortest,
      kLongest);
}

LbfgsHistory::LbfgsHistory(Objective& objective, std::size_t length) : objective_(objective), slots_(length) {
  for (Slot& slot : slots_) {
    slot.step = objective.slice_vector();
    slot.change = objective.slice_vector();
    slot.step_change.resize(length);
    slot.change_change.resize(length);
  }
}

void LbfgsHistory::add(std::initializer_list<Summand> step, std::initializer_list<Summand> change) {
  const auto keep = [&](std::vector<Summand> terms, Span out) {
    for (Summand& term : terms) term.vector = objective_.slice(term.vector);
    objective_.backend().combine(terms, out);
  };
  keep(step, slots_[free_slot_].step);
  keep(change, slots_[free_slot_].change);
  has_new_pair_ = true;
}

bool LbfgsHistory::restart() { return !std::exchange(order_, {}).empty(); }

void LbfgsHistory::measure(ConstSpan gradient_slice) {
  const bool has_new_pair = std::exchange(has_new_pair_, false);
  const std::size_t fresh = free_slot_;
  if (has_new_pair) {
    if (order_.size() == slots_.size()) order_.pop_front();
    order_.push_back(fresh);
  }
  if (order_.empty()) return;
  std::vector<DotPair> pairs;
  for (const std::size_t index : order_) {
    for (const Vector* vector : {&slots_[index].step, &slots_[index].change}) {
      pairs.push_back({*vector, gradient_slice});
      if (has_new_pair) pairs.push_back({*vector, slots_[fresh].change});
    }
  }
  const std::vector<double> dots = objective_.dot_slices(pairs);
  auto dot = dots.begin();
  for (const std::size_t index : order_) {
    Slot& slot = slots_[index];
    slot.step_gradient = *dot++;
    if (has_new_pair) slot.step_change[fresh] = *dot++;
    slot.change_gradient = *dot++;
    if (has_new_pair) slot.change_change[fresh] = slots_[fresh].change_change[index] = *dot++;
  }
  if (!has_new_pair) return;
  if (slots_[fresh].step_change[fresh] > 0 && slots_[fresh].change_change[fresh] > 0) {
    free_slot_ = (fresh + 1) % slots_.size();
  } else {
    order_.pop_back();
  }
}

void LbfgsHistory::direction(ConstSpan gradient, Span out) {
  measure(objective_.slice(gradient));
  const std::size_t count = order_.size();
  const auto slot = [&](std::size_t age) -> const Slot& { return slots_[order_[age]]; };
  const auto step_change = [&](std::size_t older, std::size_t newer) { return slot(older).step_change[order_[newer]]; };

  // q = g − Σ αᵢ yᵢ, newest first.
  std::vector<double> alpha(count);
  for (std::size_t i = count; i-- > 0;) {
    double projection = slot(i).step_gradient;
    for (std::size_t j = i + 1; j < count; ++j) projection -= alpha[j] * step_change(i, j);
    alpha[i] = projection / step_change(i, i);
  }
  // r = γ q + Σ (αᵢ − βᵢ) sᵢ, oldest first.
  const double gamma =
      count == 0 ? 1 : step_change(count - 1, count - 1) / slot(count - 1).change_change[order_.back()];
  std::vector<double> along_step(count);
  std::vector<Summand> terms{{-gamma, objective_.slice(gradient)}};
  for (std::size_t i = 0; i < count; ++i) {
    double projection = slot(i).change_gradient;
    for (std::size_t j = 0; j < count; ++j) projection -= alpha[j] * slot(i).change_change[order_[j]];
    projection *= gamma;
    for (std::size_t j = 0; j < i; ++j) projection += along_step[j] * step_change(j, i);
    along_step[i] = alpha[i] - projection / step_change(i, i);
    terms.push_back({gamma * alpha[i], slot(i).change});
    terms.push_back({-along_step[i], slot(i).step});
  }
  objective_.combine_slices(terms, out);
}

}  // namespace sparsefit
