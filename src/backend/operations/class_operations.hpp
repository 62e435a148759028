#pragma once

#include "backend/operations/row_operations.hpp"

namespace sparsefit {

/// A rise of a log-probability by more than this is beyond what a quadratic model can follow.
constexpr double kSteepRise = 2;

// These are for losses that give probabilities: the sigmoid of one output, or the softmax of several.

/// Counts the weighted rows whose own class does not strictly win.
struct CountMistakes : RowOperation {
  const double* margins;
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t row, std::size_t /*same*/) const {
    constexpr double kClear = 1e-6;  // so that a tie tipped by rounding is no win
    const double* z = margins + row * at.outputs;
    bool wins = at.outputs > 1 || (at.targets[row] * z[0] > kClear && wrong_share(at.targets[row]) == 0);
    if (at.outputs > 1) {
      const std::size_t label = at.label(row);
      for (std::size_t k = 0; k < at.outputs; ++k) wins = wins && (k == label || z[label] > z[k] + kClear);
    }
    return {{wins || at.weights[row] == 0 ? 0.0 : 1.0}};
  }
};

/// How a change of the margins moves each row's own class against the others. Under a log link, only a zero can gain
/// without end, and `derivative` must be the curvature. Nor can a row that has a share of both classes.
struct ClassGains : RowOperation {
  enum Result : unsigned char {
    gaining,       ///< Σ weight · p · gain² over the wrong classes that fall behind
    losing,        ///< the same over those that catch up
    largest_gain,  ///< in either direction
  };
  const double* derivative;
  const double* change;
  bool has_log_link;
  SPARSEFIT_FORMULA Terms<2, 1> operator()(std::size_t row, std::size_t /*same*/) const {
    Terms<2, 1> terms{};
    const std::size_t first = row * at.outputs;
    for (std::size_t i = first; i < first + at.outputs && at.weights[row] > 0; ++i) {
      double gain = at.outputs > 1 ? change[first + at.label(row)] - change[i] : at.targets[row] * change[i];
      if (has_log_link) gain = at.targets[row] == 0 ? -change[i] : -fabs(change[i]);
      const double share = at.outputs > 1 || has_log_link ? 0 : wrong_share(at.targets[row]);
      if (share > 0) gain = -fabs(change[i]);
      const double square = (fabs(derivative[i]) + at.weights[row] * share) * gain * gain;
      terms.value[gaining] += gain > 0 ? square : 0;
      terms.value[losing] += gain < 0 ? square : 0;
      terms.value[largest_gain] = larger(terms.value[largest_gain], fabs(gain));
    }
    return terms;
  }
};

/// A Newton step that changes the margins by `change` scales each probability p by about 1 + t. Where that
/// nearly wipes out a wrong class, the quadratic model says nothing, so this removes the class from the row by
/// moving `margins`, which can only lower the loss.
struct DropSaturated : RowOperation {
  enum Result : unsigned char { dropped, wiped_out };  ///< classes removed; rows whose own class would vanish
  const double* derivative;
  const double* change;
  double* margins;
  SPARSEFIT_FORMULA Terms<2> operator()(std::size_t row, std::size_t /*same*/) const {
    constexpr double kLimit = -0.9;      // leaves a tenth of a probability, as a margin for an inexact step
    constexpr double kBeyondExp = 2000;  // exp of minus this is exactly 0
    const double weight = at.weights[row];
    if (weight == 0) return {};
    if (at.outputs == 1) {
      const double wrong = fabs(Logistic::wrong_mass(at.point(row, 0, 0), derivative[row])) / weight;
      const double gain = own_class(at.targets[row]) * change[row];
      const bool drop = wrong > 0 && -(1 - wrong) * gain < kLimit;
      if (drop && wrong_share(at.targets[row]) > 0) return {{0, 1}};  // both classes are its own
      if (drop) margins[row] = at.targets[row] * (fabs(margins[row]) + kBeyondExp);
      return {{drop ? 1.0 : 0.0, wrong * gain < kLimit ? 1.0 : 0.0}};
    }
    const std::size_t first = row * at.outputs;
    const std::size_t label = at.label(row);
    const double base = change[first + label];
    double mean = 0;
    for (std::size_t k = 0; k < at.outputs; ++k) mean += derivative[first + k] / weight * (change[first + k] - base);
    double count = 0;
    for (std::size_t k = 0; k < at.outputs; ++k) {
      if (derivative[first + k] <= 0 || change[first + k] - base - mean >= kLimit) continue;
      margins[first + k] = smaller(margins[first + k], margins[first + label]) - kBeyondExp;
      ++count;
    }
    return {{count, -mean < kLimit ? 1.0 : 0.0}};
  }
};

/// A row far from the boundary has almost no curvature, so a Newton step may throw it far across, and the line search
/// must then cut the whole step. After a search that took `step` of `change`, this remembers the mean probability of
/// each class that the full step would have raised steeply. It writes the curvature that the rows would have if no
/// class were less likely than its fading memory.
struct RememberOvershoot : RowOperation {
  const double* margins;
  const double* change;
  double step;
  double fading;
  double* memory;
  double* curvature;

  SPARSEFIT_FORMULA NoTerms operator()(std::size_t row, std::size_t /*same*/) const {
    if (at.outputs > 1) return of_softmax(row);
    // Only the less likely class counts: the curvature is the same on either side.
    const double start = margins[row] - step * change[row];
    const double side = copysign(1.0, start);
    remember(row, -softplus(side * start), -softplus(side * (start + change[row])));
    const double doubt = larger(sigmoid(-fabs(margins[row])), smaller(memory[row], 0.5));
    curvature[row] = at.weights[row] * doubt * (1 - doubt);
    return {};
  }

 private:
  SPARSEFIT_FORMULA void remember(std::size_t i, double log_start, double log_end) const {
    // The rise counts only as far as the boundary, however far beyond it the step would have gone.
    const double rise = log_end - log_start;
    memory[i] =
        larger(fading * memory[i], rise > kSteepRise ? exp(log_end) / smaller(rise, kSteepRise - log_start) : 0);
  }

  /// log Σ exp(margin + share · change). `scratch` takes the row's margins.
  SPARSEFIT_FORMULA double normaliser(std::size_t first, double share, double* scratch) const {
    for (std::size_t k = 0; k < at.outputs; ++k) scratch[k] = margins[first + k] + share * change[first + k];
    return log_sum_exp(scratch, at.outputs);
  }

  [[nodiscard]] SPARSEFIT_FORMULA NoTerms of_softmax(std::size_t row) const {
    const std::size_t first = row * at.outputs;
    double* out = curvature + first;
    const double at_start = normaliser(first, -step, out);
    const double at_end = normaliser(first, 1 - step, out);
    const double now = log_sum_exp(margins + first, at.outputs);
    double sum = 0;
    for (std::size_t k = 0, i = first; k < at.outputs; ++k, ++i) {
      remember(i, margins[i] - step * change[i] - at_start, out[k] - at_end);
      sum += out[k] = larger(exp(margins[i] - now), memory[i]);
    }
    Softmax::to_derivative(out, at.outputs, at.label(row), at.weights[row] / sum);
    return {};
  }
};

}  // namespace sparsefit
