#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "runtime/cluster.hpp"
#include "spec/loss/loss.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// The labels and row weights as the loss wants them.
struct Targets {
  Loss loss;
  std::size_t outputs = 1;
  std::vector<std::string> classes;
  std::size_t positive_class = 1;
  Buffer<double> values;    ///< see Labels
  Buffer<double> weights;   ///< row weight · class weight / total_weight
  double total_weight = 0;  ///< S

  // A regression label is shift + scale · value, with both parts exact, so that its unit and offset cost no digits.
  double shift = 0;
  double scale = 1;

  // The best model with no weights: its intercepts, its objective F₀, and a typical loss″ there.
  std::vector<double> null_intercepts;
  double null_value = 0;
  double null_curvature = 1;
};

/// Rows flagged in `held_out` get no weight. Throws InputError for labels that the options cannot train on.
Targets make_targets(Cluster& cluster, const Dataset& data, const FitOptions& options,
                     std::span<const std::uint8_t> held_out = {});

}  // namespace sparsefit
