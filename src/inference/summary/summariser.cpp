#include "inference/summary/summariser.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "inference/errors/distributions.hpp"
#include "inference/summary/effect_reader.hpp"
#include "inference/summary/reasons.hpp"

namespace sparsefit {
namespace {

/// The same objective, summed in another order, differs by no more than these shares of it and of the null model's.
constexpr double kObjectiveRounding = 1e-8, kNullRounding = 1e-12;
/// A recorded gap may be an estimate, so the optimum may be this many times as far.
constexpr double kGapLeeway = 10;
/// So much log-likelihood is a third of a standard error.
constexpr double kHarmlessShortfall = 0.05;
/// Overdispersion is pointed out from this ratio on, if chance would give it this seldom.
constexpr double kNotableDispersion = 1.2, kOverdispersionChance = 0.001;
constexpr double kEnoughClusters = 30;

class Summariser {
 public:
  Summariser(const Context& context, const Model& model, const RecordedEnd& end, const FittedRows& given,
             const SummaryRequest& request)
      : model_(model),
        end_(end),
        given_(given),
        loss_(traits_of(model.loss)),
        fit_(context, given.data, given.options, model),
        terms_(fit_, request.bases),
        start_(fit_.parameters_of_model()),
        rows_(fit_, start_),
        sample_(fit_, rows_, given.has_exposure_weights),
        model_loss_(rows_.loss()) {
    describe(request);
  }

  Summary run() {
    std::string_view obstacle = first_obstacle();
    if (obstacle.empty()) obstacle = infer();
    if (!obstacle.empty()) {
      if (summary_.terms.empty()) list_effects(fit_, terms_, model_, summary_);
      withhold_errors(obstacle, summary_);
      summary_.deviance = sample_.deviance(model_loss_);
      summary_.is_own_data = obstacle != reasons::kOtherData;
    }
    if (loss_.is_piecewise) summary_.deviance = summary_.null_deviance = NAN;
    add_notes();
    return std::move(summary_);
  }

 private:
  void describe(const SummaryRequest& request) {
    const bool has_groups = !given_.data.groups.empty();
    // Class weights make the loss no likelihood of the rows.
    const ErrorKind ungrouped = given_.options.weighs_classes() ? ErrorKind::robust : ErrorKind::model;
    summary_.errors = request.errors.value_or(has_groups ? ErrorKind::cluster : ungrouped);
    if (summary_.errors == ErrorKind::cluster && !has_groups)
      throw UsageError("‹errors› cluster needs the rows' groups. Name their column with ‹group_column›.");
    summary_.loss = loss_.name;
    summary_.ratio_name = loss_.gives_probabilities ? "odds ratio" : (loss_.has_log_link ? "factor" : "");
    if (model_.outputs() > 1) summary_.classes = model_.classes;
    if (model_.has_two_classes()) summary_.positive_class = model_.classes[model_.positive_class];
    if (loss_.parameter == "theta") summary_.theta = loss_.parameter_value;
    summary_.confidence = request.confidence;
    summary_.weights =
        std::array{"none", "repeats", "precisions", "trials"}.at(static_cast<std::size_t>(sample_.reading()));
    summary_.rows = given_.count;
    summary_.observations = sample_.total();
    summary_.null_deviance = sample_.deviance(fit_.problem().targets().null_value);
    for (std::size_t column = 0; column < fit_.intercept(); ++column)
      summary_.is_posterior = summary_.is_posterior || (!fit_.is_free(column) && !terms_.is_constant(column));
  }

  [[nodiscard]] bool has_shapes() const { return fit_.first_function() < fit_.intercept(); }
  [[nodiscard]] double rounding() const {
    return kObjectiveRounding * end_.objective.value_or(0) +
           kNullRounding * fit_.problem().targets().null_value * fit_.problem().value_unit();
  }

  /// The objective is the rows' fingerprint.
  [[nodiscard]] std::string_view first_obstacle() const {
    if (end_.rows && end_.rows != given_.count) return reasons::kOtherData;
    if (end_.objective && !has_shapes() &&
        !(std::fabs(fit_.objective_of_model(model_loss_) - *end_.objective) <= rounding()))
      return reasons::kOtherData;
    if (fit_.is_lasso()) return reasons::kLasso;
    if (!has_errors(loss_)) return reasons::kNoCurvature;
    if ((model_.outputs() > 1 && fit_.problem().rules().has_limits()) || (has_shapes() && given_.options.rules.prior))
      return reasons::kUnsupported;
    return {};
  }

  /// Compares the optimum of these rows with where the model's fit ended.
  [[nodiscard]] std::string_view obstacle_at(const Optimum& optimum, double start) const {
    const double found = fit_.objective_at(optimum.parameters(), rows_.loss());
    const double recorded = end_.objective.value_or(start);
    const double allowed = rounding() + (end_.is_converged ? kGapLeeway * end_.gap * recorded : 0);
    const double dispersion = sample_.has_dispersion() ? sample_.pearson_dispersion(0) : 1;
    const double harmless = larger(allowed, kHarmlessShortfall * dispersion / fit_.problem().targets().total_weight);
    if (has_shapes() && (end_.is_converged ? std::fabs(recorded - found) : found - recorded) > harmless)
      return reasons::kOtherData;
    // Where rows are separated, no fit can end at the optimum.
    for (std::size_t column = 0; column <= fit_.intercept(); ++column) {
      if (optimum.is_separating(column)) return {};
    }
    return recorded - found > harmless ? reasons::kNotOptimal : "";
  }

