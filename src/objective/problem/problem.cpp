#include "objective/problem/problem.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "objective/problem/limits.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

/// Up to this many multiplications per product, accuracy is worth more than the time it takes.
constexpr std::uint64_t kMostCompensatedWork = 100'000;
/// The folds of a cross-validation run at once, so each gets little room for copies of the matrix.
constexpr double kBytesPerFold = 5e7;
/// Below this squared mean over variance, a mean's rounding is nothing beside the spread.
constexpr double kMostPlainOffset = 1e12;

}  // namespace

Problem::Problem(Context context, const Dataset& data, const FitOptions& options,
                 std::span<const std::uint8_t> held_out, std::size_t folds)
    : context_(std::move(context)),
      data_(data),
      targets_(make_targets(context_.cluster, data, options, held_out)),
      intercept_(options.intercept),
      standardize_(options.standardize),
      memory_(options.memory ? *options.memory : memory_limit("")),
      folds_(folds),
      rows_{data.matrix, targets_.loss, targets_.outputs, targets_.values, targets_.weights} {
  rows_.cluster = &context_.cluster;
  check_magnitudes(options);
  // A lone centred feature has nothing to cancel against.
  rows_.compensated_products = features() > 1 && data.total_nonzeros * outputs() <= kMostCompensatedWork;
  const bool weigh_the_same = data.weights.empty() && !options.weighs_classes() && held_out.empty();
  const bool counts_suffice =
      !context_.cluster.any(!weigh_the_same) && data.has_only_ones() && data.total_rows < UINT32_MAX;
  moments_ = counts_suffice ? indicator_moments(data.features.counts, data.total_rows)
                            : column_moments(context_.cluster, data.matrix, targets_.weights);
  if (intercept_) shift_offset_columns();
  copies_ = std::make_unique<MatrixCopies>(rows_.matrix,
                                           held_out.empty() ? spare_bytes() : smaller(spare_bytes(), kBytesPerFold));
  rows_.copies = copies_.get();
  for (std::size_t column = 0; column < features(); ++column) {
    const double unit = penalty_unit(column);
    mean_row_square_ += moments_[column].mean_square() / (unit * unit);
    square_of_mean_row_ += std::pow(moments_[column].mean / unit, 2);
  }
}

void Problem::check_magnitudes(const FitOptions& options) const {
  const ValueRange& range = data_.range;
  if (larger(range.highest, -range.lowest) <= kHugeValue && range.least_magnitude >= kTinyValue) return;
  auto largest = Buffer<double>::zeros(features());
  for (std::size_t row = 0; row < data_.matrix.rows; ++row) {
    data_.matrix.for_each_in_row(
        row, [&](std::uint32_t column, double value) { largest[column] = larger(largest[column], std::fabs(value)); });
  }
  context_.cluster.maximise(largest);
  // Under a penalty on its own scale, a tiny feature simply has no effect.
  const bool tiny_matters = standardize_ || (!options.penalty.has_l1() && !options.penalty.has_l2());
  for (const std::uint32_t column : data_.features.columns_by_id) {
    if (largest[column] > kHugeValue || (tiny_matters && largest[column] > 0 && largest[column] < kTinyValue)) {
      throw InputError(
          fmt::format("{}: feature {} has values of size {}, outside the range 1e-150 to 1e150 in which "
                      "their squares can be computed. Rescale that feature.",
                      data_.name, data_.features.ids[column], largest[column]));
    }
  }
}

void Problem::shift_offset_columns() {
  if (data_.has_only_ones()) return;
  for (std::uint32_t column = 0; column < features(); ++column) {
    const ColumnMoments& found = moments_[column];
    const bool nearly_full = 2 * data_.features.counts[column] >= data_.total_rows;
    const bool is_constant = found.variance == 0;
    const bool plain_bias = is_constant && std::fabs(found.mean) <= 1 && !standardize_;
    if (found.is_offset() && nearly_full && !plain_bias) shifts_.push_back({column, found.mean, is_constant});
  }
  if (shifts_.empty()) return;
  const auto is_full = [&](const ColumnShift& shift) {
    return data_.features.counts[shift.column] == data_.total_rows;
  };
  if (data_.matrix.paged == 0 && data_.matrix.offsets[0] == 0 && std::ranges::all_of(shifts_, is_full)) {
    shifted_.doubles = shift_entries(data_.matrix, shifts_);
    rows_.matrix.values = shifted_.doubles.data();
    rows_.matrix.type = ValueType::doubles;
  } else {
    shifted_ = shift_columns(data_.matrix, shifts_);
    rows_.matrix = shifted_.view();
    rows_.matrix.spill = data_.matrix.spill;
  }
  const auto is_extreme = [&](const ColumnShift& shift) {
    return !shift.is_constant && shift.amount * shift.amount > kMostPlainOffset * moments_[shift.column].variance;
  };
  if (std::ranges::any_of(shifts_, is_extreme)) {
    moments_ = column_moments(context_.cluster, rows_.matrix, targets_.weights);
  } else {
    for (const ColumnShift& shift : shifts_) moments_[shift.column].mean = 0;
  }
}

