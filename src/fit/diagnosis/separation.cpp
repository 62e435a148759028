#include "fit/diagnosis/separation.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "objective/systems/newton_system.hpp"
#include "runtime/cluster.hpp"
#include "solvers/line_search.hpp"

namespace sparsefit {
namespace {

/// Leaves the rows that do not escape well below the losing share.
constexpr double kResidual = 1e-4;
/// A rough search keeps the steps near 1, so that no escape is lost in rounding.
constexpr double kSlopeShare = 0.9;
/// A class whose doubt is within this factor of the last gain consists of escaping rows.
constexpr double kSplitOffFactor = 100;

/// The search starts with no margin beyond this, so that every row's curvature is far above rounding.
constexpr double kFarthestStart = 16;
/// A Newton step that moves no class this far keeps all probabilities positive, which proves a finite optimum.
constexpr double kLeastEscape = 0.4;
/// Once a step would gain this share of F₀, all that can converge has, and what still moves is escaping.
constexpr double kSettledShare = 1e-11;
/// A rough solver may leave the other rows as much to gain as that, which so many more steps remove.
constexpr int kMostSettledSteps = 3;
/// Near a finite optimum, a step worsens about as much as it improves. An escape worsens less than this share.
constexpr double kMostLosingShare = 1e-4;
/// An escape cuts the gain by a factor of e or more per step, and needs about 25 of those.
constexpr int kMostSteps = 60;
/// Parts of a direction below this share of its largest are not worth naming.
constexpr double kLeastNamedShare = 0.01;

/// The ways in which a feature's weights could go on for ever: -1 for down, 1 for up.
bool can_escape(const Objective& objective, std::size_t column, double way) {
  const WeightRules& rules = objective.problem().rules();
  const Interval limits = rules.limits(column * objective.problem().outputs());
  return (objective.penalty().is_none() || rules.is_spared(column)) &&
         std::isinf(way < 0 ? limits.lower : limits.upper);
}

/// The features that occur with one sign and in one class only, or only with zero counts. This commonest form needs
/// just one pass.
std::vector<std::string> one_class_features(const Objective& objective) {
  const TrainingRows& rows = objective.problem().rows();
  const Dataset& data = objective.problem().data();
  const bool has_log_link = rows.traits().has_log_link;
  // Per column, the range of a code for (class, sign of the value).
  Buffer<double> lowest(data.matrix.columns, INFINITY);
  Buffer<double> highest(data.matrix.columns, -INFINITY);
  for (std::size_t row = 0; row < data.matrix.rows; ++row) {
    if (rows.weights[row] == 0) continue;
    // Such a row has a finite best margin.
    const bool is_anchored =
        has_log_link ? rows.targets[row] > 0 : rows.outputs == 1 && wrong_share(rows.targets[row]) > 0;
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (value == 0) return;
      const double code = (has_log_link ? -1 : rows.targets[row]) + (value > 0 ? 0 : 0.5);
      lowest[column] = smaller(lowest[column], is_anchored ? -2 : code);
      highest[column] = larger(highest[column], code);
    });
  }
  for (double& code : lowest) code = -code;
  objective.cluster().maximise(lowest);
  objective.cluster().maximise(highest);
  std::vector<std::string> names;
  for (const std::uint32_t column : data.features.columns_by_id) {
    const double code = highest[column];
    if (-lowest[column] != code) continue;
    const double way = (rows.outputs > 1 || code > 0) == (code == std::floor(code)) ? 1 : -1;
    if (can_escape(objective, column, way)) names.push_back(data.describe(column));
  }
  return names;
}

/// Newton's method on a point of its own: it converges quadratically to a finite optimum, and otherwise keeps taking
/// steps of one size along the separating direction.
class EscapeSearch {
 public:
  explicit EscapeSearch(const SolverContext& context)
      : objective_(context.objective),
        point_(objective_.make_point()),
        step_(objective_.parameter_vector()),
        change_(objective_.margin_vector()) {
    // A large log of a mean is no sign of an escape.
    const double farthest = has_log_link() ? 0 : gains(context.point, context.point.margins)[ClassGains::largest_gain];
    objective_.backend().assign(point_.parameters, {{smaller(kFarthestStart / farthest, 1), context.point.parameters}});
    objective_.evaluate(point_);
    if (!objective_.penalty().is_none() || objective_.penalty().has_limits) choose_free(context.point);
  }

  bool finds_escape() {
    const bool is_dense = objective_.system().affords_dense;
    const auto system = is_dense ? make_dense_system(objective_) : make_iterative_system(objective_);
    LineSearch search(objective_);
    const double settled = kSettledShare * objective_.problem().targets().null_value;
    int settled_steps = 0;
    for (int round = 0; round < kMostSteps && !objective_.should_stop(); ++round) {
      objective_.differentiate(point_);
      if (free_.size() > 0)
        objective_.backend().run(RestrictTo{{objective_.coordinates()}, free_.data(), point_.gradient.data()});
      system->prepare({objective_.curvature(point_), free_});
      const double decrement = system->solve(point_.gradient, {.relative_residual = kResidual}, step_).decrement;
      objective_.margin_change(step_, change_);
      const OperationSums found = gains(point_, change_);
      const bool is_long = found[ClassGains::largest_gain] >= kLeastEscape;
      // In an exact fit, the escaping rows pull so little that a rough solve can miss them.
      if (!is_long && point_.value() >= settled) return false;
      const bool is_escape = is_long && found[ClassGains::losing] < kMostLosingShare * found[ClassGains::gaining];
      if (decrement < settled && (is_escape || ++settled_steps > kMostSettledSteps)) return is_escape;
      if (search.move(point_, step_, {.slope_share = kSlopeShare}) == 0) return is_escape;
    }
    return false;
  }

