#include "python/margins.hpp"

#include "base/error.hpp"
#include "model/predictor.hpp"
#include "python/interruptible.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit::python {
namespace {

Blocks borrow_matrix(nb::handle matrix) {
  const bool is_csr = nb::isinstance<nb::tuple>(matrix);
  const auto values = nb::cast<nb::ndarray<nb::ro, nb::device::cpu>>(is_csr ? matrix[0] : matrix, false);
  const ValueType type = values.dtype() == nb::dtype<float>() ? ValueType::floats : ValueType::doubles;
  if (!is_csr) {
    const std::size_t rows = values.shape(0);
    const std::size_t width = values.shape(1);
    const bool is_by_column = rows > 1 && width > 1 && values.stride(0) == 1;
    return {rows, {values.data(), type, width, is_by_column ? 1 : width, is_by_column ? rows : 1}};
  }
  const auto starts = span_of(nb::cast<Vector<std::uint64_t>>(matrix[1], false));
  const auto indices = span_of(nb::cast<Vector<std::uint32_t>>(matrix[2], false));
  const auto width = nb::cast<std::size_t>(matrix[3]);
  std::uint32_t highest = 0;
  for (const std::uint32_t index : indices) highest = std::max(highest, index);
  if (starts.empty() || !std::ranges::is_sorted(starts) || starts.back() > std::min(values.size(), indices.size()) ||
      (!indices.empty() && highest >= width))
    throw InputError("the indptr or the indices of X point outside it. Build the matrix again.");
  return SparseView{starts.size() - 1, width, starts.data(), indices.data(), values.data(), type};
}

}  // namespace

nb::object margins(nb::handle x, nb::handle weights, const Vector<double>& intercept) {
  const Blocks rows = borrow_matrix(x);
  const Predictor predictor(borrow_matrix(weights), span_of(intercept));
  Buffer<double> out(rows.rows * intercept.size());
  // Work that takes no other thread stays in the caller's, since starting one takes longer.
  if ((rows.nonzeros() + rows.rows) * intercept.size() < kSmallestParallelWork) {
    predictor.margins(rows, out);
  } else {
    run_interruptibly(0, [&](const Context& /*context*/) { predictor.margins(rows, out); });
  }
  return to_numpy(std::move(out));
}

}  // namespace sparsefit::python
