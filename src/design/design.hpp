#pragma once

#include <memory>

#include "design/layouts.hpp"

namespace sparsefit {

/// Up to this many multiplications per product, accuracy is worth more than the time it takes. Only sparse rows have
/// such products, so smaller data stays in those.
constexpr std::uint64_t kMostCompensatedWork = 100'000;

/// The columns of one of a table's terms, or of a part of one, such as a date's months.
struct TermColumns {
  std::size_t term = 0;
  std::span<const std::uint32_t> columns;
  bool is_field = false;  ///< no row has two of them
};

/// Columns whose entries are not stored. Only products with vectors see them.
class ComputedColumns {
 public:
  virtual ~ComputedColumns() = default;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// out += X · table, for `width` vectors.
  virtual void add_forward(const double* table, std::size_t width, double* out) const = 0;
  /// out = Xᵀ · row_values. With the entries `squared`, it may be a little too large.
  virtual void backward(const double* row_values, std::size_t width, bool squared, double* out) const = 0;
};

/// The matrix of a fit, with every other layout of it. Each of those is made on first use, from any thread, and is
/// shared by all copies of this object. Whether one is allowed follows from the sizes alone, so fits repeat.
class Design : public Blocks {
 public:
  Design() : Design(Blocks()) {}
  Design(const SparseView& view) : Design(Blocks(view)) {}  // NOLINT(google-explicit-constructor): as Blocks
  explicit Design(const Blocks& blocks, std::shared_ptr<const void> storage = {}, std::vector<TermColumns> terms = {});

  /// If this is set, it gives the last columns, which no block has.
  std::shared_ptr<const ComputedColumns> computed;

  /// Empty unless the data is a table.
  [[nodiscard]] std::span<const TermColumns> terms() const;
  /// Other values in the same columns, which get copies of their own.
  [[nodiscard]] Design with_blocks(const Blocks& blocks) const;
  /// Allows optional copies of up to so many bytes in all. `counts` has the non-zeros of each column.
  void allow_copies(double bytes, std::span<const std::uint64_t> counts) {
    budget_ = bytes;
    counts_ = counts;
  }

  /// The layout with the fastest exact products: this one or, for well-filled sparse rows, a dense copy.
  [[nodiscard]] const Blocks& fastest() const;
  [[nodiscard]] bool suits_dense() const;

  /// A layout whose well-filled columns are dense floats, for products that only shape a step.
  [[nodiscard]] const Blocks& in_floats() const;
  /// What making that costs, and what it saves on each product; nothing if it is not allowed, or would gain little.
  struct Bargain {
    double price = 0;
    double saving = 0;
  };
  [[nodiscard]] Bargain float_bargain() const;

  /// For the methods that know no other layout. It is a copy unless the matrix is all sparse.
  [[nodiscard]] SparseView as_rows() const;
  [[nodiscard]] SparseView transposed() const;
  [[nodiscard]] bool has_room_to_transpose() const;
  /// Where a GPU keeps its copy from one fit to the next.
  [[nodiscard]] std::shared_ptr<void>& on_device() const;

  /// What the copies in host memory take so far.
  [[nodiscard]] std::uint64_t copied_bytes() const;

 private:
  struct Shared;
  struct FloatPlan;
  [[nodiscard]] ValueType dense_type() const { return std::max(value_type(), ValueType::floats); }
  [[nodiscard]] double dense_copy_bytes() const;
  /// Of one product with a vector, on the fastest layout.
  [[nodiscard]] double product_cost() const;
  [[nodiscard]] FloatPlan plan_floats() const;

  std::shared_ptr<Shared> shared_;
  double budget_ = 0;
  std::span<const std::uint64_t> counts_;
};

}  // namespace sparsefit
