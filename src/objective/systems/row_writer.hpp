#pragma once

#include "objective/systems/block_hessian.hpp"

namespace sparsefit {

/// Writes rows in the solvers' coordinates, over some features.
class RowWriter {
 public:
  RowWriter(const Objective& objective, std::span<const std::uint32_t> features)
      : matrix_(objective.problem().rows().matrix),
        scale_(objective.coordinates().scale),
        features_(features.first(features.size() - (!features.empty() && features.back() == matrix_.columns ? 1 : 0))) {
    for (const std::uint32_t j : features)
      absent_.push_back(scale_[j] * (j == matrix_.columns ? 1 : -objective.coordinates().centre[j]));
    if (MatrixCopies& copies = *objective.problem().rows().copies; copies.suits_dense()) {
      dense_ = {copies.dense(), matrix_.rows, copies.dense_stride()};
    } else {
      places_ = places_of(features, matrix_.columns);
    }
  }

  template <class T>
  void operator()(std::size_t row, T* out, double factor) const {
    for (std::size_t at = 0; at < absent_.size(); ++at) out[at] = static_cast<T>(factor * absent_[at]);
    if (dense_.values != nullptr) {
      const double* values = dense_.values + row * dense_.stride;
      for (std::size_t at = 0; at < features_.size(); ++at)
        out[at] = static_cast<T>(factor * (absent_[at] + scale_[features_[at]] * values[features_[at]]));
      return;
    }
    matrix_.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (places_[column] < absent_.size()) out[places_[column]] += static_cast<T>(factor * scale_[column] * value);
    });
  }

 private:
  const SparseView& matrix_;
  const double* scale_;
  std::span<const std::uint32_t> features_;  ///< without the intercept
  Panel<double> dense_{};
  Buffer<std::uint32_t> places_;
  std::vector<double> absent_;
};

}  // namespace sparsefit
