#include "inference/restated/restated_fit.hpp"

#include "additive/learning/parts.hpp"
#include "base/error.hpp"
#include "io/model/training_record.hpp"

namespace sparsefit {
namespace {

/// Below this share of a column's curvature, a penalty changes none of the digits that are shown.
constexpr double kNegligiblePenalty = 1e-8;

std::vector<Shape> shapes_of_model(const Dataset& plain, const Encoding* encoding, const Model& model) {
  std::vector<std::vector<ShapeAxis>> axes;
  for (std::size_t term = 0; model.encoding && term < model.encoding->terms.size(); ++term) {
    if (model.encoding->terms[term].is_shape()) axes.push_back(model.encoding->terms[term].axes);
  }
  return axes.empty() ? std::vector<Shape>() : place_shapes(plain, *encoding, axes);
}

/// Least squares from values at an axis's places to the weights of its functions.
class AxisProjection {
 public:
  explicit AxisProjection(const PlacedAxis& placed) : placed_(placed) {
    const std::size_t functions = placed.basis.functions;
    factor_.factor(functions, kFlatRidge / 100, [&](SymmetricMatrix& matrix) {
      std::ranges::fill(matrix.storage(), 0);
      for (std::size_t place = 0; place < placed.axis.size(); ++place) {
        for (std::size_t f = 0; f < functions; ++f)
          add_scaled(entry(place, f), placed.basis.at(place), functions, matrix[f]);
      }
    });
  }

  void operator()(const double* values, std::size_t stride, double* weights) {
    for (std::size_t f = 0; f < placed_.basis.functions; ++f) {
      weights[f] = 0;
      for (std::size_t place = 0; place < placed_.axis.size(); ++place)
        weights[f] += entry(place, f) * values[place * stride];
    }
    factor_.solve(weights);
  }

 private:
  /// Ramps can stand in for a monotone curve's line wherever there are rows, and then keep within their limits.
  [[nodiscard]] double entry(std::size_t place, std::size_t f) const {
    const bool has_ramps = placed_.axis.direction != 0 && placed_.basis.functions > 1;
    return has_ramps && (f == 0 || placed_.axis.shares[place] == 0) ? 0 : placed_.basis.at(place)[f];
  }

