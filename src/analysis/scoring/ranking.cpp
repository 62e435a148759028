#include "analysis/scoring/ranking.hpp"

#include <algorithm>

#include "base/compensated.hpp"

namespace sparsefit {

void Ranking::for_each_cut(const std::function<void(const Cut&)>& visit) {
  std::ranges::sort(rows_, std::greater(), &Row::score);
  CompensatedSum positives;
  CompensatedSum negatives;
  for (const Row& row : rows_) (row.signed_weight > 0 ? positives : negatives).add(std::fabs(row.signed_weight));
  const double total = positives.value() + negatives.value();
  Cut cut{0, 0, 0, 0, positives.value() / total, negatives.value() / total};
  if (!(cut.positives > 0 && cut.negatives > 0)) return;
  positives = negatives = {};
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    (rows_[at].signed_weight > 0 ? positives : negatives).add(std::fabs(rows_[at].signed_weight));
    cut.score = rows_[at].score;
    cut.next_score = at + 1 < rows_.size() ? rows_[at + 1].score : -INFINITY;
    cut.true_positives = positives.value() / total;
    cut.false_positives = negatives.value() / total;
    if (cut.next_score != cut.score && cut.true_positives + cut.false_positives > 0) visit(cut);
  }
}

RankingScores Ranking::scores() {
  CompensatedSum area;  // by trapezia, so that ties count half
  CompensatedSum precision;
  std::optional<Cut> best;
  double recall = 0;
  double fallout = 0;
  for_each_cut([&](const Cut& cut) {
    area.add((cut.fallout() - fallout) * (cut.recall() + recall) / 2);
    precision.add((cut.recall() - recall) * cut.precision());
    recall = cut.recall();
    fallout = cut.fallout();
    if (!best || cut.f1() > best->f1()) best = cut;
  });
  if (!best) return {};
  return {smaller(area.value(), 1), smaller(precision.value(), 1), best};
}

double Ranking::error_of_auc(double auc) const {
  const auto positives =
      static_cast<double>(std::ranges::count_if(rows_, [](const Row& row) { return row.signed_weight > 0; }));
  const double negatives = static_cast<double>(rows_.size()) - positives;
  const double shared = (positives - 1) * (1 - auc) / (2 - auc) + (negatives - 1) * auc / (1 + auc);
  return std::sqrt(auc * (1 - auc) * (1 + shared) / (positives * negatives));
}

}  // namespace sparsefit
