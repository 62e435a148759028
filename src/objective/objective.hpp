#pragma once

#include <cfloat>
#include <functional>
#include <set>
#include <vector>

#include "backend/backend.hpp"
#include "objective/methods.hpp"
#include "objective/problem/problem.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// The share of an objective's value that its rounding errors may reach. A rise within it is no rise.
constexpr double kValueRounding = 8 * DBL_EPSILON;

/// One place in weight space with everything computed there, on the device.
struct Point {
  Vector parameters;  ///< u, the solvers' coordinates (see CoordinateFacts)
  Vector weights;     ///< the same place as the problem's weights, if `has_weights`
  Vector margins;
  Vector derivative;  ///< per row, weight · ∂loss/∂margin
  Vector gradient;    ///< of the loss and the L2 penalty, with respect to u; set by differentiate()
  bool has_weights = false;
  bool is_exact = false;  ///< the margins come straight from the weights, not from updates that drift
  double loss = 0;
  double l1 = 0;
  double l2 = 0;

  [[nodiscard]] double value() const { return loss + l1 + l2; }
};

/// Without any penalty or limit, the squared and the logistic losses stop on an estimate, which costs them no pass.
inline bool is_certifiable(const LossTraits& loss, const Penalty& penalty) {
  return !penalty.is_none() || penalty.has_limits || (!loss.is_quadratic && !loss.gives_probabilities);
}

struct KeptWork;

/// Loss, penalty, intercept and scaling over a back end. Solvers see nothing else of the data or the device.
class Objective {
 public:
  /// `is_due` says whether a signal or a time limit has struck in this process.
  Objective(
      const Problem& problem, const Penalty& penalty, Backend& backend, const Methods& methods = {},
      std::function<bool()> is_due = [] { return false; });

  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  ~Objective();

  /// Begins another solve in the same coordinates, with the kept work. False, and nothing changes, if those would be
  /// far from this penalty's own. Only on the host.
  bool carry_on(const Penalty& penalty, const Methods& methods, std::function<bool()> is_due);
  [[nodiscard]] KeptWork& kept() const { return *kept_; }

  /// Whether the fit must end. Long steps ask every few tens of milliseconds. Collective.
  [[nodiscard]] bool should_stop() const { return cluster().any(is_due_()); }
  /// Throws CutShort if so, and if passes are long. Call it only where every point is whole.
  void check_time() const;
  /// Whether a pass over the data would noticeably delay that.
  [[nodiscard]] bool has_long_passes() const;
  /// Whether this rank alone wants the fit to end.
  [[nodiscard]] const std::function<bool()>& is_due() const { return is_due_; }

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Penalty& penalty() const { return penalty_; }
  [[nodiscard]] Cluster& cluster() const { return problem_.context().cluster; }
  [[nodiscard]] Backend& backend() const { return backend_; }
  /// What the element-wise operations start with.
  [[nodiscard]] const CoordinateFacts& coordinates() const { return coordinates_; }
  [[nodiscard]] double column_norm() const { return column_norm_; }
  /// See Coordinates.
  [[nodiscard]] std::size_t free_features() const { return free_features_; }
  [[nodiscard]] bool is_certifiable() const { return sparsefit::is_certifiable(problem_.rows().traits(), penalty_); }
  [[nodiscard]] const Methods& methods() const { return methods_; }
  [[nodiscard]] const SystemChoice& system() const { return methods_.system; }
  [[nodiscard]] RowFacts rows() const { return backend_.row_facts(); }

  Vector parameter_vector() { return backend_.allocate(problem_.rows().parameter_count()); }
  Vector margin_vector() { return backend_.allocate(problem_.rows().margin_count()); }
  Point make_point();

