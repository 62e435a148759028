#include "analysis/lanes/lane_data.hpp"

#include "analysis/lanes/fold_twins.hpp"
#include "objective/problem/prepared_columns.hpp"
#include "objective/problem/targets.hpp"

namespace sparsefit {
namespace {

std::vector<FeaturePenalty> feature_penalties(const Dataset& data, const FitOptions& options) {
  std::vector<FeaturePenalty> penalties;
  for (const bool is_standardized : standardized_columns(data, options)) penalties.push_back({1, is_standardized});
  for (const auto& [id, factor] : options.rules.factors) {
    if (const auto column = data.features.column_of(id)) penalties[*column].factor = factor;
  }
  return penalties;
}

}  // namespace

std::unique_ptr<LaneData> LaneData::make(const PathJob& job) {
  auto data = std::make_unique<LaneData>(job);
  if (!data->take_labels()) return nullptr;
  auto matrix = make_float_columns(job.data, job.options.intercept, feature_penalties(job.data, job.options));
  if (!matrix) return nullptr;
  data->problem_.matrix = std::move(*matrix);
  data->problem_.intercept = job.options.intercept;
  data->problem_.cancelled = job.context.cancelled;
  return data;
}

bool LaneData::take_labels() {
  // The lanes cut exponents off not far beyond this. And a label of so many spreads would drown the others' digits.
  constexpr double kLargestStart = 15;
  constexpr double kWildestLabel = 1e4;
  const Dataset& data = job_.data;
  FitOptions options = job_.options;
  options.takes_one_class = true;
  const Targets targets = make_targets(job_.context.cluster, data, options);
  if (!targets.absent_classes.empty()) return false;
  shape_.loss = problem_.loss = targets.loss;
  shape_.classes = targets.classes;
  shape_.positive_class = targets.positive_class;
  shape_.intercept.resize(targets.outputs);
  shape_.has_offsets = data.has_offsets;
  shape_.trained_ids = data.features.id_range();
  problem_.null_intercepts = targets.null_intercepts;
  const LossTraits loss = traits_of(targets.loss);
  if (loss.is_quadratic) {
    shift_ = targets.shift + targets.scale * std::exchange(problem_.null_intercepts[0], 0);
    scale_ = targets.scale * std::sqrt(2 * targets.null_value);
  }
  for (std::size_t row = 0; row < data.matrix.rows; ++row) {
    const double label = loss.is_classifier() ? targets.values[row] : data.labels[row];
    const double offset = loss.is_quadratic ? (shift_ - (label - data.offset(row))) / scale_ : data.offset(row);
    const double start = offset + problem_.null_intercepts[0];
    if (!(std::fabs(start) < (loss.is_quadratic ? kWildestLabel : kLargestStart))) return false;
    problem_.targets.push_back(loss.is_quadratic ? 0 : static_cast<float>(label));
    problem_.offsets.push_back(static_cast<float>(offset));
  }
  return true;
}

void LaneData::choose_among_twins() {
  keep_first_twins(problem_.matrix);
  has_chosen_twins_ = true;
}

std::pair<float, float> LaneData::factors(const PenaltyOptions& penalty, double total_weight) const {
  const Penalty own = penalty.strengths(total_weight);
  return {static_cast<float>(own.l1 / scale_), static_cast<float>(own.l2)};
}

void LaneData::write_margins(const LanePath& path, std::size_t lane, std::span<const std::uint64_t> rows,
                             std::span<double> margins) const {
  const float* own = path.margins() + lane;
  const std::size_t outputs = shape_.outputs();
  const bool are_residuals = traits_of(shape_.loss).is_quadratic;
  for (std::size_t k = 0; k < outputs; ++k, own += problem_.offsets.size() * kFitLanes) {
    for (std::size_t at = 0; at < rows.size(); ++at)
      margins[at * outputs + k] = scale_ * own[rows[at] * kFitLanes] + (are_residuals ? job_.data.labels[rows[at]] : 0);
  }
}

double LaneData::summed_loss(const LanePath& path, std::size_t lane, std::span<const std::uint64_t> rows) const {
  std::vector<double> margins(shape_.outputs());
  const float* own = path.margins() + lane;
  const auto add_up = [&]<class L>(const L& loss) {
    double sum = 0;
    for (const std::uint64_t row : rows) {
      for (std::size_t k = 0; k < margins.size(); ++k)
        margins[k] = own[(k * problem_.offsets.size() + row) * kFitLanes];
      const double target = problem_.targets[row];
      if constexpr (ScalarLoss<L>) {
        sum += job_.data.weight(row) * loss.at(margins[0], target).value;
      } else {
        const auto label = static_cast<std::size_t>(target);
        sum += job_.data.weight(row) * loss.differentiate(margins.data(), margins.size(), label, 1, margins.data());
      }
    }
    return sum;
  };
  return std::visit(add_up, shape_.loss);
}

Model LaneData::model(const LanePath& path, std::size_t lane) const {
  const Buffer<float> table = path.weights(lane);
  const std::size_t outputs = shape_.outputs();
  Model model = shape_.copy();
  for (std::size_t k = 0; k < outputs; ++k) model.intercept[k] = shift_ + scale_ * table[table.size() - outputs + k];
  for (const std::uint32_t j : job_.data.features.columns_by_id) {
    const auto [centre, size, column] = problem_.matrix.features[j];
    if (column == FloatColumns::kNoColumn) continue;
    const std::span own(&table[column * outputs], outputs);
    if (std::ranges::all_of(own, [](float weight) { return weight == 0; })) continue;
    model.features.push_back(job_.data.features.ids[j]);
    for (std::size_t k = 0; k < outputs; ++k) {
      const double weight = scale_ * own[k] / size / problem_.matrix.columns[column].copies;
      model.weights.push_back(weight);
      model.intercept[k] -= weight * centre;
    }
  }
  // Softmax ignores a common shift, so its intercepts are made to sum to zero.
  const double sum = outputs > 1 ? std::accumulate(model.intercept.begin(), model.intercept.end(), 0.0) : 0;
  for (double& intercept : model.intercept) intercept -= sum / static_cast<double>(outputs);
  return model;
}

}  // namespace sparsefit