  /// Those of the last step, the largest part first.
  [[nodiscard]] std::vector<std::string> moving_features() const {
    const Problem& problem = objective_.problem();
    Buffer<double> staging;
    const auto step = objective_.backend().on_host(step_, staging);
    std::vector<std::pair<double, std::size_t>> sizes;
    for (const std::size_t j : problem.data().features.columns_by_id) {
      const auto [lowest, highest] = std::ranges::minmax(step.subspan(j * problem.outputs(), problem.outputs()));
      sizes.emplace_back(problem.outputs() == 1 ? -std::fabs(lowest) : lowest - highest, j);
    }
    std::ranges::stable_sort(sizes, {}, &std::pair<double, std::size_t>::first);
    std::vector<std::string> names;
    for (const auto& [size, column] : sizes) {
      if (size <= kLeastNamedShare * sizes[0].first) names.push_back(problem.data().describe(column));
    }
    return names;
  }

  /// Those that no row is in any doubt about.
  std::vector<std::string> split_off_classes() {
    const Targets& targets = objective_.problem().targets();
    objective_.backend().run(CurvatureDiagonal{objective_.rows(), point_.derivative.data(), change_.data()});
    const std::vector<double> doubts = objective_.column_totals(change_);
    std::vector<std::string> classes;
    for (std::size_t k = 0; targets.outputs > 1 && k < targets.outputs; ++k) {
      if (doubts[k] < kSplitOffFactor * kSettledShare * targets.null_value)
        classes.push_back(quote(targets.classes[k]));
    }
    return classes;
  }

 private:
  [[nodiscard]] bool has_log_link() const { return objective_.rows().traits().has_log_link; }

  /// A weight that heads for a limit has reached it by now.
  void choose_free(Point& fitted) {
    const Problem& problem = objective_.problem();
    Buffer<double> staging;
    const ConstSpan weights = objective_.backend().on_host(objective_.weights(fitted), staging);
    Buffer<double> free(weights.size(), 1);
    for (std::size_t i = 0; i < problem.features() * problem.outputs(); ++i) {
      const bool is_open =
          can_escape(objective_, i / problem.outputs(), -1) || can_escape(objective_, i / problem.outputs(), 1);
      free[i] = is_open && !problem.rules().limits(i).is_end(weights[i]) ? 1 : 0;
    }
    free_ = objective_.backend().adopt(std::move(free));
  }

  OperationSums gains(const Point& point, ConstSpan change) {
    const ConstSpan masses = has_log_link() ? objective_.curvature(point) : point.derivative;
    OperationSums sums =
        objective_.backend().run(ClassGains{{objective_.rows()}, masses.data(), change.data(), has_log_link()});
    objective_.cluster().sum(std::span(sums).first(ClassGains::largest_gain));
    sums[ClassGains::largest_gain] = objective_.cluster().largest(sums[ClassGains::largest_gain]);
    return sums;
  }

  Objective& objective_;
  Point point_;
  Vector step_, change_;
  Vector free_;  ///< empty if all parameters are
};

}  // namespace

bool separates_classes(Objective& objective, const Point& point) {
  return objective.sum_rows(CountMistakes{{objective.rows()}, point.margins.data()})[0] == 0;
}

bool warn_of_partial_separation(const SolverContext& context, Observer& observer) {
  const TrainingRows& rows = context.objective.problem().rows();
  const bool has_zeros =
      rows.traits().has_log_link && context.objective.cluster().any(std::ranges::count(rows.targets, 0.0) > 0);
  if ((!rows.traits().gives_probabilities && !has_zeros) || context.objective.should_stop()) return false;
  std::string cause;
  if (const auto lone = one_class_features(context.objective); !lone.empty()) {
    const std::string_view where = has_zeros ? "only where the label is 0" : "in only one class";
    cause = lone.size() == 1 ? fmt::format("feature {} occurs {}", lone[0], where)
                             : fmt::format("{} occur {}{}: feature {}", counted(lone.size(), "feature"), where,
                                           has_zeros ? "" : " each", listed(lone));
  } else {
    EscapeSearch search(context);
    if (!search.finds_escape()) return false;
    const auto features = search.moving_features();
    const auto classes = search.split_off_classes();
    cause = fmt::format(
        "{} {} {} {}", features.size() == 1 ? "feature" : "the features", listed(features),
        features.size() == 1 ? "separates" : "together separate",
        classes.empty() ? "some of the rows perfectly" : fmt::format("the class {} from the rest", listed(classes)));
  }
  observer.warn(fmt::format(
      "{}. With such separation and no penalty there is no finite optimum, and those weights depend on "
      "‹tol›. {}.",
      cause,
      context.objective.penalty().is_none() ? "Add a penalty, such as ‹C› 100" : "Give them a penalty factor above 0"));
  return true;
}

}  // namespace sparsefit
