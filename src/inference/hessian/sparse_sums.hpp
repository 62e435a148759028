#pragma once

#include <vector>

#include "linalg/symmetric_matrix.hpp"

namespace sparsefit {

struct SparseEntry {
  std::uint32_t place;
  double value;
};
using SparseVector = std::vector<SparseEntry>;

/// Adds up entries of a vector, in a time that does not depend on its size.
class SparseSum {
 public:
  explicit SparseSum(std::size_t size) : slots_(size) {}

  void add(std::size_t place, double value) {
    std::uint32_t& slot = slots_[place];
    if (slot == 0) {
      entries_.push_back({static_cast<std::uint32_t>(place), 0});
      slot = static_cast<std::uint32_t>(entries_.size());
    }
    entries_[slot - 1].value += value;
  }
  [[nodiscard]] const SparseVector& entries() const { return entries_; }
  void clear() {
    for (const SparseEntry& entry : entries_) slots_[entry.place] = 0;
    entries_.clear();
  }

 private:
  std::vector<std::uint32_t> slots_;  ///< per place, 1 + where its entry is
  SparseVector entries_;
};

/// Σ weight · x xᵀ. Well-filled vectors go through dense products, and the others' entries meet pair by pair.
class OuterSum {
 public:
  explicit OuterSum(std::size_t size);

  /// The weight is not negative.
  void add(const SparseVector& x, double weight);
  /// Both triangles.
  SymmetricMatrix finish();

 private:
  void flush();

  SymmetricMatrix sum_, pairs_;
  Buffer<double> panel_;
  std::size_t panel_rows_ = 0;
};

/// xᵀ A y, for a matrix with both triangles.
double bilinear(const SparseVector& x, const SymmetricMatrix& matrix, const SparseVector& y);

/// A B A, for matrices with both triangles.
SymmetricMatrix enclosed(const SymmetricMatrix& outer, SymmetricMatrix inner);

}  // namespace sparsefit