  const PlacedAxis& placed_;
  CholeskyFactor factor_;
};

}  // namespace

std::shared_ptr<const Encoding> plain_encoding(const std::shared_ptr<const Encoding>& encoding) {
  if (!encoding || encoding->plain_features() == encoding->levels.size()) return encoding;
  const auto plain = std::make_shared<Encoding>(*encoding);
  std::erase_if(plain->terms, [](const TableTerm& term) { return term.is_shape(); });
  plain->counts.resize(encoding->plain_features());
  plain->levels.clear();
  for (std::size_t at = 0; at < plain->counts.size(); ++at) plain->levels.push_back(encoding->levels[at]);
  return plain;
}

RestatedFit::RestatedFit(const Context& context, const Dataset& plain, const FitOptions& options, const Model& model)
    : model_(model),
      shaped_(plain, options.shapes.table, shapes_of_model(plain, options.shapes.table.get(), model)),
      data_(shaped_.banded()),
      options_(shaped_.translate(options)),
      problem_(context, data_, options_),
      width_(std::max<std::size_t>(problem_.outputs() - 1, 1)) {
  if (problem_.targets().classes.size() != model.classes.size() || problem_.outputs() != model.outputs())
    throw InputError(plain.name + ": the classes differ from the model's. Pass the data that it was trained on.");
  std::vector<Part> parts;
  if (options.learns_penalties) {
    parts = find_parts(problem_, shaped_);
    for (const LearntPenalty& learnt : penalties_in(model)) {
      for (Part& part : parts)
        part.penalty = part.term == learnt.term && part.part == learnt.part ? learnt.penalty : part.penalty;
    }
    options_.penalty = {.l1 = 0, .l2 = 1};
  }
  penalties_ = column_penalties(problem_, parts);
  const Penalty given = options.learns_penalties ? Penalty{.l2 = 1} : problem_.penalty(options_);
  l1_ = given.l1;
  for (double& penalty : penalties_) penalty = smaller(penalty * given.l2, kVast);
}

bool RestatedFit::is_free(std::size_t column) const {
  return column == intercept() || penalties_[column] <= kNegligiblePenalty * problem_.targets().null_curvature *
                                                            problem_.moments(column).mean_square();
}

void RestatedFit::add_penalty(ConstSpan parameters, Span out) const {
  for (std::size_t column = 0, first = 0; column < intercept(); ++column, first += width_) {
    double shift = 0;
    for (std::size_t k = 0; k < width_; ++k) shift += coupling(0, 1) * parameters[first + k];
    for (std::size_t k = 0; k < width_; ++k) out[first + k] += penalties_[column] * (parameters[first + k] + shift);
  }
}

double RestatedFit::penalty_at(ConstSpan parameters) const {
  auto pull = Buffer<double>::zeros(size());
  add_penalty(parameters, pull);
  return dot(pull.data(), parameters.data(), size()) / 2;
}

Interval RestatedFit::limits(std::size_t i) const {
  return width_ == 1 && i < intercept() ? problem_.rules().limits(i) : Interval();
}

void RestatedFit::recover_functions(std::size_t shape, Span weights) const {
  const Shape& own = shaped_.block().shapes()[shape];
  const std::size_t outputs = problem_.outputs();
  const std::size_t lines = own.across ? own.across->axis.size() : 1;
  const std::size_t along = own.along->basis.functions;
  AxisProjection project(*own.along);
  std::optional<AxisProjection> project_across;
  if (own.across) project_across.emplace(*own.across);
  std::vector<double> values(own.along->axis.size()), half(lines * along), found(own.functions() / along);
  for (std::size_t k = 0; k < outputs; ++k) {
    std::uint64_t id = model_.encoding->begin_of(shaped_.term_of(shape));
    for (std::size_t line = 0; line < lines; ++line) {
      for (double& value : values) value = model_.weight(++id, k) / problem_.targets().scale;
      project(values.data(), 1, &half[line * along]);
    }
    for (std::size_t b = 0; b < along; ++b) {
      found[0] = half[b];
      if (project_across) (*project_across)(&half[b], along, found.data());
      for (std::size_t a = 0; a < found.size(); ++a)
        weights[(first_function() + shaped_.block().start_of(shape) + a * along + b) * outputs + k] = found[a];
    }
  }
}

Buffer<double> RestatedFit::parameters_of_model() const {
  Buffer<double> weights = problem_.weights_of(model_);
  for (std::size_t shape = 0; shape < shaped_.block().shapes().size(); ++shape) recover_functions(shape, weights);
  Buffer<double> parameters(size());
  for (std::size_t i = 0; i < size(); ++i) {
    const double* own = &weights[i / width_ * problem_.outputs()];
    parameters[i] = problem_.outputs() == 1 ? limits(i).clamp(own[0]) : own[i % width_ + 1] - own[0];
  }
  return parameters;
}

double RestatedFit::objective_of_model(double loss) const {
  const Buffer<double> weights = problem_.weights_of(model_);
  for (std::size_t i = 0; i < intercept() * problem_.outputs(); ++i) {
    const std::size_t column = i / problem_.outputs();
    loss +=
        (l1_ * problem_.lasso_unit(column) + penalties_[column] * std::fabs(weights[i]) / 2) * std::fabs(weights[i]);
  }
  return loss * problem_.value_unit() + problem_.absent_penalty(options_);
}

double RestatedFit::objective_at(ConstSpan parameters, double loss) const {
  return (loss + penalty_at(parameters)) * problem_.value_unit() + problem_.absent_penalty(options_);
}

Model RestatedFit::model_of(ConstSpan parameters) const {
  auto weights = Buffer<double>::zeros((intercept() + 1) * problem_.outputs());
  for (std::size_t i = 0; i < size(); ++i)
    weights[problem_.outputs() == 1 ? i : i / width_ * problem_.outputs() + i % width_ + 1] = parameters[i];
  return shaped_.tabulate(problem_.model_of(weights));
}

}  // namespace sparsefit
