#pragma once

#include "inference/restated/row_likelihood.hpp"

namespace sparsefit {

/// Whether the loss's curvature measures evidence.
constexpr bool has_errors(const LossTraits& loss) {
  return !loss.has_kink && loss.is_classifier() == loss.gives_probabilities;
}

/// What a row's weight is taken to mean.
enum class WeightReading : std::uint8_t { none, repeats, precisions, trials };

/// The rows as a sample: how many observations they are, and how well the model fits them. In the user's units.
class SampleFit {
 public:
  /// With `has_exposure_weights`, no weight counts repeats.
  SampleFit(const RestatedFit& fit, const RowLikelihood& rows, bool has_exposure_weights);

  [[nodiscard]] WeightReading reading() const { return reading_; }
  /// How many a row stands for, and all that are not separated.
  [[nodiscard]] double count(std::size_t row) const {
    return reading_ == WeightReading::repeats ? data_.weight(row) : 1;
  }
  [[nodiscard]] double total() const;

  /// Whether the loss leaves the size of the noise open, so that the rows must tell it.
  [[nodiscard]] bool has_dispersion() const { return traits_.degree > 0 || traits_.exposure_power > 0; }
  /// Pearson's χ² over the degrees of freedom that are left; NaN if none are.
  [[nodiscard]] double pearson_dispersion(double edf) const;
  /// The one that errors go by. Learnt penalties were weighed against the noise that the rows showed, so their
  /// posterior is too.
  [[nodiscard]] double dispersion(double edf, bool has_learnt_penalties) const;
  /// What turns the inverse of the problem's Hessian into the covariance of its parameters.
  [[nodiscard]] double noise(double dispersion) const;

  [[nodiscard]] double deviance(double mean_loss) const;
  /// NaN for a loss that is no likelihood.
  [[nodiscard]] double log_likelihood(double dispersion) const;

 private:
  const Problem& problem_;
  const Dataset& data_;
  const RowLikelihood& rows_;
  LossTraits traits_;
  WeightReading reading_ = WeightReading::none;
};

}  // namespace sparsefit
