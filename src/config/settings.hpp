#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/scoring/metrics.hpp"
#include "api/reading/data_options.hpp"
#include "spec/search_options.hpp"

namespace sparsefit {

constexpr std::size_t kMostThreads = 1024;

/// Everything that a command line can say. option_table.cpp names, bounds and explains each field.
struct Settings {
  // An option that needs no conversion is stored in the library's own struct. The functions below add the others.
  DataOptions reading;
  FitOptions fitting;
  SearchOptions searching;

  // How rows are read.
  std::vector<std::string> data;
  std::int64_t ngrams = 1;
  std::string char_ngrams, delimiter, decimal;
  std::string text_weight = "tfidf";

  // The objective.
  std::string loss = "auto";
  std::string loss_reason;  ///< no option: why auto became that loss
  std::optional<double> power, delta, quantile, theta;
  std::string multiclass = "auto";
  std::optional<bool> standardize;
  std::string class_weight, prior;
  bool is_auto = false;
  std::optional<std::int64_t> pairs;
  std::optional<bool> learn_penalties;

  // The solver.
  std::string solver = "auto", device = "auto", backward = "auto", schedule = "constant";
  std::vector<std::string> solvers;
  std::int64_t threads = 0;
  std::string memory, init, checkpoint;
  bool resume = false;

  // Held-out rows.
  std::optional<double> holdout;
  std::string split = "auto", metric = "auto", search = "auto", rule = "best";
  std::optional<std::int64_t> split_seed;  ///< no option: an experiment's own seed, so that its runs share their splits
  std::int64_t folds = 5, points = 12;

  // What is written.
  std::string output, report, write_folds, out_of_fold, write_path;
  std::string type = "value";
  std::optional<double> threshold;
  std::int64_t top = 20;
  std::optional<std::int64_t> explain;
  std::vector<std::string> by;
  std::string only_class, format;
  std::string sql_table = "data", sql_dialect = "sqlite";
  bool per_class = false, header = false, json = false, quiet = false, verbose = false;

  // How sure a model is.
  std::string errors = "auto";
  std::vector<std::string> bases;
  double confidence = 0.95;
  std::optional<double> interval;
  std::optional<bool> keeps_covariance;

  std::string config;
  std::set<std::string, std::less<>> given;  ///< the keys that a flag or a config set

  /// Until the data has settled auto, it counts as logistic.
  [[nodiscard]] Loss typed_loss() const { return loss_named(loss).value_or(Logistic()); }
  [[nodiscard]] bool is_regression() const { return !traits_of(typed_loss()).is_classifier(); }
  [[nodiscard]] bool learns_penalties() const { return learn_penalties.value_or(is_auto); }
  /// Whether the loss may still turn out to be any.
  [[nodiscard]] bool takes_loss_of_prior() const { return loss == "auto" && !prior.empty(); }
  [[nodiscard]] bool has_validation() const { return !reading.validation.empty() || holdout; }
  /// Whether a run of an experiment is cross-validated.
  [[nodiscard]] bool asks_for_folds() const { return given.contains("folds") || !searching.fold_file.empty(); }
  [[nodiscard]] std::vector<std::string_view> metrics() const { return metrics_for(typed_loss(), reading.multilabel); }
  [[nodiscard]] std::string chosen_metric() const { return metric != "auto" ? metric : std::string(metrics()[0]); }
};

// These throw UsageError for a value of the wrong form. They leave out what files hold, such as the prior.
DataOptions data_options(const Settings& settings);
FitOptions fit_options(const Settings& settings);
SearchOptions search_options(const Settings& settings);

}  // namespace sparsefit
