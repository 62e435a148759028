#include "objective/preconditioners/staleness.hpp"

#include <cmath>

#include "linalg/piecewise.hpp"

namespace sparsefit {
namespace {

/// A smaller share of change in the curvatures costs conjugate gradients a product or two.
constexpr double kMostChange = 0.3;
/// A few rows may matter far more than their share. So many uses cost about as much as a renewal.
constexpr double kMostUses = 20;

}  // namespace

bool Staleness::needs_renewal(ConstSpan curvature) {
  const TrainingRows& rows = objective_.problem().rows();
  const bool is_first = !std::exchange(has_picture_, true);
  if (!is_first && rows.traits().is_quadratic) return false;
  if (is_first) curvatures_ = Buffer<float>::zeros(curvature.size());
  Buffer<float> now(curvature.size());
  std::array<double, 2> sums{};
  sum_pieces(
      rows.matrix.rows, kPiece, 4 * now.size(), sums, [&](std::size_t begin, std::size_t end, CompensatedSum* parts) {
        double change = 0;
        double total = 0;
        for (std::size_t row = begin, i = row * rows.outputs; row < end; ++row) {
          for (std::size_t k = 0; k < rows.outputs; ++k, ++i) {
            now[i] =
                static_cast<float>(rows.outputs > 1 ? class_variance(curvature[i], rows.weights[row]) : curvature[i]);
            change += std::fabs(now[i] - curvatures_[i]);
            total += now[i];
          }
        }
        parts[0].add(change);
        parts[1].add(total);
      });
  objective_.cluster().sum(sums);
  const double enough_uses = sums[0] < kMostChange * sums[1] ? larger(kMostUses, price_) : price_ / 2;
  if (!is_first && static_cast<double>(uses_) < enough_uses) return false;
  curvatures_ = std::move(now);
  uses_ = 0;
  return true;
}

}  // namespace sparsefit