  /// Evaluates the point at weights in host memory, or at these intercepts with no weights.
  void start_at(Point& point, std::span<const double> weights);
  void start_at_intercepts(Point& point, std::span<const double> intercepts);
  /// Fills everything but the gradient, from the parameters or from the weights.
  void evaluate(Point& point);
  void evaluate_weights(Point& point);
  /// The same, from the parameters and the margins.
  void evaluate_margins(Point& point);
  /// Sets the parameters from the weights.
  void adopt_weights(Point& point);
  void differentiate(Point& point);
  /// Brings `point.weights` up to date.
  ConstSpan weights(Point& point);

  /// The change of weights that a change of parameters means. It is linear, so it also maps points.
  void to_weights(ConstSpan parameters, Span weights);
  void margin_change(ConstSpan direction, Span change);
  /// out = ∂/∂u of row_values · margins, plus `l2_share` of the L2 gradient at `parameters`.
  void pull_back(ConstSpan row_values, ConstSpan parameters, double l2_share, Span out);
  /// The rows' curvature (see RowCurvature), which stays valid until the next call.
  ConstSpan curvature(ConstSpan margins, ConstSpan derivative);
  ConstSpan curvature(const Point& point) { return curvature(point.margins, point.derivative); }
  /// out = Hessian · direction, for rows with this curvature. `change` is scratch for margins. If it `may_round`,
  /// seven digits will do.
  void hessian_product(ConstSpan curvature, ConstSpan direction, Span change, Span out, bool may_round = false);
  /// With h the diagonal of that curvature: sums = [X 1]ᵀ h, and the same with squared entries.
  void curvature_sums(ConstSpan curvature, Span change, Span sums, Span squared_sums);
  /// out = the inverse of that Hessian's diagonal. On wide data, only a share of the loss's part counts.
  void inverse_diagonal(ConstSpan curvature, Span change, Span out);

  // Sums over the rows of all ranks. Nothing else in a solver or a gap needs to know of the cluster.
  void sum_over_ranks(Span values) { across_ranks(&Cluster::sum, values); }
  [[nodiscard]] std::size_t ranks() const { return cluster().size(); }
  LossSums loss(const LossRequest& request);
  OperationSums sum_rows(const Operation& operation);
  std::vector<double> column_totals(ConstSpan row_values);

  // Vector work that the ranks divide: each keeps one slice of an array of parameters.
  [[nodiscard]] ConstSpan slice(ConstSpan whole) const { return cluster().slice(whole, cluster().rank()); }
  Vector slice_vector() { return backend_.allocate(slice(product_).size()); }
  /// Dot products of whole vectors, from their slices.
  std::vector<double> dot_slices(std::span<const DotPair> pairs);
  /// whole = Σ factor · vector, from the vectors' slices.
  void combine_slices(std::span<const Summand> terms, Span whole);

  /// The work done so far. A forward and a backward product make one pass.
  [[nodiscard]] double passes() const { return passes_; }
  void count_passes(double passes) { passes_ += passes; }
  /// The Newton systems and preconditioners that have run, for the log. Each notes its name, a literal.
  [[nodiscard]] const std::set<std::string_view>& used_systems() const { return used_systems_; }
  void note_system(std::string_view name) { used_systems_.insert(name); }

 private:
  void across_ranks(void (Cluster::*exchange)(std::span<double>), Span values);
  /// offsets_ = centre · weights.
  void compute_offsets(ConstSpan weights);

  const Problem& problem_;
  Penalty penalty_;
  Backend& backend_;
  Methods methods_;
  std::function<bool()> is_due_;
  Vector scale_, centre_, l1_, l2_, lower_, upper_;
  CoordinateFacts coordinates_{};
  std::size_t free_features_ = 0;
  double column_norm_ = 0;
  double curvature_share_ = 1;
  Vector product_;
  Vector offsets_;
  Vector curvature_;  ///< made on first use
  Buffer<double> staging_;
  double passes_ = 0;
  std::set<std::string_view> used_systems_;
  std::unique_ptr<KeptWork> kept_;
};

}  // namespace sparsefit
