#include "inference/summary/effect_reader.hpp"

#include "inference/errors/distributions.hpp"
#include "inference/summary/reasons.hpp"
#include "runtime/parallel.hpp"
#include "terms/shapes/shape_term.hpp"

namespace sparsefit {
namespace {

/// A sum of parameters is aliased if it changes by this share of their sizes along a level direction.
constexpr double kLeastAliasShare = 1e-5;

/// For softmax, against the first class.
double effect_in(const Model& model, std::uint64_t id, std::size_t output) {
  return output == 0 ? model.weight(id) : model.weight(id, output) - model.weight(id);
}

std::size_t first_output(const RestatedFit& fit) { return fit.problem().outputs() > 1 ? 1 : 0; }

Coefficient coefficient_of(const RestatedFit& fit, const TermLayout& terms, const Model& estimates, std::size_t column,
                           std::size_t output) {
  const std::span<const std::uint64_t> ids = fit.problem().data().features.ids;
  const Encoding* encoding = fit.model().encoding.get();
  Coefficient own;
  own.id = ids[column];
  own.output = output;
  own.name = encoding == nullptr ? std::to_string(own.id) : encoding->name_of(own.id);
  own.estimate = effect_in(estimates, own.id, output);
  const std::uint32_t base = terms.base_of(column);
  if (base != kNoColumn) own.estimate -= effect_in(estimates, ids[base], output);
  own.is_base = base == column || (terms.is_redundant(column) && !terms.is_constant(column) && own.estimate == 0);
  if (own.is_base) own.reason = reasons::kBase;
  if (encoding == nullptr) return own;
  const Term term(*encoding, encoding->term_of(own.id));
  if (term.kind == TermKind::date ? own.id > term.begin + 1 : own.id > term.begin + term.rules().count_with_units(term))
    own.rows = encoding->counts[own.id - 1];
  return own;
}

ShapeEffects shape_effects(const Term& term, const Model& estimates, std::size_t output) {
  ShapeEffects shape{term.index, output, term.title(), term.axes.size() == 2, {}, {}, {}};
  for (std::uint64_t id = term.begin + 1; id <= term.end; ++id) {
    shape.effects.push_back({effect_in(estimates, id, output)});
    if (!shape.is_pair) shape.places.push_back(spell_place(term.encoding, term.axes[0], id - term.begin - 1));
  }
  return shape;
}

class ErrorWriter {
 public:
  ErrorWriter(const Evidence& evidence, Summary& summary)
      : evidence_(evidence),
        fit_(evidence.fit),
        summary_(summary),
        level_(evidence.optimum.level_direction()),
        critical_(critical_value(summary.confidence, evidence.freedom)) {}

  void write_coefficient(Coefficient& own) {
    if (own.is_base) return;
    const std::size_t k = own.output - first_output(fit_);
    if (own.term == Coefficient::kNoTerm) return write_intercept(k, own);
    const std::uint32_t column = *fit_.problem().data().features.column_of(own.id);
    const std::uint32_t base = evidence_.terms.base_of(column);
    SparseVector sum{{parameter(column, k), 1}};
    if (base != kNoColumn) sum.push_back({parameter(base, k), -1});
    own.reason = evidence_.terms.is_constant(column) ? reasons::kConstant : obstacle_to(sum);
    if (own.reason.empty() && evidence_.optimum.is_at_limit(sum[0].place)) own.reason = reasons::kAtLimit;
    double variance = evidence_.uncertainty.variance(sum[0].place);
    if (own.reason.empty() && base != kNoColumn && evidence_.optimum.information().moves(sum[1].place)) {
      const ConstSpan shared = covariances_with(sum[1].place);
      variance += shared[sum[1].place] - 2 * shared[sum[0].place];
    }
    finish(variance, own);
  }

