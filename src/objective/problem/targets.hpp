#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "model/model.hpp"
#include "runtime/cluster.hpp"
#include "spec/loss/loss.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// The labels and row weights as the loss wants them.
struct Targets {
  Loss loss;  ///< for the rescaled labels
  std::size_t outputs = 1;
  std::vector<std::string> classes;
  std::vector<std::size_t> absent_classes;  ///< those without any weight, ascending
  std::size_t positive_class = 1;
  Buffer<double> values;    ///< see Labels
  Buffer<double> weights;   ///< row weight · class weight / total_weight
  double total_weight = 0;  ///< S

  // The solvers' weights are the distance from the prior's, whose margins join the offsets. A loss of z − y takes the
  // offsets into its labels.
  Buffer<double> prior;    ///< columns × outputs, in the user's units; empty without one
  Buffer<double> origins;  ///< minus the offsets, rows × outputs; empty if there are none left
  bool has_offsets = false;

  // A regression label is shift + scale · value, with both parts exact, so that its unit and offset cost no digits.
  double shift = 0;
  double scale = 1;
  double spread = 0;  ///< see label_spread, in the user's unit; 0 unless the options scale something by it
  Loss users_loss;    ///< with the delta that this gives

  // The best model with no weights at all: its intercepts, its objective, and a typical loss″ there.
  std::vector<double> null_intercepts;
  double null_value = 0;
  double null_curvature = 1;
};

/// 1 or −1, by whether the model's margins mean what these targets' do.
double orientation(const Model& model, const Targets& targets);

/// Rows flagged in `held_out` get no weight. Throws InputError for labels that the options cannot train on.
Targets make_targets(Cluster& cluster, const Dataset& data, const FitOptions& options,
                     std::span<const std::uint8_t> held_out = {});

}  // namespace sparsefit
