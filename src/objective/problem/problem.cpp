#include "objective/problem/problem.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

/// Floats hold the products of such values, and of the weights that go with such spreads.
constexpr double kLargestFloatValue = 1e12;
constexpr double kLeastFloatSpread = 1e-6;

}  // namespace

Problem::Problem(Context context, const Dataset& data, const FitOptions& options,
                 std::span<const std::uint8_t> held_out, std::size_t folds, std::shared_ptr<PreparedColumns> columns)
    : context_(std::move(context)),
      data_(data),
      targets_(make_targets(context_.cluster, data, options, held_out)),
      rules_(options.rules, data.features, targets_),
      intercept_(options.intercept),
      memory_(options.memory ? *options.memory : memory_limit("")),
      folds_(folds),
      rows_{data.matrix, targets_.loss, targets_.outputs, targets_.values, targets_.weights},
      columns_(std::move(columns)) {
  if (!columns_) {
    const bool weigh_the_same = data.weights.empty() && !options.weighs_classes() && held_out.empty();
    columns_ = std::make_shared<PreparedColumns>(context_.cluster, data, options, targets_.weights, weigh_the_same);
  }
  rows_.matrix = columns_->matrix;
  // The folds share the copies of the data's own matrix. A shifted one has its own.
  rows_.matrix.allow_copies(spare_bytes() * static_cast<double>(columns_->shifts.empty() ? folds : 1),
                            data.features.counts);
  rows_.cluster = &context_.cluster;
  rows_.origins = rows_.traits().is_quadratic ? targets_.values : targets_.origins;
  // A lone centred feature has nothing to cancel against.
  rows_.compensated_products = features() > 1 && data.total_nonzeros * outputs() <= kMostCompensatedWork;
  weigh_terms(options.penalty);
}

void Problem::weigh_terms(const PenaltyOptions& penalty) {
  rules_.weigh_terms(penalty, data_);
  mean_row_square_ = square_of_mean_row_ = 0;
  for (std::size_t column = 0; column < features(); ++column) {
    const double unit = ridge_unit(column);
    if (unit == 0) continue;
    mean_row_square_ += moments(column).mean_square() / (unit * unit);
    square_of_mean_row_ += std::pow(moments(column).mean / unit, 2);
  }
}

std::uint64_t Problem::occurrences(std::size_t column) const {
  const bool is_shifted = std::ranges::binary_search(columns_->shifts, column, {}, &ColumnShift::column);
  return is_shifted ? data_.total_rows : data_.features.counts[column];
}

bool Problem::suits_floats() const {
  // Centring after the product would cancel the digits of a column with an offset.
  const auto suits = [&](const ColumnMoments& column) {
    return column.mean_square() == 0 ||
           (column.mean_square() > kLeastFloatSpread * kLeastFloatSpread && !(intercept_ && column.is_offset()));
  };
  return rows_.matrix.float_bargain().saving > 0 &&
         larger(data_.range.highest, -data_.range.lowest) < kLargestFloatValue &&
         std::ranges::all_of(columns_->moments, suits);
}

GramColumn Problem::gram_column(std::uint32_t column, double scale, double centre) const {
  if (column == features()) return {column, scale};
  return {column, scale, centre, static_cast<double>(occurrences(column)) / static_cast<double>(data_.total_rows)};
}

Penalty Problem::users_penalty(const FitOptions& options) const {
  const Penalty plain = options.penalty.strengths(targets_.total_weight);
  if (options.penalty.is_direct() || !options.penalty.is_scaled || targets_.spread == 0) return plain;
  // The penalty acts on weight / spread, and counts as much as the loss of a residual of that spread.
  const LossTraits loss = traits_of(targets_.users_loss);
  const double slope = loss.has_kink ? 1 : smaller(loss.parameter_value, targets_.spread);
  return {plain.l1 * slope, plain.l2 * (slope / targets_.spread)};
}

Penalty Problem::penalty(const FitOptions& options) const {
  if (options.penalty.holds_weights)
    return {.holds_weights = true, .has_limits = rules_.has_limits() || rules_.spared() < features()};
  const Penalty given = users_penalty(options);
  const bool is_linear = rows_.traits().degree == 1;
  // Beyond the cap, every weight is zero to all digits.
  return {.l1 = smaller(is_linear ? given.l1 : given.l1 / targets_.scale, kVast),
          .l2 = smaller(is_linear ? given.l2 * targets_.scale : given.l2, kVast),
          .has_limits = rules_.has_limits(),
          .spares_features = rules_.spared() > 0};
}

double Problem::absent_penalty(const FitOptions& options) const {
  const Penalty given = users_penalty(options);
  return rules_.absent_penalty(smaller(given.l1, kVast), smaller(given.l2, kVast));
}

CompensatedSum Problem::intercept_offset(std::span<const double> weights, std::size_t output) const {
  CompensatedSum offset{targets_.shift / targets_.scale};
  for (const ColumnShift& shift : columns_->shifts)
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
  const double sign = orientation(model, targets_);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = rules_.read(i, sign * weights[i]);
  for (std::size_t k = 0; k < outputs(); ++k) {
    weights.push_back(intercept_ ? read_intercept(sign * model.intercept[k], weights, k) : 0);
  }
  return weights;
}

Model Problem::empty_model() const {
  Model model;
  model.loss = targets_.users_loss;
  model.has_offsets = data_.has_offsets;
  model.classes = targets_.classes;
  model.positive_class = targets_.positive_class;
  model.intercept.resize(outputs());
  model.trained_ids = data_.features.id_range();
  return model;
}

Model Problem::model_of(std::span<const double> weights, std::span<const double> null_weights) const {
  Model model = empty_model();
  const std::size_t width = outputs();
  model.features.reserve(features());
  model.weights.reserve(features() * width);
  for (const std::uint32_t column : data_.features.columns_by_id) {
    const std::span row(model.weights.extend(width), width);
    for (std::size_t k = 0, i = column * width; k < width; ++k, ++i) {
      row[k] = rules_.written(i, weights[i]);
      if (std::isfinite(row[k])) continue;
      throw InputError(fmt::format("{}: the weight of feature {} overflows. Rescale that feature or the labels.",
                                   data_.name, data_.describe(column)));
    }
    const bool is_in_null = !null_weights.empty() && rules_.is_spared(column);
    if (!is_in_null && std::ranges::all_of(row, [](double weight) { return weight == 0; })) {
      model.weights.resize(model.weights.size() - width);
      continue;
    }
    model.features.push_back(data_.features.ids[column]);
    if (!null_weights.empty())
      model.null_weights.push_back(is_in_null ? rules_.written(column, null_weights[column]) : 0);
  }
  rules_.add_absent_features(model);
  model.intercept = written_intercepts(weights);
  for (const double intercept : model.intercept) {
    if (!std::isfinite(intercept)) throw InputError(data_.name + ": the intercept overflows. Rescale the data.");
  }
  return model;
}

}  // namespace sparsefit
