#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

// The methods that a plan chooses below the level of a solver. Prices are in passes over the data (see pass_cost), and
// an infinite one rules a method out. The defaults suit any problem on any device; a test may force any other choice.

namespace sparsefit {

enum class SystemId : std::uint8_t { dense, diagonal, block, row_space };

/// How Newton systems are solved: by a dense factorisation, or by conjugate gradients with a preconditioner.
struct SystemChoice {
  SystemId id = SystemId::diagonal;
  std::size_t block_features = 0;
  double passes = INFINITY;      ///< about what one accurate solve costs; infinite if that cannot be foreseen
  bool may_have_fields = false;  ///< if it does, they replace the diagonal or a block over part of the features
  bool joins_classes = false;    ///< once solves get long, one block over all classes takes over
  bool has_float_rows = false;   ///< Hessian products use a dense copy in floats
  bool affords_dense = false;    ///< whatever `id` is, the dense system may tell ranks and separations
  bool has_exact_block = false;  ///< a gap may factor the block of the unpenalised weights
  double most_rough_products = INFINITY;  ///< after so many in one solve, the exact block becomes the preconditioner
  bool is_on_gpu = false;                 ///< so factors stay on the host, and a vector travels each way per product

  /// Whether the preconditioner is more than the diagonal.
  [[nodiscard]] bool is_factored() const {
    return may_have_fields || id == SystemId::block || id == SystemId::row_space;
  }
};

/// The kinds of step of `cd`, which takes whichever is cheapest, and what may help its sweeps.
struct CoordinateMethods {
  double sweep_passes = 0;  ///< of a step, until one has been measured
  double barrier_passes = INFINITY;
  bool has_gram = true;  ///< its price follows the working set
  bool has_block_steps = true;
  bool has_momentum = true;
};

/// What may help the epochs of `dual-cd` once they are slow. Both need all rows in this process's memory.
struct DualMethods {
  bool has_momentum = true;
  bool has_focus = true;
};

struct Methods {
  SystemChoice system = {};
  bool remembers_overshoots = true;  ///< in `newton`
  CoordinateMethods cd = {};
  DualMethods dual = {};
};

}  // namespace sparsefit
