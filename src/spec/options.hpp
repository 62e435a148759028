#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spec/interval.hpp"
#include "spec/loss/loss.hpp"
#include "spec/penalty.hpp"

namespace sparsefit {

enum class SolverId : std::uint8_t { gd, prox, lbfgs, adam, newton, cd, dual_cd, interior };
constexpr std::array<std::string_view, 8> kSolverNames{"gd",     "prox", "lbfgs",   "adam",
                                                       "newton", "cd",   "dual-cd", "interior"};

constexpr std::string_view name_of(SolverId solver) { return kSolverNames.at(static_cast<std::size_t>(solver)); }

/// Empty for any other name, such as "auto".
constexpr std::optional<SolverId> solver_named(std::string_view name) {
  for (std::size_t index = 0; index < kSolverNames.size(); ++index) {
    if (kSolverNames[index] == name) return static_cast<SolverId>(index);
  }
  return std::nullopt;
}

enum class Device : std::uint8_t { cpu, cuda };

/// How a batch's backward dot groups its terms by feature. All give the same bits.
enum class BackwardStrategy : std::uint8_t { automatic, scan, sort };

/// What one term of a table pays, as multiples of the L1 and of the L2 penalty.
struct TermPenalty {
  double l1 = 1;
  double l2 = 1;
};

/// Either `c` with `l1_ratio`, as in scikit-learn, or, if one of them is set, the factors `l1` and `l2` themselves.
struct PenaltyOptions {
  double c = 1;
  double l1_ratio = 0;
  std::optional<double> l1 = {};
  std::optional<double> l2 = {};
  bool holds_weights = false;  ///< see Penalty
  /// For the Huber and quantile losses: `c` applies to labels in units of their spread; see label_spread.
  bool is_scaled = false;
  std::vector<TermPenalty> terms = {};  ///< per term of the table's encoding; empty if all have 1

  [[nodiscard]] bool is_direct() const { return l1 || l2; }
  [[nodiscard]] bool has_l1() const { return is_direct() ? l1.value_or(0) > 0 : l1_ratio > 0; }
  [[nodiscard]] bool has_l2() const { return is_direct() ? l2.value_or(0) > 0 : l1_ratio < 1; }
  /// Before any scaling by the labels' spread.
  [[nodiscard]] Penalty strengths(double total_weight) const {
    if (is_direct()) return {l1.value_or(0), l2.value_or(0)};
    const double strength = 1 / (c * total_weight);
    return {l1_ratio * strength, (1 - l1_ratio) * strength};
  }
};

struct Encoding;
struct Model;

/// What holds for single features, which are named by id. Of several entries for one feature, the last counts.
struct FeatureRules {
  std::vector<std::pair<std::uint64_t, double>> factors = {};  ///< of the penalty; the others have 1
  std::vector<std::pair<std::uint64_t, Interval>> limits = {};
  bool nonnegative = false;                      ///< for the features without limits of their own
  std::shared_ptr<const Model> prior = {};       ///< the penalty acts on the distance from its weights
  std::vector<std::uint64_t> standardized = {};  ///< as FitOptions::standardize does for all

  [[nodiscard]] bool has_limits() const { return nonnegative || !limits.empty(); }
};

/// The curves and pairs that a table gets. Columns go by name, and "all" in `smooth` takes every number and date.
struct ShapeOptions {
  std::vector<std::string> smooth = {}, increasing = {}, decreasing = {};
  std::int64_t pairs = 0;
  std::shared_ptr<const Encoding> table = {};  ///< of the data, which fills it in; without one there are no shapes

  [[nodiscard]] bool any() const { return !smooth.empty() || !increasing.empty() || !decreasing.empty() || pairs > 0; }
};
constexpr std::int64_t kAutoPairs = 24;
constexpr std::int64_t kMostPairs = 1000;

/// How more than two classes are fitted. By default, by softmax if the loss has one.
enum class Multiclass : std::uint8_t { automatic, softmax, one_against_rest };

struct AdamOptions {
  std::int64_t epochs = 10;
  std::int64_t batch_size = 1024;
  double learning_rate = 0.01;
  bool decays_linearly = false;
  bool shuffle = true;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  std::int64_t patience = 3;
  BackwardStrategy backward = BackwardStrategy::automatic;
};

/// The fields mean what the flags of the same names do; see docs/options.md.
struct FitOptions {
  Loss loss = Logistic();  ///< becomes Softmax for more than two classes
  PenaltyOptions penalty = {};
  FeatureRules rules = {};
  Multiclass multiclass = Multiclass::automatic;
  bool intercept = true;
  bool standardize = false;
  bool standardizes_numbers = true;  ///< of a table, whose other features have no unit
  bool takes_one_class = false;      ///< do not refuse rows of which only one class has any weight
  bool scales_delta = false;         ///< Huber's delta is in units of the labels' spread
  bool estimates_theta = false;      ///< the negative binomial's θ is only where its estimate starts
  bool balances_classes = false;
  std::vector<std::pair<std::string, double>> class_weights = {};
  std::string positive_class = {};

  std::optional<SolverId> solver = {};  ///< empty to leave it to the planner
  std::optional<Device> device = {};    ///< likewise
  double tol = 1e-6;
  std::int64_t max_iterations = 100'000;
  std::optional<double> max_seconds = {};
  std::int64_t seed = 0;
  std::optional<std::uint64_t> memory = {};  ///< the bytes to plan for; by default, the machine's
  AdamOptions adam = {};
  ShapeOptions shapes = {};
  bool learns_penalties = false;  ///< one L2 strength per term, in place of `penalty`

  [[nodiscard]] bool seeks_theta() const { return estimates_theta && traits_of(loss).parameter == "theta"; }
  [[nodiscard]] bool weighs_classes() const { return balances_classes || !class_weights.empty(); }
};

}  // namespace sparsefit
