#include "fit/diagnosis/row_span.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "base/error.hpp"
#include "linalg/dense_kernels.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The projection's margins may miss the vector's by this share. Its own error is at most the condition number more.
constexpr double kMarginMiss = 1e-11;
constexpr int kMostProjectionPasses = 50'000;
/// The gradients that are kept may have so many numbers per non-zero of the data, or so many in all.
constexpr double kKeptPerNonzero = 2;
constexpr double kLeastKeptNumbers = 1.5e6;
/// Without rounding, a gradient is orthogonal to the earlier ones. One that keeps less of its square is mostly
/// rounding.
constexpr double kLeastNewShare = 1e-4;

/// The first gradients of conjugate gradients, normalised. Rounding would bring their directions back again and again,
/// most of all those of the largest columns.
class KeptGradients {
 public:
  KeptGradients(std::size_t size, double numbers) : size_(size), most_(static_cast<std::size_t>(numbers) / size) {}

  /// Takes their directions out of the gradient, and keeps it too if there is room. Returns false, and forgets them
  /// instead, if next to nothing would be left.
  bool make_orthogonal(Span gradient) {
    Buffer<double> rest{ConstSpan(gradient)};
    for (std::size_t first = 0; first < kept_.size(); first += size_)
      add_scaled(-dot(&kept_[first], rest.data(), size_), &kept_[first], size_, rest.data());
    const bool is_new = square_of(rest) > kLeastNewShare * square_of(gradient);
    if (is_new) std::ranges::copy(rest, gradient.begin());
    if (!is_new) kept_.clear();
    if (kept_.size() < most_ * size_) {
      const double norm = std::sqrt(square_of(gradient));
      std::ranges::transform(gradient, kept_.extend(size_), [&](double part) { return part / norm; });
    }
    return is_new;
  }

  static double square_of(ConstSpan vector) { return dot(vector.data(), vector.data(), vector.size()); }

 private:
  std::size_t size_, most_;
  Buffer<double> kept_;
};

TrainingRows with_one_output(TrainingRows rows) {
  rows.loss = Squared();
  rows.outputs = 1;
  return rows;
}

}  // namespace

RowSpan::RowSpan(Objective& objective, std::vector<Column> columns)
    : objective_(objective),
      problem_(objective.problem()),
      columns_(std::move(columns)),
      backend_(make_cpu_backend(with_one_output(problem_.rows()))),
      weights_(problem_.features() + 1) {}

void RowSpan::multiply(ConstSpan vector, Span margins) {
  std::ranges::fill(weights_, 0);
  CompensatedSum offset;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const auto [j, factor] = columns_[at];
    offset.add((weights_[j] = factor * vector[at]) * problem_.moments(j).mean);
  }
  if (problem_.has_intercept()) weights_[problem_.features()] = -offset.value();
  backend_->forward(weights_, Product::change, margins);
  const ConstSpan row_weights = problem_.rows().weights;
  parallel_elements(margins.size(), [&](std::size_t row) { margins[row] = row_weights[row] > 0 ? margins[row] : 0; });
}

void RowSpan::multiply_transposed(ConstSpan margins, Span vector) {
  backend_->backward(margins, weights_);
  objective_.cluster().sum(weights_);
  const double total = problem_.has_intercept() ? weights_[problem_.features()] : 0;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const auto [j, factor] = columns_[at];
    vector[at] = factor * (weights_[j] - problem_.moments(j).mean * total);
  }
}

double RowSpan::dot_rows(ConstSpan left, ConstSpan right) {
  return objective_.cluster().total(backend_->dot(left, right));
}

// Conjugate gradients on ‖A · part − A · vector‖² from part = 0 only ever add rows of A, so they end at the projection.
// Scaling the columns to help them would change which weights are the shortest.
std::optional<Buffer<double>> RowSpan::project(ConstSpan vector, double negligible) {
  const std::size_t size = columns_.size();
  const Design& matrix = problem_.rows().matrix;
  auto part = Buffer<double>::zeros(size);
  auto direction = Buffer<double>::zeros(size);
  Buffer<double> gradient(size);
  auto miss = Buffer<double>::in(matrix.spill, matrix.rows);
  auto change = Buffer<double>::in(matrix.spill, matrix.rows);
  const double wanted =
      larger(kKeptPerNonzero * static_cast<double>(problem_.data().total_nonzeros), kLeastKeptNumbers);
  KeptGradients kept(size, objective_.cluster().of_leader(smaller(wanted, problem_.spare_bytes() / sizeof(double))));
  multiply(vector, miss);
  double enough = kMarginMiss * kMarginMiss * dot_rows(miss, miss);
  // Where the columns' parts cancel, the margins themselves are not known that well.
  for (const Column& column : columns_) {
    enough += std::pow(kValueRounding * weights_[column.index], 2) * problem_.moments(column.index).mean_square() *
              static_cast<double>(problem_.data().total_rows);
  }
  double last_square = INFINITY;
  for (int pass = 0; dot_rows(miss, miss) > enough; ++pass) {
    if (objective_.should_stop()) throw CutShort();
    if (pass == kMostProjectionPasses) return std::nullopt;
    objective_.count_passes(1 / static_cast<double>(problem_.outputs()));
    multiply_transposed(miss, gradient);
    if (!kept.make_orthogonal(gradient)) last_square = INFINITY;
    const double square = KeptGradients::square_of(gradient);
    backend_->assign(direction, {{1, gradient}, {square / std::exchange(last_square, square), direction}});
    multiply(direction, change);
    const double length = dot_rows(miss, change) / dot_rows(change, change);
    if (!std::isfinite(length)) return std::nullopt;
    backend_->assign(part, {{1, part}, {length, direction}});
    backend_->assign(miss, {{1, miss}, {-length, change}});
    backend_->assign(gradient, {{1, vector}, {-1, part}});
    if (KeptGradients::square_of(gradient) < negligible * negligible) return Buffer<double>(vector);
  }
  return part;
}

}  // namespace sparsefit
