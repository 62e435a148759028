#include "model/predictor.hpp"

#include "design/products/products.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

Predictor::Predictor(const Model& model, std::span<const std::uint32_t> positions) : intercept_(model.intercept) {
  if (!model.null_weights.empty()) null_weights_ = gather_rows(model.null_weights, 1, positions);
  if (model.scheme == Scheme::single) {
    table_ = gather_rows(model.weights, model.outputs(), positions);
    weights_ = {positions.size(), {table_.data(), ValueType::doubles, model.outputs(), model.outputs()}};
  } else {
    by_column_ = model.weights_by_column(positions);
    weights_ = by_column_.view();
  }
}

void Predictor::margins(const Blocks& x, std::span<double> out) const {
  const std::size_t outputs = intercept_.size();
  if (!weights_.has_sparse()) {
    return multiply(x, {.table = static_cast<const double*>(weights_.dense.cells),
                        .width = outputs,
                        .out = out.data(),
                        .bias = intercept_.data(),
                        .compensated = outputs == 1});
  }
  parallel_pieces(x.rows, 256, x.nonzeros() * outputs, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      double* own = &out[row * outputs];
      std::ranges::copy(intercept_, own);
      x.for_each_in_row(row, [&](std::uint32_t column, double value) {
        weights_.sparse.for_each_in_row(column, [&](std::uint32_t k, double weight) { own[k] += value * weight; });
      });
    }
  });
}

void Predictor::null_margins(const Blocks& x, std::span<double> out) const {
  const double no_intercept = 0;
  if (null_weights_.empty()) return std::fill(out.begin(), out.end(), 0);
  multiply(x, {.table = null_weights_.data(), .out = out.data(), .bias = &no_intercept});
}

void add_offsets(std::span<const double> offsets, std::span<double> margins) {
  if (offsets.empty()) return;
  const std::size_t outputs = margins.size() / offsets.size();
  for (std::size_t i = 0; i < margins.size(); ++i) margins[i] += offsets[i / outputs];
}

}  // namespace sparsefit
