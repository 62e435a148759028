#pragma once

#include "objective/problem/problem.hpp"

namespace sparsefit {

enum class SystemId : std::uint8_t { dense, diagonal, block, row_space };

/// How Newton systems are solved, by predicted cost (see kSparseEntryCost).
struct SystemChoice {
  SystemId id = SystemId::diagonal;
  std::size_t block_features = 0;
  double passes = INFINITY;      ///< about what one accurate solve costs; infinite if that cannot be foreseen
  bool may_have_fields = false;  ///< if it does, they replace the diagonal or a block over part of the features
  bool has_float_rows = false;   ///< Hessian products are faster on a dense copy in floats

  /// Whether the preconditioner is more than the diagonal.
  [[nodiscard]] bool is_factored() const {
    return may_have_fields || id == SystemId::block || id == SystemId::row_space;
  }
};

/// The doubles that a preconditioner may keep.
double room_for_dense_numbers(const Problem& problem);

/// Collective. Paged data gets only the dense system or the diagonal.
SystemChoice choose_system(const Problem& problem, const Penalty& penalty, bool is_on_host);

}  // namespace sparsefit
