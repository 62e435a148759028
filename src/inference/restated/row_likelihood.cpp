#include "inference/restated/row_likelihood.hpp"

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kRowsPerSum = 4096;
/// A Newton step moves a separated row's margin by about 1, and soon the others' by next to nothing.
constexpr double kSeparatingMove = 0.5;
constexpr double kRestingMove = 1e-6;

}  // namespace

RowLikelihood::RowLikelihood(const RestatedFit& fit, ConstSpan parameters)
    : fit_(fit),
      rows_(fit.problem().rows()),
      traits_(rows_.traits()),
      width_(fit.width()),
      products_(rows_.matrix, width_),
      margins_(forward(parameters)),
      slopes_(margins_.size()),
      bends_(margins_.size()),
      gone_(Buffer<std::uint8_t>::zeros(rows() * rows_.outputs)) {
  for (std::size_t i = 0; i < margins_.size() && !rows_.origins.empty(); ++i) {
    const double* own = &rows_.origins[i / width_ * rows_.outputs];
    margins_[i] -= rows_.outputs == 1 ? own[0] : own[i % width_ + 1] - own[0];
  }
  differentiate();
}

Buffer<double> RowLikelihood::forward(ConstSpan parameters) const {
  Buffer<double> out(rows() * width_);
  products_.forward(parameters.data(), parameters.last(width_).data(), nullptr, out.data());
  return out;
}

Buffer<double> RowLikelihood::backward(ConstSpan values, bool squared) {
  auto out = Buffer<double>::zeros(fit_.size());
  products_.backward(values.data(), squared, out.data());
  for (std::size_t k = 0; k < width_; ++k) {
    double sum = 0;
    for (std::size_t i = k; i < values.size(); i += width_) sum += values[i];
    out[fit_.intercept() * width_ + k] = sum;
  }
  return out;
}

Buffer<double> RowLikelihood::bend(ConstSpan change) {
  Buffer<double> bent(change.size());
  parallel_elements(rows(), [&](std::size_t row) {
    const std::size_t first = row * width_;
    const double mean = width_ == 1 ? 0 : dot(&bends_[first], &change[first], width_);
    for (std::size_t i = first; i < first + width_; ++i)
      bent[i] = (width_ == 1 ? 1 : rows_.weights[row]) * bends_[i] * (change[i] - mean);
  });
  return backward(bent);
}

double RowLikelihood::differentiate_classes(std::size_t row) {
  const auto label = static_cast<std::size_t>(rows_.targets[row]);
  const auto margin_of = [&](std::size_t k) {
    return gone_[row * rows_.outputs + k] != 0 ? -INFINITY : (k == 0 ? 0 : margins_[row * width_ + k - 1]);
  };
  double peak = margin_of(label);
  for (std::size_t k = 0; k <= width_; ++k) peak = larger(peak, margin_of(k));
  double* p = &bends_[row * width_];
  double total = std::exp(margin_of(0) - peak);
  for (std::size_t k = 0; k < width_; ++k) total += p[k] = std::exp(margin_of(k + 1) - peak);
  for (std::size_t k = 0; k < width_; ++k) {
    p[k] /= total;
    slopes_[row * width_ + k] = rows_.weights[row] * (p[k] - (k + 1 == label ? 1 : 0));
  }
  return rows_.weights[row] * (peak - margin_of(label) + std::log(total));
}

void RowLikelihood::differentiate() {
  std::vector<double> sums(divide_up(rows(), kRowsPerSum));
  parallel_pieces(rows(), kRowsPerSum, 16 * margins_.size(), [&](std::size_t begin, std::size_t end) {
    double& sum = sums[begin / kRowsPerSum];
    for (std::size_t row = begin; row < end && width_ > 1; ++row) sum += differentiate_classes(row);
    if (width_ > 1) return;
    sum = with_scalar_loss(rows_.loss, [&](const auto& loss) {
      double total = 0;
      for (std::size_t row = begin; row < end; ++row) {
        const Taylor own = counts(row) ? loss.at(margins_[row], rows_.targets[row]) : Taylor{0, 0, 0};
        total += rows_.weights[row] * own.value;
        slopes_[row] = rows_.weights[row] * own.slope;
        bends_[row] = rows_.weights[row] * own.curvature;
      }
      return total;
    });
  });
  loss_ = 0;
  for (const double sum : sums) loss_ += sum;
}

