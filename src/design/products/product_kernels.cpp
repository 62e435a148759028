#include "design/products/product_kernels.hpp"

#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "design/products/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include "design/products/row-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

/// The entry up to which rows may stream. 0 when the dense vector fits the cache anyway.
std::uint64_t streaming_end(const SparseView& matrix) {
  const std::uint64_t last = matrix.offsets[matrix.rows];
  return matrix.columns > 16'384 && last > LookAhead().near ? last - LookAhead().near : 0;
}

template <class Values>
struct Squares {
  Values values;
  HWY_INLINE double operator[](std::uint64_t entry) const { return double{values[entry]} * values[entry]; }
};

template <class Values>
void multiply_typed(const SparseView matrix, const RowProduct product, Values values, std::size_t begin,
                    std::size_t end) {
  const auto& [table, width, out, bias, subtract, compensated, squared] = product;
  if (compensated) {
    for (std::size_t i = begin; i < end; ++i) {
      const Row row(matrix, values, i);
      for (std::size_t k = 0; k < width; ++k) {
        CompensatedSum sum{bias[k]};
        if (subtract != nullptr) sum.add(-subtract[i * width + k]);
        for (auto e = row.begin; e < row.end; ++e) sum.add_product(values[e], table[row.indices[e] * width + k]);
        out[i * width + k] = sum.value();
      }
    }
  } else if (width == 1) {
    const double start = bias[0];
    const std::uint64_t streams_to = streaming_end(matrix);
    for (std::size_t i = begin; i < end; ++i) {
      const Row row(matrix, values, i);
      const double dot = row.end < streams_to ? row.template dot<true>(table) : row.dot(table);
      out[i] = dot + (subtract == nullptr ? start : start - subtract[i]);
    }
  } else {
    for (std::size_t i = begin; i < end; ++i) {
      Row(matrix, values, i).dot(table, width, out + i * width);
      for (std::size_t k = 0; k < width; ++k) out[i * width + k] += bias[k];
      for (std::size_t k = 0; k < width && subtract != nullptr; ++k) out[i * width + k] -= subtract[i * width + k];
    }
  }
}

void multiply_any(const SparseView& matrix, const RowProduct& product, std::size_t begin, std::size_t end) {
  matrix.with_values([&]<class Values>(Values values) {
    product.squared ? multiply_typed(matrix, product, Squares<Values>{values}, begin, end)
                    : multiply_typed(matrix, product, values, begin, end);
  });
}

template <class Values>
void scatter_typed(const SparseView& matrix, Values values, const double* row_values, std::size_t width,
                   std::size_t begin, std::size_t end, double* sums) {
  if (width == 1 && matrix.columns == 1) {
    double sum = sums[0];  // in a register, since every addition waits for the last
    for (std::size_t i = begin; i < end; ++i) {
      if (matrix.offsets[i] != matrix.offsets[i + 1]) sum += row_values[i] * values[matrix.offsets[i]];
    }
    sums[0] = sum;
  } else if (width == 1) {
    const std::uint64_t streams_to = streaming_end(matrix);
    for (std::size_t i = begin; i < end; ++i) {
      if (row_values[i] == 0) continue;  // as for the rows that a fold holds out
      const Row row(matrix, values, i);
      row.end < streams_to ? row.template add_to<true>(sums, row_values[i]) : row.add_to(sums, row_values[i]);
    }
  } else {
    for (std::size_t i = begin; i < end; ++i) Row(matrix, values, i).add_to(sums, width, row_values + i * width);
  }
}

void scatter_plain(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                   std::size_t end, double* sums) {
  matrix.with_values([&](auto values) { scatter_typed(matrix, values, row_values, width, begin, end, sums); });
}

void scatter_squares(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                     std::size_t end, double* sums) {
  matrix.with_values([&]<class Values>(Values values) {
    scatter_typed(matrix, Squares<Values>{values}, row_values, width, begin, end, sums);
  });
}

void scatter_compensated(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                         std::size_t end, CompensatedSum* sums) {
  matrix.with_values([=](auto values) {
    for (std::size_t i = begin; i < end; ++i) {
      const Row row(matrix, values, i);
      for (std::size_t k = 0; k < width; ++k) {
        const double factor = row_values[i * width + k];
        for (auto e = row.begin; e < row.end; ++e) sums[row.indices[e] * width + k].add_product(values[e], factor);
      }
    }
  });
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

void multiply_rows(const SparseView& matrix, const RowProduct& product, std::size_t begin, std::size_t end) {
  SPARSEFIT_BEST(multiply_any)(matrix, product, begin, end);
}

void scatter_rows(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                  std::size_t end, double* sums) {
  SPARSEFIT_BEST(scatter_plain)(matrix, row_values, width, begin, end, sums);
}

void scatter_rows(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                  std::size_t end, CompensatedSum* sums) {
  SPARSEFIT_BEST(scatter_compensated)(matrix, row_values, width, begin, end, sums);
}

void scatter_squared_rows(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                          std::size_t end, double* sums) {
  SPARSEFIT_BEST(scatter_squares)(matrix, row_values, width, begin, end, sums);
}

}  // namespace sparsefit
#endif