std::uint64_t Problem::occurrences(std::size_t column) const {
  const bool is_shifted = std::ranges::binary_search(shifts_, column, {}, &ColumnShift::column);
  return is_shifted ? data_.total_rows : data_.features.counts[column];
}

Penalty Problem::penalty(const FitOptions& options) const {
  Penalty penalty{options.penalty.l1.value_or(0), options.penalty.l2.value_or(0)};
  if (!options.penalty.is_direct()) {
    const double strength = 1 / (options.penalty.c * targets_.total_weight);
    penalty = {options.penalty.l1_ratio * strength, (1 - options.penalty.l1_ratio) * strength};
  }
  // Beyond this cap, every weight is zero to all digits.
  return {smaller(penalty.l1 / targets_.scale, kVast), smaller(penalty.l2, kVast), options.penalty.shape};
}

CompensatedSum Problem::intercept_offset(std::span<const double> weights, std::size_t output) const {
  CompensatedSum offset{targets_.shift / targets_.scale};
  for (const ColumnShift& shift : shifts_)
    offset.add_product(-shift.amount, weights[shift.column * outputs() + output]);
  return offset;
}

std::vector<double> Problem::written_intercepts(std::span<const double> weights) const {
  std::vector<CompensatedSum> sums;
  double mean = 0;  // softmax ignores a common shift, so its intercepts are made to sum to zero
  for (std::size_t k = 0; k < outputs(); ++k) {
    sums.push_back(intercept_offset(weights, k));
    sums[k].add(weights[features() * outputs() + k]);
    if (outputs() > 1) mean += sums[k].value() / static_cast<double>(outputs());
  }
  std::vector<double> intercepts;
  for (CompensatedSum& sum : sums) {
    sum.add(-mean);
    intercepts.push_back(sum.value() * targets_.scale);
  }
  return intercepts;
}

double Problem::read_intercept(double written, std::span<const double> weights, std::size_t output) const {
  CompensatedSum sum = intercept_offset(weights, output);
  sum.add(-written / targets_.scale);
  return -sum.value();
}

std::vector<double> Problem::intercepts_as_written(std::span<const double> weights) const {
  std::vector<double> intercepts = written_intercepts(weights);
  for (std::size_t k = 0; k < outputs(); ++k) intercepts[k] = read_intercept(intercepts[k], weights, k);
  return intercepts;
}

Buffer<double> Problem::weights_of(const Model& model) const {
  Buffer<double> weights = model.weights_for(data_.features);
  const bool flipped = outputs() == 1 && model.is_classifier() && model.positive_class != targets_.positive_class;
  const double sign = flipped ? -1 : 1;
  for (double& weight : weights) weight *= sign / targets_.scale;
  for (std::size_t k = 0; k < outputs(); ++k) {
    weights.push_back(intercept_ ? read_intercept(sign * model.intercept[k], weights, k) : 0);
  }
  return weights;
}

Model Problem::empty_model() const {
  Model model;
  model.loss = targets_.loss;
  model.classes = targets_.classes;
  model.positive_class = targets_.positive_class;
  model.intercept.resize(outputs());
  model.trained_ids = data_.features.id_range();
  return model;
}

Model Problem::model_of(std::span<const double> weights) const {
  Model model = empty_model();
  const std::size_t width = outputs();
  model.features.reserve(features());
  model.weights.reserve(features() * width);
  for (const std::uint32_t column : data_.features.columns_by_id) {
    const auto row = weights.subspan(column * width, width);
    if (std::ranges::all_of(row, [](double weight) { return weight == 0; })) continue;
    model.features.push_back(data_.features.ids[column]);
    for (const double weight : row) {
      model.weights.push_back(weight * targets_.scale);
      if (std::isfinite(weight * targets_.scale)) continue;
      throw InputError(fmt::format("{}: the weight of feature {} overflows. Rescale that feature or the labels.",
                                   data_.name, data_.features.ids[column]));
    }
  }
  model.intercept = written_intercepts(weights);
  for (const double intercept : model.intercept) {
    if (!std::isfinite(intercept)) throw InputError(data_.name + ": the intercept overflows. Rescale the data.");
  }
  return model;
}

}  // namespace sparsefit
