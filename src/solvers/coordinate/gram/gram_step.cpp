#include "solvers/coordinate/gram/gram_step.hpp"

#include <cmath>
#include <numeric>

namespace sparsefit {
namespace {

/// A model and its factor may take this much memory, or four times as much as the data.
constexpr double kFreeBytes = 1.5e8;
constexpr double kDataMultiple = 4;
/// A model's sweeps and exact steps cost about so many factorisations.
constexpr double kFactorisations = 3;
/// The model is solved until a round gains a share that is below the model's own error, and between these.
constexpr double kFinestShare = 1e-4;
constexpr double kRoughestShare = 0.1;
/// Once a step gains less than this share of the objective, the last model serves again.
constexpr double kSettledGain = 1e-8;
/// Or less than this, as long as the gains fall by the factor below.
constexpr double kSmallGain = 1e-4;
constexpr double kBriskFall = 30;

struct ByClass {
  std::size_t outputs;
  std::pair<std::size_t, std::size_t> operator()(std::size_t i) const { return {i % outputs, i}; }
};

}  // namespace

Fidelity GramStep::fidelity() const {
  // One exact model solves a quadratic loss at once.
  if (objective_.rows().traits().is_quadratic) return Fidelity::exact;
  return search_.is_near() ? Fidelity::fine : Fidelity::close;  // near the end, the sample's error is what slows a step
}

std::vector<std::size_t> GramStep::with_intercepts(std::span<const std::size_t> weights) const {
  std::vector<std::size_t> parameters(weights.begin(), weights.end());
  for (std::size_t k = 0; k < at_.outputs && at_.scale[at_.features] > 0; ++k)
    parameters.push_back(at_.features * at_.outputs + k);
  std::ranges::sort(parameters, {}, ByClass{at_.outputs});
  return parameters;
}

bool GramStep::serves(std::span<const std::size_t> parameters) const {
  const auto rows = static_cast<double>(objective_.problem().data().total_rows);
  const bool is_fine = made_with_ == Fidelity::fine ||
                       (at_.outputs == 1 && sample_size(static_cast<double>(parameters_.size()), made_with_) >= rows);
  const bool has_settled = search_.gain() < larger(kSettledGain, smaller(kSmallGain, gain_before_ / kBriskFall));
  const auto is_served = [&](std::size_t i) {
    const Point& point = search_.point();
    const bool rests = point.parameters.data()[i] == 0 && std::fabs(point.gradient.data()[i]) < at_.l1[i / at_.outputs];
    return rests || std::ranges::binary_search(parameters_, ByClass{at_.outputs}(i), {}, ByClass{at_.outputs});
  };
  // A quadratic loss has one Hessian.
  return !parameters_.empty() &&
         (made_with_ == Fidelity::exact || (is_fine && has_settled && search_.damping() == 0)) &&
         std::ranges::all_of(parameters, is_served);
}

double GramStep::passes(std::span<const std::size_t> weights) const {
  const Problem& problem = objective_.problem();
  const auto size = static_cast<double>(weights.size() + at_.outputs);
  const double room = larger(kFreeBytes, kDataMultiple * static_cast<double>(problem.rows().matrix.bytes()));
  if (2 * sizeof(double) * size * size > smaller(room, problem.spare_bytes())) return INFINITY;
  if (hessian_.is_kept(weights) || serves(with_intercepts(weights)))
    return kFactorisations * CholeskyFactor::cost(size) / pass_cost(problem);
  double entries = 0;
  for (const std::size_t i : weights) entries += static_cast<double>(problem.occurrences(i / at_.outputs));
  const double model = at_.outputs > 1 ? BlockHessian::cost_of_classes(problem, size, fidelity())
                                       : BlockHessian::cost(problem, size, entries, fidelity());
  return (model + kFactorisations * CholeskyFactor::cost(size)) / pass_cost(problem);
}

void GramStep::make_model(const Point& point, std::vector<std::size_t> parameters) {
  made_with_ = fidelity();
  parameters_.clear();
  model_.hessian = SymmetricMatrix();
  model_.hessian = hessian_.of_parameters(parameters, objective_.curvature(point), made_with_);
  parameters_ = std::move(parameters);
  for (std::size_t at = 0; at < parameters_.size(); ++at)
    model_.hessian[at][at] += at_.l2[parameters_[at] / at_.outputs] + search_.damping();
  model_.hessian.mirror();
}

bool GramStep::take(const Point& point, std::span<const std::size_t> weights) {
  std::vector<std::size_t> parameters = with_intercepts(weights);
  if (!serves(parameters)) {
    objective_.count_passes(passes(weights));
    make_model(point, std::move(parameters));
  }
  model_ = {std::move(model_.hessian)};
  for (const std::size_t i : parameters_)
    model_.add(point.gradient.data()[i], at_.l1[i / at_.outputs], point.parameters.data()[i], at_.limits(i));
  const double share = made_with_ == Fidelity::exact
                           ? kFinestShare
                           : std::clamp(std::sqrt(larger(search_.gain(), 0)), kFinestShare, kRoughestShare);
  const std::vector<double> goal = solve_dense_lasso(model_, share, objective_.is_due());
  objective_.check_time();
  gain_before_ = search_.gain();
  return search_.move(parameters_, goal) || made_with_ == Fidelity::close;
}

}  // namespace sparsefit
