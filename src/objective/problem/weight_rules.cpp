#include "objective/problem/weight_rules.hpp"
#include "base/error.hpp"

#include <map>

namespace sparsefit {
namespace {

Interval default_limits(const FeatureRules& rules) { return rules.nonnegative ? Interval{0, INFINITY} : Interval(); }

}  // namespace

WeightRules::WeightRules(const FeatureRules& rules, const FeatureSet& columns, const Targets& targets)
    : targets_(targets) {
  const std::size_t count = columns.ids.size();
  if (!rules.factors.empty()) own_factors_ = Buffer<double>(count, 1);
  for (const auto& [id, factor] : rules.factors) {
    if (const auto column = columns.column_of(id)) own_factors_[*column] = factor;
  }
  if (rules.has_limits()) limits_ = Buffer<Interval>(count, default_limits(rules));
  for (const auto& [id, interval] : rules.limits) {
    if (const auto column = columns.column_of(id)) limits_[*column] = interval;
  }
  for (std::size_t i = 0; i < limits_.size() * targets.outputs; ++i)
    excludes_zero_ = excludes_zero_ || limits(i).clamp(0) != 0;
  if (rules.prior || !rules.limits.empty()) find_absent_features(rules, columns);
}

void WeightRules::weigh_terms(const PenaltyOptions& penalty, const Dataset& data) {
  const std::span<const TermColumns> parts = data.matrix.terms();
  const auto is_valid = [](const TermPenalty& own) { return own.l1 >= 0 && own.l2 >= 0 && own.l1 + own.l2 < kVast; };
  if (!penalty.terms.empty() &&
      (parts.empty() || parts.back().term >= penalty.terms.size() || !std::ranges::all_of(penalty.terms, is_valid)))
    throw InputError(data.name +
                     ": a penalty per term needs a table, and two numbers from 0 up for each of its terms.");
  factors_ = Buffer<TermPenalty>(own_factors_.empty() && penalty.terms.empty() ? 0 : data.matrix.columns, {});
  for (const TermColumns& part : penalty.terms.empty() ? parts.first(0) : parts) {
    // A part that the penalty lacks must not make a term count as penalised.
    const auto [l1, l2] = penalty.terms[part.term];
    for (const std::uint32_t column : part.columns)
      factors_[column] = {penalty.has_l1() ? l1 : l2, penalty.has_l2() ? l2 : l1};
  }
  spared_ = 0;
  for (std::size_t j = 0; j < factors_.size(); ++j) {
    if (!own_factors_.empty()) factors_[j] = {own_factors_[j] * factors_[j].l1, own_factors_[j] * factors_[j].l2};
    spared_ += is_spared(j) ? 1 : 0;
  }
}

void WeightRules::find_absent_features(const FeatureRules& rules, const FeatureSet& columns) {
  const std::map<std::uint64_t, Interval> limited(rules.limits.rbegin(), rules.limits.rend());
  const std::map<std::uint64_t, double> factors(rules.factors.rbegin(), rules.factors.rend());
  const Model none;
  const Model& prior = rules.prior ? *rules.prior : none;
  const double sign = orientation(prior, targets_);
  std::vector<std::uint64_t> ids(prior.features.begin(), prior.features.end());
  for (const auto& entry : limited) ids.push_back(entry.first);
  std::ranges::inplace_merge(ids, ids.begin() + std::ssize(prior.features));
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::size_t position = 0;
  for (const std::uint64_t id : ids) {
    while (position < prior.features.size() && prior.features[position] < id) ++position;
    if (columns.column_of(id)) continue;
    const bool is_known = position < prior.features.size() && prior.features[position] == id;
    const Interval interval = limited.contains(id) ? limited.at(id) : default_limits(rules);
    const double factor = factors.contains(id) ? factors.at(id) : 1;
    absent_ids_.push_back(id);
    for (std::size_t k = 0; k < targets_.outputs; ++k) {
      const double wanted = is_known ? sign * prior.weights[position * targets_.outputs + k] : 0;
      const double distance = interval.clamp(wanted) - wanted;
      absent_weights_.push_back(interval.clamp(wanted));
      absent_l1_ += factor * std::fabs(distance);
      absent_l2_ += factor * distance * distance / 2;
    }
  }
}

Interval WeightRules::limits(std::size_t i) const {
  if (limits_.empty()) return {};
  const Interval& given = limits_[i / targets_.outputs];
  return {read(i, given.lower), read(i, given.upper)};
}

double WeightRules::written(std::size_t i, double weight) const {
  const double plain = weight * targets_.scale + prior(i);
  if (limits_.empty()) return plain;
  const Interval& given = limits_[i / targets_.outputs];
  const Interval own = limits(i);
  return weight <= own.lower ? given.lower : (weight >= own.upper ? given.upper : given.clamp(plain));
}

void WeightRules::add_absent_features(Model& model) const {
  if (absent_ids_.empty()) return;
  const std::size_t width = targets_.outputs;
  Buffer<std::uint64_t> features;
  Buffer<double> weights;
  Buffer<double> null_weights;
  for (std::size_t own = 0, absent = 0; own < model.features.size() || absent < absent_ids_.size();) {
    const bool is_own =
        absent == absent_ids_.size() || (own < model.features.size() && model.features[own] < absent_ids_[absent]);
    const std::size_t at = is_own ? own++ : absent++;
    const auto row = std::span<const double>(is_own ? model.weights : absent_weights_).subspan(at * width, width);
    if (!is_own && std::ranges::count(row, 0.0) == std::ssize(row)) continue;
    features.push_back(is_own ? model.features[at] : absent_ids_[at]);
    weights.append(row);
    if (!model.null_weights.empty()) null_weights.push_back(is_own ? model.null_weights[at] : 0);
    model.trained_ids.include({features.end()[-1], features.end()[-1]});
  }
  model.features = std::move(features);
  model.weights = std::move(weights);
  model.null_weights = std::move(null_weights);
}

}  // namespace sparsefit
