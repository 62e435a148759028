#include "additive/learning/covariance_writer.hpp"

namespace sparsefit {

CovarianceWriter::CovarianceWriter(const Problem& problem, double noise)
    : problem_(problem), noise_(noise * problem.targets().scale * problem.targets().scale) {}

void CovarianceWriter::set_core(std::span<const GramColumn> columns, const SymmetricMatrix& root) {
  const std::vector<ColumnShift>& shifts = problem_.columns()->shifts;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const auto [column, scale, centre, fill] = columns[at];
    const auto shift = std::ranges::lower_bound(shifts, column, {}, &ColumnShift::column);
    covariance.core.push_back(column == problem_.features() ? Covariance::kConstant
                                                            : problem_.data().features.ids[column]);
    covariance.centres.push_back(centre + (shift != shifts.end() && shift->column == column ? shift->amount : 0));
    for (std::size_t other = at; other < columns.size(); ++other)
      covariance.root.push_back(std::sqrt(noise_) * scale * root[at][other]);
  }
}

void CovarianceWriter::add_other(std::size_t column, double reciprocal) {
  covariance.others.push_back(problem_.data().features.ids[column]);
  covariance.variances.push_back(noise_ * reciprocal);
}

std::shared_ptr<const Covariance> CovarianceWriter::finish(const std::function<double(std::size_t)>& penalty_of) {
  const Dataset& data = problem_.data();
  for (const TermColumns& part : data.matrix.terms()) {
    std::uint64_t entries = 0;
    for (const std::uint32_t column : part.columns) entries += data.features.counts[column];
    if (!part.is_field || entries < data.total_rows) continue;
    const double penalty = penalty_of(part.columns.back());
    covariance.unseen.push_back({{data.features.ids[part.columns.front()], data.features.ids[part.columns.back()]},
                                 penalty > 0 ? noise_ / penalty : INFINITY});
  }
  for (const std::vector<double>* numbers : {&covariance.root, &covariance.variances, &covariance.couplings}) {
    if (!std::ranges::all_of(*numbers, [](double number) { return std::isfinite(number); })) return nullptr;
  }
  return std::make_shared<const Covariance>(std::move(covariance));
}

}  // namespace sparsefit
