#include "backend/cpu/matrix_products.hpp"

#include "backend/cpu/vector_kernels.hpp"
#include "backend/row_parts.hpp"
#include "core/paging.hpp"
#include "core/parallel.hpp"

namespace sparsefit::cpu {

void multiply(const RowProduct& product) {
  const std::size_t work = (product.matrix.nonzeros() + product.matrix.rows) * product.width;
  const auto cuts = cut_rows(
      product.matrix, std::min<std::size_t>(work / (1 << 15) + 1, product.matrix.paged == 0 ? 32 * thread_count() : 4));
  parallel_tasks(cuts.size() - 1, work, [&](std::size_t part) {
    for_row_blocks(product.matrix, cuts[part], cuts[part + 1],
                   [&](std::size_t begin, std::size_t end) { multiply_rows(product, begin, end); });
  });
}

ScatterProduct::ScatterProduct(const SparseView& matrix, std::size_t width, bool compensated)
    : matrix_(matrix), width_(width), compensated_(compensated), cuts_(cut_rows(matrix, scatter_parts(matrix))) {}

void ScatterProduct::run(const double* row_values, double* out) {
  const std::size_t parts = cuts_.size() - 1;
  const std::size_t size = matrix_.columns * width_;
  const std::size_t stride = size + 16;  // keeps the parts off each other's cache lines
  const std::size_t work = matrix_.nonzeros() * width_;
  const auto scatter = [&]<class Sum>(std::size_t part, Sum* sums) {
    std::fill_n(sums, size, Sum{});
    for_row_blocks(matrix_, cuts_[part], cuts_[part + 1], [&](std::size_t begin, std::size_t end) {
      scatter_rows(matrix_, row_values, width_, begin, end, sums);
    });
  };
  if (compensated_) {
    compensated_sums_.resize(parts * stride);
    parallel_tasks(parts, work, [&](std::size_t part) { scatter(part, &compensated_sums_[part * stride]); });
    parallel_elements(size, [&](std::size_t index) {
      CompensatedSum total;
      for (std::size_t part = 0; part < parts; ++part) total.add(compensated_sums_[part * stride + index]);
      out[index] = total.value();
    });
    return;
  }
  plain_sums_.resize((parts - 1) * stride);
  const auto sums_of = [&](std::size_t part) { return part == 0 ? out : &plain_sums_[(part - 1) * stride]; };
  parallel_tasks(parts, work, [&](std::size_t part) { scatter(part, sums_of(part)); });
  if (parts == 1) return;
  std::vector<Term> terms;
  terms.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) terms.push_back({1, {sums_of(part), size}});
  combine(terms, {out, size});
}

}  // namespace sparsefit::cpu