void RowLikelihood::move(ConstSpan change, double length) {
  add_scaled(length, change.data(), change.size(), margins_.data());
  differentiate();
}

double RowLikelihood::reach(ConstSpan change) const {
  double most = 0;
  for (std::size_t row = 0; row < rows(); ++row) {
    for (std::size_t i = row * width_; counts(row) && i < (row + 1) * width_; ++i)
      most = larger(most, width_ == 1 || bends_[i] > 0 ? std::fabs(change[i]) : 0);
  }
  return most;
}

bool RowLikelihood::expect_curvature() {
  // Poisson's link is canonical, so its curvature does not depend on the target.
  if (!traits_.has_log_link || (traits_.exposure_power == 0 && traits_.parameter.empty())) return false;
  with_scalar_loss(rows_.loss, [&](const auto& loss) {
    parallel_elements(rows(), [&](std::size_t row) {
      if (counts(row)) bends_[row] = rows_.weights[row] * loss.at(margins_[row], loss.predict(margins_[row])).curvature;
    });
  });
  return true;
}

double RowLikelihood::open_end(std::size_t row) const {
  if (traits_.gives_probabilities) return std::trunc(rows_.targets[row]);  // a share has neither
  return traits_.has_log_link && rows_.targets[row] == 0 ? -1 : 0;
}

void RowLikelihood::separate_by_columns(std::span<std::uint8_t> is_separating) {
  constexpr std::uint8_t kCannotRise = 1, kCannotFall = 2;
  if (width_ > 1 || !(traits_.gives_probabilities || traits_.has_log_link)) return;
  Buffer<std::uint8_t> limited(fit_.first_function());
  for (std::size_t column = 0; column < limited.size(); ++column) {
    const auto [lower, upper] = fit_.limits(column);
    const bool is_free = fit_.penalty(column) == 0;
    limited[column] =
        (is_free && std::isinf(upper) ? 0 : kCannotRise) | (is_free && std::isinf(lower) ? 0 : kCannotFall);
  }
  const Design& matrix = fit_.problem().data().matrix;  // whose zeros are not shifted
  const auto is_open = [](std::uint8_t stops) { return stops == kCannotRise || stops == kCannotFall; };
  while (std::ranges::count(limited, kCannotRise | kCannotFall) < std::ssize(limited)) {
    Buffer<std::uint8_t> stops{std::span<const std::uint8_t>(limited)};
    for (std::size_t row = 0; row < rows(); ++row) {
      if (!counts(row)) continue;
      matrix.for_each_in_row(row, [&, end = open_end(row)](std::uint32_t column, double value) {
        stops[column] |= (end * value > 0 ? 0 : kCannotRise) | (end * value < 0 ? 0 : kCannotFall);
      });
    }
    bool has_found = false;
    for (std::size_t row = 0; row < rows() && (row > 0 || std::ranges::any_of(stops, is_open)); ++row) {
      if (!counts(row)) continue;
      matrix.for_each_in_row(row, [&](std::uint32_t column, double /*value*/) {
        if (!is_open(stops[column])) return;
        gone_[row] = is_separating[column] = 1;
        has_found = true;
      });
    }
    if (!has_found) return;
    differentiate();
  }
}

bool RowLikelihood::separate_along(ConstSpan change) {
  if (!traits_.gives_probabilities && !traits_.has_log_link) return false;
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < gone_.size(); ++i) {
    const std::size_t row = i / rows_.outputs;
    if (gone_[i] != 0 || rows_.weights[row] == 0) continue;
    const auto change_of = [&](std::size_t k) { return k == 0 ? 0 : change[row * width_ + k - 1]; };
    double gain = 0;
    if (width_ > 1) {
      gain = change_of(static_cast<std::size_t>(rows_.targets[row])) - change_of(i % rows_.outputs);
    } else {
      gain = open_end(row) == 0 ? -std::fabs(change[row]) : open_end(row) * change[row];
    }
    if (!(gain > -kRestingMove)) return false;
    if (gain > kSeparatingMove) found.push_back(i);
  }
  for (const std::size_t i : found) gone_[i] = 1;
  if (!found.empty()) differentiate();
  return !found.empty();
}

}  // namespace sparsefit