  std::string_view infer() {
    const ColumnLayout layout(fit_, rows_);
    layout.check_size();
    const double start = fit_.objective_at(start_, model_loss_);
    Optimum optimum(fit_, terms_, layout, rows_, std::move(start_));
    optimum.polish();
    if (const std::string_view obstacle = obstacle_at(optimum, start); !obstacle.empty()) return obstacle;
    const bool trusts_model = summary_.errors == ErrorKind::model;
    optimum.factor(trusts_model);
    optimum.zero_redundant();
    list_effects(fit_, terms_, fit_.model_of(optimum.parameters()), summary_);

    Uncertainty uncertainty(fit_, optimum.information());
    const double edf = summary_.edf = uncertainty.total_edf();
    const double left = sample_.total() - edf;
    summary_.pearson_dispersion = sample_.pearson_dispersion(edf);
    summary_.dispersion = sample_.dispersion(edf, given_.options.learns_penalties);
    summary_.deviance = sample_.deviance(rows_.loss());
    summary_.aic = 2 * (edf + (summary_.theta && given_.options.seeks_theta() ? 1 : 0) -
                        sample_.log_likelihood(summary_.dispersion));
    if (std::isnan(summary_.dispersion) || (!trusts_model && edf > 0 && left < 0.5)) return reasons::kNoFreedom;
    const double noise = sample_.noise(summary_.dispersion);
    std::optional<Sandwich> sandwich;
    if (trusts_model) {
      uncertainty.trust_model(noise);
    } else {
      const bool has_clusters = summary_.errors == ErrorKind::cluster;
      sandwich.emplace(fit_, rows_, sample_, given_.data.groups.first(has_clusters ? rows_.rows() : 0), edf, noise);
      if (has_clusters) summary_.clusters = sandwich->clusters();
      if (summary_.clusters == 1) return reasons::kOneCluster;
      uncertainty.trust_residuals(*sandwich, noise);
    }
    add_errors({fit_, terms_, optimum, uncertainty, sandwich ? &*sandwich : nullptr,
                trusts_model && loss_.is_quadratic ? left : INFINITY},
               summary_);
    return {};
  }

  void note_overdispersion() {
    const bool is_binomial = sample_.reading() == WeightReading::trials;
    const double ratio = summary_.pearson_dispersion;
    const double left = summary_.observations - summary_.edf;
    if (sample_.has_dispersion() || summary_.theta || !(loss_.has_log_link || is_binomial) ||
        !(ratio > kNotableDispersion) || chi_square_p(ratio * left, left) > kOverdispersionChance)
      return;
    const bool is_allowed_for = summary_.errors != ErrorKind::model || summary_.dispersion > 1;
    summary_.notes.push_back(fmt::format(
        "The counts are overdispersed: they vary {:.3g} times as much as the {} distribution allows. {}", ratio,
        is_binomial ? "binomial" : "Poisson",
        is_allowed_for ? "These errors allow for that."
                       : fmt::format("So these errors are about {:.2g} times too small. Use ‹errors› robust{}.",
                                     std::sqrt(ratio), is_binomial ? "" : ", or train with ‹loss› negative-binomial")));
  }

  void add_notes() {
    std::vector<std::string>& notes = summary_.notes;
    if (!summary_.is_own_data)
      notes.emplace_back(
          "This is other data than the model's own, so there are no errors. Pass the training data, with any "
          "‹holdout›, "
          "‹row_weights›, ‹offsets›, ‹penalty_factors›, ‹limits› or ‹prior› that the fit had.");
    if (summary_.reason == reasons::kNotOptimal)
      notes.emplace_back(
          "The model is not at the optimum. Pass any ‹limits› that the fit had, or train until it converges.");
    if (summary_.reason == reasons::kLasso)
      notes.emplace_back(
          "After a lasso there are no valid errors. For those, fit the chosen columns again on new rows.");
    if (!summary_.reason.empty()) return;
    if (summary_.is_posterior)
      notes.emplace_back(
          given_.options.learns_penalties || has_shapes()
              ? "The errors are those of the Gaussian posterior. They leave out the choice of the penalties and of any "
                "pairs, so small p-values are too small."
              : "The L2 penalty shrinks the estimates, and the errors are those of its Gaussian posterior. For plain "
                "maximum likelihood, train with ‹l2› 0.");
    if (sample_.reading() == WeightReading::repeats)
      notes.emplace_back("The weights are whole numbers from 1 up, so a row counts as that many observations.");
    if (sample_.reading() == WeightReading::precisions)
      notes.emplace_back(
          "The weights are taken as precisions, so a row is one observation. If they are sampling weights, "
          "only robust or clustered errors hold.");
    if (summary_.clusters < kEnoughClusters)
      notes.push_back(fmt::format("With only {} clusters, the intervals are too narrow.", summary_.clusters));
    note_overdispersion();
  }

  const Model& model_;
  const RecordedEnd& end_;
  const FittedRows& given_;
  LossTraits loss_;
  RestatedFit fit_;
  TermLayout terms_;
  Buffer<double> start_;
  RowLikelihood rows_;
  SampleFit sample_;
  double model_loss_;
  Summary summary_;
};

}  // namespace

Summary summarise_fit(const Context& context, const Model& model, const RecordedEnd& end, const FittedRows& rows,
                      const SummaryRequest& request) {
  return Summariser(context, model, end, rows, request).run();
}

}  // namespace sparsefit
