#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/scoring/metrics.hpp"
#include "spec/search_options.hpp"
#include "spec/table_options.hpp"

namespace sparsefit {

constexpr std::size_t kMostThreads = 1024;

/// Everything that a command line can say, as the user spelled it. option_table.cpp names, bounds and
/// explains each field. Those of the bases need no conversion.
struct Settings : TableOptions, AdamOptions {
  std::vector<std::string> data;
  std::vector<std::string> validation;
  std::string output;
  bool weighted = false;
  std::string row_weights;
  std::string class_weight;
  std::string positive_class;
  bool multilabel = false;
  std::string offsets;
  std::string validation_offsets;
  bool no_offsets = false;

  std::optional<double> holdout;
  std::string split = "auto";
  std::optional<std::int64_t> split_seed;  ///< no option: an experiment's own seed, so that its runs share their splits

  std::int64_t ngrams = 1;
  std::string char_ngrams;
  std::string text_weight = "tfidf";
  std::string delimiter, decimal, encoding, date_format;
  bool no_header = false;

  std::string loss = "auto";
  std::string loss_reason;  ///< no option: why auto became that loss
  std::optional<double> power;
  std::optional<double> delta;
  std::optional<double> quantile;
  std::string multiclass = "auto";
  double c = PenaltyOptions().c;
  double l1_ratio = PenaltyOptions().l1_ratio;
  std::optional<double> l1;
  std::optional<double> l2;
  bool intercept = FitOptions().intercept;
  std::optional<bool> standardize;
  std::string penalty_factors;
  std::vector<std::string> unpenalized;
  std::string limits;
  bool nonnegative = false;
  std::string prior;

  std::string solver = "auto";
  double tol = FitOptions().tol;
  std::int64_t max_iterations = FitOptions().max_iterations;
  std::optional<double> max_seconds;

  std::string schedule = "constant";
  std::string metric = "auto";
  std::string backward_name = "auto";

  std::string device = "auto";
  std::int64_t threads = 0;
  std::int64_t seed = FitOptions().seed;
  std::string memory;

  std::string config;
  bool json = false;
  bool quiet = false;
  bool verbose = false;

  std::string type = "value";
  std::optional<double> threshold;
  bool per_class = false;
  bool header = false;
  bool verbatim = false;
  bool unlabeled = false;
  bool keep_blank_lines = false;
  std::int64_t top = 20;
  std::string only_class;
  std::string format;
  std::string feature_names;

  std::string init;
  std::string checkpoint;
  bool resume = false;

  std::vector<std::string> solvers;
  std::string report;
  std::int64_t folds = 5;
  std::string search = "auto";
  std::int64_t points = 12;
  std::vector<double> values;
  std::string rule = "best";
  std::vector<double> l1_ratios;
  std::string fold_file;
  std::string write_folds;
  std::string out_of_fold;
  std::string write_path;

  std::set<std::string, std::less<>> given;  ///< the keys that a flag or a config set

  /// Until the data has settled auto, it counts as logistic.
  [[nodiscard]] Loss typed_loss() const { return loss_named(loss).value_or(Logistic()); }
  [[nodiscard]] bool is_regression() const { return !traits_of(typed_loss()).is_classifier(); }
  /// Whether the loss may still turn out to be any.
  [[nodiscard]] bool takes_loss_of_prior() const { return loss == "auto" && !prior.empty(); }
  [[nodiscard]] bool has_validation() const { return !validation.empty() || holdout; }
  /// Whether a run of an experiment is cross-validated.
  [[nodiscard]] bool asks_for_folds() const { return given.contains("folds") || !fold_file.empty(); }
  [[nodiscard]] std::vector<std::string_view> metrics() const { return metrics_for(typed_loss(), multilabel); }
  [[nodiscard]] std::string chosen_metric() const { return metric != "auto" ? metric : std::string(metrics()[0]); }
  [[nodiscard]] PenaltyOptions penalty() const { return {c, l1_ratio, l1, l2}; }
};

/// The settings must have passed check_settings. The rules that files hold are left out; see TrainingData.
FitOptions fit_options(const Settings& settings);
SearchOptions search_options(const Settings& settings);

}  // namespace sparsefit