  void write_shape(ShapeEffects& shape) const {
    const ShapeBlock& block = fit_.shaped().block();
    const std::size_t index = shape.term - fit_.shaped().term_of(0);
    const Shape& own = block.shapes()[index];
    const std::size_t along = own.along->basis.functions;
    const std::size_t stride = own.along->axis.size();
    std::vector<std::string_view> obstacles(shape.effects.size());
    parallel_pieces(obstacles.size(), 8, obstacles.size() * own.functions() * own.functions(),
                    [&](std::size_t begin, std::size_t end) {
                      for (std::size_t at = begin; at < end; ++at) {
                        SparseVector sum;
                        for (std::size_t f = 0; f < own.functions(); ++f) {
                          const double across = own.across ? own.across->basis.at(at / stride)[f / along] : 1;
                          sum.push_back({parameter(fit_.first_function() + block.start_of(index) + f,
                                                   shape.output - first_output(fit_)),
                                         across * own.along->basis.at(at % stride)[f % along]});
                        }
                        const auto is_at_limit = [&](const SparseEntry& entry) {
                          return evidence_.optimum.is_at_limit(entry.place);
                        };
                        obstacles[at] = std::ranges::any_of(sum, is_at_limit) ? reasons::kAtLimit : obstacle_to(sum);
                        if (obstacles[at].empty()) set_error(evidence_.uncertainty.variance_of(sum), shape.effects[at]);
                      }
                    });
    shape.reason = std::ranges::max(obstacles);
  }

  void write_term(const TermLayout::Group& group, TermSummary& term) const {
    term.edf = 0;
    for (const std::uint32_t column : group.columns) {
      for (std::size_t k = 0; k < fit_.width(); ++k) {
        const std::uint32_t i = parameter(column, k);
        term.edf += evidence_.uncertainty.edf(i);
        if (!term.reason.empty() || evidence_.terms.is_constant(column)) continue;
        term.reason = evidence_.optimum.is_at_limit(i) ? reasons::kAtLimit : obstacle_to({{i, 1}});
      }
    }
    if (term.reason.empty() && term.edf == 0) term.reason = reasons::kConstant;
    if (!fit_.problem().targets().prior.empty()) term.reason = reasons::kPrior;
    if (term.reason.empty() && evidence_.sandwich != nullptr && term.edf > evidence_.sandwich->clusters() - 0.5)
      term.reason = reasons::kFewClusters;
    if (!term.reason.empty()) return;
    const auto test = evidence_.uncertainty.test(group.columns, evidence_.optimum.parameters());
    if (test) term.p = f_p(test->ratio, test->freedom, evidence_.freedom);
    if (!test) term.reason = reasons::kManyLevels;
  }

 private:
  [[nodiscard]] std::uint32_t parameter(std::size_t column, std::size_t k) const {
    return static_cast<std::uint32_t>(column * fit_.width() + k);
  }

  /// The margin at the base levels, where each number is 0. The problem's own has some numbers at their means.
  void write_intercept(std::size_t k, Coefficient& own) const {
    SparseVector sum{{parameter(fit_.intercept(), k), 1}};
    for (const std::uint32_t base : evidence_.terms.bases()) sum.push_back({parameter(base, k), 1});
    for (const ColumnShift& shift : fit_.problem().columns()->shifts)
      sum.push_back({parameter(shift.column, k), -shift.amount});
    own.reason = obstacle_to(sum);
    auto factors = Buffer<double>::zeros(fit_.size());
    for (const auto& [i, value] : sum) factors[i] += value;
    const Buffer<double> product = evidence_.uncertainty.times(Buffer<double>(ConstSpan(factors)));
    finish(dot(factors.data(), product.data(), factors.size()), own);
  }

  /// Why a sum of parameters can have no error, if it cannot.
  [[nodiscard]] std::string_view obstacle_to(const SparseVector& sum) const {
    double change = 0, size = 0;
    bool is_confined = false, is_separating = false;
    for (const auto& [i, value] : sum) {
      const std::size_t column = i / fit_.width();
      change += value * level_[i];
      size += std::fabs(value) / evidence_.optimum.size_of(column);
      is_separating = is_separating || evidence_.optimum.is_separating(column);
      is_confined = is_confined || (evidence_.sandwich != nullptr && evidence_.sandwich->is_confined(column));
    }
    if (std::fabs(change) > kLeastAliasShare * size) return is_separating ? reasons::kSeparated : reasons::kAliased;
    if (!is_confined) return {};
    return summary_.errors == ErrorKind::cluster ? reasons::kOneCluster : reasons::kOneRow;
  }

