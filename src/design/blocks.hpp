#pragma once

#include "design/sparse_matrix.hpp"

namespace sparsefit {

constexpr std::uint32_t kNoColumn = UINT32_MAX;

/// A cell for every row in some columns.
struct DenseBlock {
  const void* cells = nullptr;
  ValueType type = ValueType::doubles;  ///< or floats
  std::size_t width = 0;
  std::size_t row_step = 0;  ///< in cells; this or the next is 1
  std::size_t column_step = 1;
  /// Per place in a row, the matrix's column; kNoColumn makes it count as zeros. Null for 0, 1, 2 and so on.
  const std::uint32_t* columns = nullptr;
  const double* shifts = nullptr;  ///< per place, what is subtracted from its cells; null for nothing

  [[nodiscard]] std::uint32_t column_at(std::size_t place) const {
    return columns == nullptr ? static_cast<std::uint32_t>(place) : columns[place];
  }
  [[nodiscard]] double shift_at(std::size_t place) const { return shifts == nullptr ? 0 : shifts[place]; }
  [[nodiscard]] const void* cell(std::size_t row, std::size_t place) const {
    return static_cast<const char*>(cells) + (row * row_step + place * column_step) * bytes_per_value(type);
  }
  /// Calls `body` with the row's first cell, as a const float* or a const double*.
  template <class Body>
  void with_row(std::size_t row, const Body& body) const {
    type == ValueType::floats ? body(static_cast<const float*>(cell(row, 0)))
                              : body(static_cast<const double*>(cell(row, 0)));
  }
};

/// A band is a set of columns of which every row has exactly one, with the value 1, as a category's levels are.
struct BandBlock {
  const std::uint32_t* columns = nullptr;  ///< rows × count
  std::size_t count = 0;

  [[nodiscard]] std::span<const std::uint32_t> of_row(std::size_t row) const { return {columns + row * count, count}; }
};

/// A matrix in memory owned by someone else. Each column is in one block, and any block may be empty.
struct Blocks {
  Blocks() = default;
  Blocks(const SparseView& view)  // NOLINT(google-explicit-constructor): it is the same matrix
      : rows(view.rows), columns(view.columns), sparse(view), paged(view.paged), spill(view.spill) {}
  Blocks(std::size_t row_count, const DenseBlock& block)
      : rows(row_count), columns(block.width), dense(block), dense_nonzeros(rows * columns) {}

  std::size_t rows = 0;
  std::size_t columns = 0;
  DenseBlock dense;
  BandBlock bands;
  SparseView sparse;  ///< without offsets if it is empty
  std::uint64_t dense_nonzeros = 0;
  // As in SparseView. Only a matrix that is all sparse is ever paged.
  std::uint64_t paged = 0;
  const SpillSpace* spill = nullptr;

  [[nodiscard]] bool has_sparse() const { return sparse.offsets != nullptr; }
  [[nodiscard]] bool is_sparse() const { return dense.width == 0 && bands.count == 0; }
  [[nodiscard]] bool is_dense() const { return !has_sparse() && bands.count == 0; }
  /// The entries outside the dense block.
  [[nodiscard]] std::uint64_t scattered() const { return rows * bands.count + (has_sparse() ? sparse.nonzeros() : 0); }
  [[nodiscard]] std::uint64_t nonzeros() const { return dense_nonzeros + scattered(); }
  [[nodiscard]] std::uint64_t bytes() const {
    return rows * (dense.width * bytes_per_value(dense.type) + bands.count * sizeof(std::uint32_t)) +
           (has_sparse() ? sparse.bytes() : 0);
  }
  /// The narrowest that holds every value.
  [[nodiscard]] ValueType value_type() const {
    const ValueType of_dense = dense.shifts == nullptr ? dense.type : ValueType::doubles;
    return std::max(sparse.type, dense.width == 0 ? ValueType::ones : of_dense);
  }

  /// So many rows from `first` on.
  [[nodiscard]] Blocks slice(std::size_t first, std::size_t count) const {
    Blocks part = *this;
    part.rows = part.sparse.rows = count;
    part.dense_nonzeros = count * dense.width;
    part.dense.cells = dense.cell(first, 0);
    part.bands.columns += first * bands.count;
    if (has_sparse()) part.sparse.offsets += first;
    return part;
  }

  /// Calls `visit(column, value)` on the row's entries outside the dense block.
  template <class Visit>
  void for_each_scattered(std::size_t row, const Visit& visit) const {
    for (const std::uint32_t column : bands.of_row(row)) visit(column, 1.0);
    if (has_sparse()) sparse.for_each_in_row(row, visit);
  }

  /// The same on all its entries, in no particular order. A dense zero is none.
  template <class Visit>
  void for_each_in_row(std::size_t row, const Visit& visit) const {
    dense.with_row(row, [&](const auto* cells) {
      for (std::size_t place = 0; place < dense.width; ++place) {
        const double value = cells[place * dense.column_step] - dense.shift_at(place);
        if (value != 0 && dense.column_at(place) != kNoColumn) visit(dense.column_at(place), value);
      }
    });
    for_each_scattered(row, visit);
  }

  /// For visits out of order: asks for a row's entries, and for where those of a later row are.
  void prefetch(std::size_t row, std::size_t later_row) const {
    __builtin_prefetch(dense.cell(row, 0));
    __builtin_prefetch(bands.of_row(row).data());
    if (!has_sparse()) return;
    __builtin_prefetch(sparse.offsets + later_row);
    __builtin_prefetch(sparse.indices + sparse.offsets[row]);
    __builtin_prefetch(static_cast<const char*>(sparse.values) + sparse.offsets[row] * bytes_per_value(sparse.type));
  }
};

}  // namespace sparsefit
