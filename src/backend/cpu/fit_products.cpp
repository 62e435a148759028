#include "backend/cpu/fit_products.hpp"

#include "design/dense_products.hpp"
#include "design/sparse/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit::cpu {
namespace {

/// Transposing costs about as much as so many backward products, so a fit that needs no more does without.
constexpr std::size_t kProductsBeforeTranspose = 14;
/// With several classes, the rows' values outgrow the cache, so gathering wins only where the parts are this few.
constexpr std::size_t kMostPartsWithClasses = 8;
/// Fewer sums stay in a core's cache. Scattering is then faster, unless the product is long enough for many cores.
constexpr std::size_t kLeastGatheredSums = 32'768;
constexpr std::uint64_t kLeastGatheredEntries = 4'000'000;

}  // namespace

FitProducts::FitProducts(const TrainingRows& rows)
    : matrix_(rows.matrix),
      width_(rows.outputs),
      copies_(rows.compensated_products ? nullptr : rows.copies),
      scatter_(rows.matrix, rows.outputs, rows.compensated_products) {}

void FitProducts::forward(const RowProduct& product) const {
  if (!is_dense_) return multiply(product);
  multiply_dense({copies_->dense(), matrix_.rows, copies_->dense_stride()}, product);
}

/// Scattering has few parts where the columns are many, and then it also misses the cache.
bool FitProducts::gathers() {
  if (copies_ == nullptr || is_dense_ || matrix_.nonzeros() < kSmallestParallelWork) return false;
  if (matrix_.columns * width_ < kLeastGatheredSums && matrix_.nonzeros() < kLeastGatheredEntries) return false;
  return scatter_parts(matrix_) <= (width_ == 1 ? kMostParts - 1 : kMostPartsWithClasses) &&
         ++sparse_products_ > kProductsBeforeTranspose && copies_->has_room_to_transpose();
}

void FitProducts::backward(const double* row_values, bool squared, double* out) {
  if (!squared && copies_ != nullptr && copies_->suits_dense()) {
    is_dense_ = true;
    multiply_dense_transposed({copies_->dense(), matrix_.rows, copies_->dense_stride()}, matrix_.columns, row_values,
                              width_, out);
  } else if (gathers()) {
    const std::vector<double> zeros(width_);
    multiply({.matrix = copies_->transposed(),
              .table = row_values,
              .width = width_,
              .out = out,
              .bias = zeros.data(),
              .squared = squared});
  } else {
    squared ? scatter_.run_squared(row_values, out) : scatter_.run(row_values, out);
  }
}

}  // namespace sparsefit::cpu
