#include "api/labels/shares.hpp"

#include "terms/encoding.hpp"

namespace sparsefit {

void recognise_shares(Cluster& cluster, const DataOptions& options, TrainingData& data) {
  Dataset& rows = data.train;
  const LabelSet& labels = rows.label_set;
  if (labels.words || rows.is_multilabel()) return;
  const bool has_trials = data.encoding && !data.encoding->duties[kTrials].empty();
  const bool updates_shares = options.prior && traits_of(options.prior->loss).has_shares;
  // Any two values are classes.
  const bool may_be_shares = options.takes_shares && !options.prior &&
                             (labels.too_many || labels.distinct.size() > 2) && cluster.any(!rows.weights.empty());
  if (!has_trials && !updates_shares && !may_be_shares) return;
  if (cluster.any(std::ranges::any_of(rows.labels, [](double label) { return label < 0 || label > 1; }))) return;
  rows.label_set = {
      .distinct = {{0, "0", rows.name}, {1, "1", rows.name}}, .zero_place = labels.zero_place, .are_shares = true};
}

}  // namespace sparsefit
