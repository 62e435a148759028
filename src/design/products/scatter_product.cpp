#include "design/products/scatter_product.hpp"

#include "design/paging.hpp"
#include "design/row_parts.hpp"
#include "linalg/vector_kernels.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

ScatterProduct::ScatterProduct(const Blocks& matrix, std::size_t width, bool compensated)
    : matrix_(matrix),
      width_(width),
      compensated_(compensated),
      cuts_(cut_rows(matrix, matrix.scattered() == 0 ? 1 : scatter_parts(matrix))),
      plain_sums_(Buffer<double>::in(matrix.spill)) {}

void ScatterProduct::add_bands(const double* row_values, std::size_t part, double* __restrict sums) const {
  for (std::size_t k = 0; k < width_ && matrix_.bands.count > 0; ++k) {
    for (std::size_t row = cuts_[part]; row < cuts_[part + 1]; ++row) {
      const double value = row_values[row * width_ + k];
      for (const std::uint32_t column : matrix_.bands.of_row(row)) sums[column * width_ + k] += value;
    }
  }
}

template <class Sum>
void ScatterProduct::scatter(Kernel<Sum> kernel, const double* row_values, Sum* first_part, Sum* other_parts) const {
  parallel_tasks(parts(), matrix_.scattered() * width_, [&](std::size_t part) {
    Sum* sums = part == 0 ? first_part : other_parts + (part - 1) * stride();
    std::fill_n(sums, size(), Sum{});
    if constexpr (std::is_same_v<Sum, double>) add_bands(row_values, part, sums);
    if (!matrix_.has_sparse()) return;
    for_row_blocks(matrix_.sparse, cuts_[part], cuts_[part + 1], [&](std::size_t begin, std::size_t end) {
      kernel(matrix_.sparse, row_values, width_, begin, end, sums);
    });
  });
}

void ScatterProduct::run_plain(Kernel<double> kernel, const double* row_values, double* out) {
  plain_sums_.resize((parts() - 1) * stride());
  scatter(kernel, row_values, out, plain_sums_.data());
  if (parts() == 1) return;
  std::vector<Summand> terms{{1, {out, size()}}};
  for (std::size_t first = 0; first < plain_sums_.size(); first += stride())
    terms.push_back({1, {&plain_sums_[first], size()}});
  linalg::combine(terms, {out, size()});
}

void ScatterProduct::run(const double* row_values, double* out) {
  if (!compensated_) return run_plain(scatter_rows, row_values, out);
  compensated_sums_.resize(parts() * stride());
  scatter<CompensatedSum>(scatter_rows, row_values, compensated_sums_.data(), compensated_sums_.data() + stride());
  parallel_elements(size(), [&](std::size_t index) {
    CompensatedSum total;
    for (std::size_t part = 0; part < parts(); ++part) total.add(compensated_sums_[part * stride() + index]);
    out[index] = total.value();
  });
}

void ScatterProduct::run_squared(const double* row_values, double* out) {
  run_plain(scatter_squared_rows, row_values, out);
}

}  // namespace sparsefit
