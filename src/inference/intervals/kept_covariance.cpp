#include "inference/intervals/kept_covariance.hpp"

#include "additive/learning/covariance_writer.hpp"
#include "inference/errors/uncertainty.hpp"
#include "inference/hessian/optimum.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {
namespace {

/// In the unit of kSparseEntryCost: a few milliseconds, and per entry about a third of what reading it took.
constexpr double kUnnoticedWork = 2e7, kUnnoticedWorkPerEntry = 12;

/// From the sizes alone, so that a large fit pays nothing for the question.
bool is_cheap(const Dataset& data, const Model& model) {
  const Design& matrix = data.matrix;
  std::size_t levels = 0;
  for (const TermColumns& part : matrix.terms()) {
    if (part.is_field && part.columns.size() > kFewestEliminatedLevels) levels = std::max(levels, part.columns.size());
  }
  const std::size_t knots = model.encoding->levels.size() - model.encoding->plain_features();
  const auto core = static_cast<double>(matrix.columns - levels + knots + 1);
  const auto rows = static_cast<double>(matrix.rows);
  const auto entries = static_cast<double>(matrix.nonzeros());
  const double coupled = levels == 0 ? 0 : smaller(static_cast<double>(levels) * core, entries + rows);
  const double per_row = knots > 0 ? panel_cost(core, Precision::doubles)
                                   : smaller(panel_cost(core, Precision::doubles), pairs_cost(entries / rows));
  return core * core / 2 + 2 * coupled <= kMostUnaskedNumbers &&
         rows * per_row <= kUnnoticedWork + kUnnoticedWorkPerEntry * entries;
}

}  // namespace

FitErrors errors_of_fit(const Context& context, const Model& model, const FittedRows& rows, bool is_asked) {
  const LossTraits loss = traits_of(model.loss);
  const bool has_shapes = model.encoding && model.encoding->plain_features() < model.encoding->levels.size();
  if (model.scheme != Scheme::single || model.outputs() > 1 || rows.options.penalty.has_l1() || !has_errors(loss) ||
      (has_shapes && rows.options.rules.prior))
    return {};
  if (!is_asked && (!model.encoding || rows.data.matrix.paged != 0 || !is_cheap(rows.data, model))) return {};

  const RestatedFit fit(context, rows.data, rows.options, model);
  const TermLayout terms(fit, {});
  Buffer<double> parameters = fit.parameters_of_model();
  RowLikelihood likelihood(fit, parameters);
  const ColumnLayout layout(fit, likelihood);
  layout.check_size();
  Optimum optimum(fit, terms, layout, likelihood, std::move(parameters));
  if (has_shapes && fit.problem().rules().has_limits()) optimum.polish();  // which finds the ramps at their limits
  optimum.factor(true);
  Information& information = optimum.information();
  const SampleFit sample(fit, likelihood, rows.has_exposure_weights);
  const Uncertainty uncertainty(fit, information);
  const double edf = uncertainty.total_edf();
  const double dispersion = sample.dispersion(edf, rows.options.learns_penalties);
  if (std::isnan(dispersion)) return {};

  CovarianceWriter writer(fit.problem(), sample.noise(dispersion));
  Covariance& own = writer.covariance;
  if (loss.is_quadratic) own.freedom = sample.total() - edf;
  writer.set_core(layout.core(), information.inverse_root());
  for (std::size_t at = 0; at < layout.outside().size(); ++at)
    writer.add_other(layout.outside()[at], information.reciprocal(at));
  for (std::size_t level = 0; level < layout.levels(); ++level) {
    for (const auto& [place, value] : information.coupling(level)) {
      own.coupling_places.push_back(place);
      own.couplings.push_back(value);
    }
    own.coupling_ends.push_back(own.couplings.size());
  }
  FitErrors errors{writer.finish([&](std::size_t column) { return fit.penalty(column); }), {}};
  for (const TermLayout::Group& group : terms.groups()) {
    errors.terms.push_back({group.term, "all", fit.problem().users_penalty(rows.options).l2});
    for (const std::uint32_t column : group.columns) errors.terms.back().edf += uncertainty.edf(column);
  }
  return errors;
}

}  // namespace sparsefit
