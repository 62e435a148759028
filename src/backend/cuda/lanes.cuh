#pragma once

#include <bit>

#include "backend/cuda/device_array.cuh"
#include "base/compensated.hpp"

namespace sparsefit::gpu {

/// Neighbouring threads of a warp that share one item. All threads of the warp must make its calls together.
struct LaneGroup {
  /// A power of two up to 32.
  explicit LaneGroup(unsigned lanes) : size(lanes), shift(static_cast<unsigned>(std::countr_zero(lanes))) {}
  /// Most lanes have a class in every round.
  static LaneGroup for_classes(std::size_t classes) {
    return LaneGroup(static_cast<unsigned>(std::bit_floor(std::clamp<std::size_t>(classes / 2, 1, kWarp))));
  }

  __device__ std::size_t item() const { return thread_index() >> shift; }
  __device__ unsigned lane() const { return threadIdx.x & (size - 1); }

  // Every lane gets the result.
  __device__ double sum(double own) const {
    for (unsigned distance = size / 2; distance > 0; distance /= 2) own += __shfl_xor_sync(~0U, own, distance);
    return own;
  }
  __device__ double largest(double own) const {
    for (unsigned distance = size / 2; distance > 0; distance /= 2)
      own = larger(own, __shfl_xor_sync(~0U, own, distance));
    return own;
  }
  __device__ PlainSum sum(PlainSum own) const { return {sum(own.high)}; }
  /// Only the first lane gets this one.
  __device__ CompensatedSum sum(CompensatedSum own) const {
    for (unsigned distance = size / 2; distance > 0; distance /= 2)
      own.add(CompensatedSum{__shfl_down_sync(~0U, own.high, distance), __shfl_down_sync(~0U, own.low, distance)});
    return own;
  }

  unsigned size, shift;
};

/// One row of a softmax, with its classes spread over a group's lanes. A group without a row has no classes.
/// The formulas are those of Softmax.
struct SoftmaxRow {
  LaneGroup group;
  std::size_t classes, label;
  double weight;

  template <class Visit>
  __device__ void for_own_classes(const Visit& visit) const {
    for (std::size_t k = group.lane(); k < classes; k += group.size) visit(k);
  }
  /// The label's entry, read before any lane may overwrite it.
  __device__ double of_label(const double* values) const {
    __syncwarp();
    const double value = classes > 0 ? values[label] : 0;
    __syncwarp();
    return value;
  }

  /// Writes the derivative, which may replace the margins, and returns the loss without its weight.
  __device__ double differentiate(const double* margins, double* derivative) const {
    const double own_margin = of_label(margins);
    double peak = own_margin;
    for_own_classes([&](std::size_t k) { peak = larger(peak, margins[k]); });
    peak = group.largest(peak);
    double below = 0;
    double tops = 0;
    for_own_classes([&](std::size_t k) {
      const double distance = margins[k] - peak;
      derivative[k] = exp(distance);
      tops += distance == 0 ? 1 : 0;
      below += distance == 0 ? 0 : derivative[k];
    });
    const double rest = group.sum(below) + larger(group.sum(tops) - 1, 0);
    double others = 0;
    for_own_classes(
        [&](std::size_t k) { others += derivative[k] = k == label ? 0 : derivative[k] / (1 + rest) * weight; });
    others = group.sum(others);
    if (classes > 0 && (label & (group.size - 1)) == group.lane()) derivative[label] = -others;
    return (peak - own_margin) + log1p(rest);
  }

  __device__ void apply_curvature(const double* derivative, const double* change, double* out) const {
    const double base = of_label(change);
    double mean = 0;
    for_own_classes([&](std::size_t k) { mean += derivative[k] * (change[k] - base); });
    mean = group.sum(mean);
    mean = weight > 0 ? mean / weight : 0;
    for_own_classes([&](std::size_t k) {
      out[k] = k == label ? -larger(weight + derivative[k], 0) * mean : derivative[k] * (change[k] - base - mean);
    });
  }
};

}  // namespace sparsefit::gpu