  /// A row of the covariance. A field's levels come one after another, so only its base's rows are kept.
  ConstSpan covariances_with(std::size_t i) {
    if (!kept_.contains(i)) {
      std::erase_if(kept_, [&](const auto& entry) { return entry.first / fit_.width() != i / fit_.width(); });
      auto unit = Buffer<double>::zeros(fit_.size());
      unit[i] = 1;
      kept_[i] = evidence_.uncertainty.times(std::move(unit));
    }
    return kept_[i];
  }

  void set_error(double variance, Effect& own) const {
    own.error = std::sqrt(larger(variance, 0)) * fit_.problem().targets().scale;
    own.low = own.estimate - critical_ * own.error;
    own.high = own.estimate + critical_ * own.error;
  }

  void finish(double variance, Coefficient& own) const {
    for (const std::string_view arbitrary : {reasons::kSeparated, reasons::kAliased, reasons::kConstant})
      own.estimate = own.reason == arbitrary ? NAN : own.estimate;
    if (!own.reason.empty()) return;
    set_error(variance, own);
    own.p = own.estimate == 0 ? 1 : two_sided_p(own.estimate / own.error, evidence_.freedom);
  }

  const Evidence& evidence_;
  const RestatedFit& fit_;
  Summary& summary_;
  Buffer<double> level_;
  double critical_;
  std::map<std::size_t, Buffer<double>> kept_;
};

}  // namespace

void list_effects(const RestatedFit& fit, const TermLayout& terms, const Model& estimates, Summary& summary) {
  const Encoding* encoding = fit.model().encoding.get();
  const std::size_t outputs = fit.problem().outputs();
  summary.coefficients.reserve(fit.size());
  for (std::size_t output = first_output(fit); output < outputs && fit.problem().has_intercept(); ++output) {
    Coefficient& own = summary.coefficients.emplace_back();
    own.name = "intercept";
    own.output = output;
    own.estimate = estimates.intercept[output] - (output > 0 ? estimates.intercept[0] : 0);
    for (const std::uint32_t base : terms.bases())
      own.estimate += effect_in(estimates, fit.problem().data().features.ids[base], output);
  }
  for (const TermLayout::Group& group : terms.groups()) {
    TermSummary term{"features", "features", NAN, NAN, {}};
    if (encoding != nullptr) term.name = Term(*encoding, group.term).title();
    if (encoding != nullptr)
      term.kind = Term(*encoding, group.shape ? fit.shaped().term_of(*group.shape) : group.term).kind_name();
    for (std::size_t output = first_output(fit); output < outputs; ++output) {
      if (group.shape)
        summary.shapes.push_back(shape_effects(Term(*encoding, fit.shaped().term_of(*group.shape)), estimates, output));
      for (const std::uint32_t column : group.columns) {
        if (column < fit.first_function())
          summary.coefficients.emplace_back(coefficient_of(fit, terms, estimates, column, output)).term =
              summary.terms.size();
      }
    }
    summary.terms.push_back(std::move(term));
  }
}

void withhold_errors(std::string_view reason, Summary& summary) {
  summary.reason = reason;
  for (Coefficient& own : summary.coefficients) own.reason = own.is_base ? own.reason : reason;
  for (TermSummary& term : summary.terms) term.reason = reason;
  for (ShapeEffects& shape : summary.shapes) shape.reason = reason;
}

void add_errors(const Evidence& evidence, Summary& summary) {
  ErrorWriter writer(evidence, summary);
  for (Coefficient& own : summary.coefficients) writer.write_coefficient(own);
  for (ShapeEffects& shape : summary.shapes) writer.write_shape(shape);
  for (std::size_t at = 0; at < summary.terms.size(); ++at)
    writer.write_term(evidence.terms.groups()[at], summary.terms[at]);
}

}  // namespace sparsefit
