#include "objective/objective.hpp"

#include "base/error.hpp"
#include "objective/kept_work.hpp"
#include "objective/problem/coordinates.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

Objective::Objective(const Problem& problem, const Penalty& penalty, Backend& backend, const Methods& methods,
                     std::function<bool()> is_due)
    : problem_(problem),
      penalty_(penalty),
      backend_(backend),
      methods_(methods),
      is_due_(std::move(is_due)),
      kept_(std::make_unique<KeptWork>()) {
  Coordinates host = make_coordinates(problem, penalty);
  column_norm_ = host.column_norm;
  curvature_share_ = host.curvature_share;
  scale_ = backend.adopt(std::move(host.scale));
  centre_ = backend.adopt(std::move(host.centre));
  l1_ = backend.adopt(std::move(host.l1));
  l2_ = backend.adopt(std::move(host.l2));
  coordinates_ = {problem.features(), problem.outputs(), scale_.data(), centre_.data(), l1_.data(), l2_.data()};
  if (penalty.has_limits) {
    coordinates_.lower = (lower_ = backend.adopt(std::move(host.lower))).data();
    coordinates_.upper = (upper_ = backend.adopt(std::move(host.upper))).data();
  }
  coordinates_.negligible_l1 = host.negligible_l1;
  coordinates_.negligible_l2 = host.negligible_l2;
  free_features_ = host.free_features;
  product_ = parameter_vector();
  offsets_ = backend.adopt(Buffer<double>::zeros(problem.outputs()));
}

Objective::~Objective() = default;

bool Objective::carry_on(const Penalty& penalty, const Methods& methods, std::function<bool()> is_due) {
  // The Hessian's diagonal stays within about a factor of 2 of 1. Limits have powers of 2 as scales, which stay equal.
  constexpr double kMostRescaling = 1.5;
  // A preconditioner for an L2 penalty within this factor costs a product or two more.
  constexpr double kMostL2Change = 2;
  const Coordinates own = make_coordinates(problem_, penalty);
  const auto is_near = [](double a, double b, double factor) { return a <= factor * b && b <= factor * a; };
  if (own.curvature_share != curvature_share_ || penalty.has_limits != penalty_.has_limits ||
      !std::ranges::equal(own.scale, scale_, [&](double a, double b) { return is_near(a, b, kMostRescaling); }))
    return false;
  parallel_elements(own.scale.size(), [&](std::size_t j) {
    const double ratio = own.scale[j] > 0 ? scale_.data()[j] / own.scale[j] : 0;
    l1_.data()[j] = own.l1[j] * ratio;
    l2_.data()[j] = own.l2[j] * ratio * ratio;
  });
  if (methods.system.id != methods_.system.id || !is_near(penalty.l2, kept_->system_l2, kMostL2Change))
    kept_->system.reset();
  free_features_ = own.free_features;
  penalty_ = penalty;
  methods_ = methods;
  is_due_ = std::move(is_due);
  passes_ = 0;
  return true;
}

Point Objective::make_point() {
  return {parameter_vector(), parameter_vector(), margin_vector(), margin_vector(), parameter_vector()};
}

void Objective::compute_offsets(ConstSpan weights) {
  if (problem_.has_intercept()) backend_.column_sums(centre_, weights, offsets_);
}

void Objective::to_weights(ConstSpan parameters, Span weights) {
  backend_.run(Rescale{{coordinates_}, parameters.data(), weights.data()});
  if (!problem_.has_intercept()) return;
  compute_offsets(weights);
  const Span intercepts = weights.last(problem_.outputs());
  backend_.assign(intercepts, {{1, intercepts}, {-1, offsets_}});
}

ConstSpan Objective::weights(Point& point) {
  if (!point.has_weights) to_weights(point.parameters, point.weights);
  point.has_weights = true;
  return point.weights;
}

void Objective::adopt_weights(Point& point) {
  compute_offsets(point.weights);
  backend_.run(Unscale{{coordinates_}, point.weights.data(), offsets_.data(), point.parameters.data()});
  point.has_weights = true;
}

void Objective::start_at(Point& point, std::span<const double> weights) {
  backend_.upload(weights, point.weights);
  adopt_weights(point);
  evaluate(point);  // from the parameters, which drops any weight that the coordinates pin at zero
}

void Objective::start_at_intercepts(Point& point, std::span<const double> intercepts) {
  backend_.assign(point.weights, {});
  backend_.upload(intercepts, Span(point.weights).last(intercepts.size()));
  adopt_weights(point);
  if (problem_.rules().excludes_zero()) return evaluate(point);
  backend_.run(NullMargins{rows(), Span(point.weights).last(intercepts.size()).data(), point.margins.data()});
  evaluate_margins(point);
}

void Objective::evaluate(Point& point) {
  point.has_weights = false;
  backend_.forward(weights(point), Product::margins, point.margins);
  passes_ += 0.5;
  evaluate_margins(point);
  point.is_exact = true;
}

