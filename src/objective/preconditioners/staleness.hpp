#pragma once

#include "objective/objective.hpp"

namespace sparsefit {

/// Tells a preconditioner that is costly to make when its picture of the rows' curvature no longer serves.
class Staleness {
 public:
  /// A renewal that has a `price`, in products, waits until the uses since the last have cost a good part of that.
  explicit Staleness(const Objective& objective, double price = 0) : objective_(objective), price_(price) {}

  /// If so, the picture is taken to be renewed at this curvature.
  bool needs_renewal(ConstSpan curvature);
  void count_use() { ++uses_; }

 private:
  const Objective& objective_;
  double price_;
  bool has_picture_ = false;
  Buffer<float> curvatures_;  ///< per row and class, at the last renewal
  std::size_t uses_ = 0;      ///< since then
};

}  // namespace sparsefit
