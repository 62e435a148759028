#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/vector.hpp"
#include "base/error.hpp"
#include "base/portable.hpp"
#include "runtime/cluster.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// A gradient that lists only the features of one batch, in ascending order.
struct RowSparseGradient {
  std::vector<std::uint32_t> columns;
  std::vector<std::uint32_t> occurrences;  ///< the batch's rows that hold each
  std::vector<double> sums;                ///< columns × outputs
};

struct AdamStep {
  std::size_t first;  ///< the batch is order[first .. first + count)
  std::size_t count;
  double gain;  ///< turns the batch's sums into estimates of the sums over all rows
  double size;  ///< the learning rate times the bias correction √(1−β₂ᵗ)/(1−β₁ᵗ)
};

struct AdamSettings {
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  bool intercept = true;
  std::size_t batch_size = 1;
  BackwardStrategy strategy = BackwardStrategy::automatic;
  ConstSpan decay;  ///< per feature, its L2 factor divided by its number of rows; empty for none
  ConstSpan scale;  ///< per feature, the unit in which its weight moves; empty for 1
  Span weights;
  Span moments;                          ///< per weight, the first and the second moment
  Cluster* cluster = &Cluster::alone();  ///< the ranks that share each batch

  /// Moves one weight.
  struct Rule {
    double beta1, beta2, epsilon;
    SPARSEFIT_FORMULA void operator()(double gradient, double step, double& weight, double* moment) const {
      moment[0] = beta1 * moment[0] + (1 - beta1) * gradient;
      moment[1] = beta2 * moment[1] + (1 - beta2) * gradient * gradient;
      weight -= step * moment[0] / (sqrt(moment[1]) + epsilon);
    }
  };
  [[nodiscard]] Rule rule() const { return {beta1, beta2, epsilon}; }
};

/// The engines number a batch's entries in 32 bits.
inline void check_batch_entries(std::uint64_t entries) {
  if (entries >= INT32_MAX) throw InputError("a batch has more than 2 billion non-zeros. Lower ‹batch_size›.");
}

/// Lazy Adam: a step reads and writes only the features of its batch.
class AdamEngine {
 public:
  virtual ~AdamEngine() = default;
  /// `order` lists the rows, in host memory that stays valid for the epoch.
  virtual void begin_epoch(std::span<const std::uint64_t> order) = 0;
  virtual void run(std::span<const AdamStep> steps) = 0;
  /// The last step's loss gradient before `gain`, in host memory.
  virtual RowSparseGradient gradient() = 0;
};

}  // namespace sparsefit