void Objective::evaluate_weights(Point& point) {
  adopt_weights(point);
  backend_.forward(point.weights, Product::margins, point.margins);
  passes_ += 0.5;
  evaluate_margins(point);
  point.is_exact = true;
}

void Objective::evaluate_margins(Point& point) {
  point.is_exact = false;
  point.loss = loss({point.margins, point.derivative}).value;
  const OperationSums penalties = backend_.run(PenaltyValue{{coordinates_}, point.parameters.data()});
  point.l1 = penalties[0];
  point.l2 = penalties[1];
}

void Objective::differentiate(Point& point) { pull_back(point.derivative, point.parameters, 1, point.gradient); }

void Objective::margin_change(ConstSpan direction, Span change) {
  check_time();
  to_weights(direction, product_);
  backend_.forward(product_, Product::change, change);
  passes_ += 0.5;
}

void Objective::pull_back(ConstSpan row_values, ConstSpan parameters, double l2_share, Span out) {
  check_time();
  backend_.backward(row_values, product_);
  sum_over_ranks(product_);
  passes_ += 0.5;
  backend_.run(ScaleGradient{{coordinates_}, product_.data(), parameters.data(), l2_share, out.data()});
}

ConstSpan Objective::curvature(ConstSpan margins, ConstSpan derivative) {
  if (problem_.outputs() > 1) return derivative;
  if (rows().traits().is_quadratic) return {rows().weights, margins.size()};
  if (curvature_.size() != margins.size()) curvature_ = margin_vector();
  backend_.run(RowCurvature{{rows()}, margins.data(), derivative.data(), false, curvature_.data()});
  return curvature_;
}

void Objective::hessian_product(ConstSpan curvature, ConstSpan direction, Span change, Span out, bool may_round) {
  check_time();
  to_weights(direction, product_);
  backend_.apply_hessian(curvature, product_, change, may_round);
  sum_over_ranks(product_);
  passes_ += 1;
  backend_.run(ScaleGradient{{coordinates_}, product_.data(), direction.data(), 1, out.data()});
}

void Objective::curvature_sums(ConstSpan curvature, Span change, Span sums, Span squared_sums) {
  check_time();
  backend_.run(CurvatureDiagonal{rows(), curvature.data(), change.data()});
  backend_.backward(change, sums);
  sum_over_ranks(sums);
  passes_ += 0.5;
  if (problem_.data().has_only_ones()) return backend_.copy(sums, squared_sums);
  check_time();
  backend_.backward_squared(change, squared_sums);
  sum_over_ranks(squared_sums);
  passes_ += 0.5;
}

void Objective::inverse_diagonal(ConstSpan curvature, Span change, Span out) {
  curvature_sums(curvature, change, product_, out);
  backend_.run(InvertDiagonal{{coordinates_}, product_.data(), out.data(), curvature_share_, out.data()});
}

bool Objective::has_long_passes() const {
  constexpr std::uint64_t kLongPass = 200'000'000;  // multiplications: a few tenths of a second
  const Dataset& data = problem_.data();
  return (data.total_nonzeros + 10 * data.total_rows) * problem_.outputs() > kLongPass * cluster().size();
}

void Objective::check_time() const {
  if (has_long_passes() && should_stop()) throw CutShort();
}

void Objective::across_ranks(void (Cluster::*exchange)(std::span<double>), Span values) {
  if (cluster().size() == 1) return;
  if (backend_.on_host(values, staging_).data() == values.data()) return (cluster().*exchange)(values);
  (cluster().*exchange)(staging_);
  backend_.upload(staging_, values);
}

std::vector<double> Objective::dot_slices(std::span<const DotPair> pairs) {
  std::vector<double> dots(pairs.size());
  if (!pairs.front().left.empty()) backend_.dots(pairs, dots);
  cluster().sum(dots);
  return dots;
}

void Objective::combine_slices(std::span<const Summand> terms, Span whole) {
  backend_.combine(terms, cluster().slice(whole, cluster().rank()));
  across_ranks(&Cluster::join_slices, whole);
}

LossSums Objective::loss(const LossRequest& request) {
  const LossSums own = backend_.loss(request);
  std::array sums{own.value, own.slope, own.curvature};
  cluster().sum(sums);
  return {sums[0], sums[1], sums[2]};
}

OperationSums Objective::sum_rows(const Operation& operation) {
  OperationSums sums = backend_.run(operation);
  cluster().sum(sums);
  return sums;
}

std::vector<double> Objective::column_totals(ConstSpan row_values) {
  const Span totals = Span(product_).first(problem_.outputs());
  backend_.column_sums({}, row_values, totals);
  sum_over_ranks(totals);
  Buffer<double> staging;
  const auto values = backend_.on_host(totals, staging);
  return {values.begin(), values.end()};
}

}  // namespace sparsefit
