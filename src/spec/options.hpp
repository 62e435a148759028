#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace sparsefit {

/// Every training option with its default. config/option_table.cpp names, bounds and explains each.
struct Options {
  std::vector<std::string> data;
  std::vector<std::string> validation;
  std::string output;
  bool weighted = false;
  std::string row_weights;
  std::string class_weight;
  std::string positive_class;

  std::string loss = "logistic";
  double c = 1;
  double l1_ratio = 0;
  std::optional<double> l1;
  std::optional<double> l2;
  bool intercept = true;
  bool standardize = false;

  std::string solver = "auto";
  double tol = 1e-6;
  std::int64_t max_iterations = 100'000;
  std::optional<double> max_seconds;

  std::int64_t epochs = 10;
  std::int64_t batch_size = 1024;
  double learning_rate = 0.01;
  std::string schedule = "constant";
  bool shuffle = true;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  std::int64_t patience = 3;
  std::string metric = "auto";
  std::string backward = "auto";

  std::string device = "auto";
  std::int64_t threads = 0;
  std::int64_t seed = 0;
  std::string memory;

  std::set<std::string, std::less<>> given;  ///< the keys that a flag or a config set

  [[nodiscard]] bool is_regression() const { return loss == "squared"; }
  [[nodiscard]] std::string chosen_metric() const {
    return metric != "auto" ? metric : (is_regression() ? "rmse" : "log_loss");
  }
  [[nodiscard]] bool has_direct_penalty() const { return l1 || l2; }
  [[nodiscard]] bool has_l1() const { return has_direct_penalty() ? l1.value_or(0) > 0 : l1_ratio > 0; }
  [[nodiscard]] bool has_l2() const { return has_direct_penalty() ? l2.value_or(0) > 0 : l1_ratio < 1; }
};

}  // namespace sparsefit
