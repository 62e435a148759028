#include "analysis/search/held_out_rows.hpp"

#include "analysis/scoring/scorer.hpp"
#include "analysis/scoring/validation_set.hpp"
#include "backend/cpu/arrays/loss_kernels.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

bool follows_from_loss(std::string_view metric, const Model& shape) {
  if (metric == "rmse" || metric == "r2") return traits_of(shape.loss).is_quadratic;
  return shape.scheme == Scheme::single &&
         std::ranges::count(std::array{"loss", "log_loss", "deviance", "d2"}, metric) > 0;
}

/// Per row of the data, how often it is listed.
Buffer<std::uint8_t> times_listed(std::span<const std::uint64_t> rows, const Dataset& data) {
  auto times = Buffer<std::uint8_t>::zeros(data.matrix.rows);
  for (const std::uint64_t row : rows) times[row] += times[row] < UINT8_MAX ? 1 : 0;
  return times;
}

}  // namespace

void HeldOutRows::prepare(const FoldFit& fit) {
  rows_ = job_.folds.make(fit.fold).scored;
  shape_ = fit.model();
  shape_.features = {};
  shape_.weights = {};
  shape_.sparse_weights.clear();
  weights_ = Buffer<double>::in(data_.matrix.spill);
  targets_ = Buffer<double>::in(data_.matrix.spill);
  for (const std::uint64_t row : rows_) {
    weights_.push_back(data_.weight(row));
    has_weight_ = has_weight_ || data_.weight(row) > 0;
    if (shape_.scheme != Scheme::single) continue;
    if (traits_of(shape_.loss).has_shares) {
      targets_.push_back(target_of_share(data_.labels[row]));
      continue;
    }
    const std::size_t index = shape_.is_classifier() ? data_.label_set.index_of(data_.labels[row]) : 0;
    const double target = shape_.outputs() > 1 ? static_cast<double>(index) : (index == shape_.positive_class ? 1 : -1);
    targets_.push_back(shape_.is_classifier() ? target : data_.labels[row]);
  }
  if (has_weight_ && follows_from_loss(metric_, shape_)) constants_ = score_in_full(fit);
  is_prepared_ = true;
}

Buffer<double> HeldOutRows::margins(const FoldFit& fit) const {
  const std::size_t outputs = shape_.outputs();
  auto found = Buffer<double>::in(data_.matrix.spill, rows_.size() * outputs);
  if (fit.margins) {
    fit.margins(found);
    return found;
  }
  std::vector<std::pair<std::uint64_t, std::size_t>> places;
  places.reserve(rows_.size());
  for (std::size_t at = 0; at < rows_.size(); ++at) places.emplace_back(rows_[at], at);
  std::ranges::sort(places);
  auto next = places.begin();
  for_each_margin(fit.model(), data_, times_listed(rows_, data_), [&](std::size_t row, const double* own, double) {
    for (; next != places.end() && next->first == row; ++next)
      std::copy_n(own, outputs, &found[next->second * outputs]);
  });
  return found;
}

Metrics HeldOutRows::score_in_full(const FoldFit& fit) const {
  // Only a model has the null margins that d2 compares with.
  if (!fit.margins || metric_ == "d2")
    return ValidationSet(data_, shape_, times_listed(rows_, data_)).score(fit.model());
  const Buffer<double> found = margins(fit);
  Scorer scorer(shape_, 0, metric_ == "auc");
  for (std::size_t at = 0; at < rows_.size(); ++at)
    scorer.add(&found[at * shape_.outputs()], targets_[at], weights_[at], data_.offset(rows_[at]));
  return scorer.finish(data_.name);
}

double HeldOutRows::mean_loss(const FoldFit& fit) const {
  if (fit.loss) return *fit.loss;
  Buffer<double> found = margins(fit);
  const bool is_quadratic = traits_of(shape_.loss).is_quadratic;
  for (std::size_t at = 0; is_quadratic && at < found.size(); ++at) found[at] -= targets_[at];
  const RowFacts rows{rows_.size(), shape_.outputs(), shape_.loss, targets_.data(), weights_.data()};
  return (is_quadratic ? 2 : 1) * cpu::loss(rows, {.margins = found, .derivative = found}).value / constants_->weight;
}

Metrics HeldOutRows::score(const FoldFit& fit) {
  {
    const std::scoped_lock lock(mutex_);
    if (!is_prepared_) run_isolated([&] { prepare(fit); });
  }
  if (!has_weight_) return {};
  if (!constants_) return score_in_full(fit);
  Metrics metrics = *constants_;
  metrics.loss = metrics.squared_error = mean_loss(fit);
  return std::isfinite(metrics.loss) ? metrics : score_in_full(fit);
}

}  // namespace sparsefit
