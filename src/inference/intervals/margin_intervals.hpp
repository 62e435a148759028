#pragma once

#include <unordered_map>

#include "additive/shapes/basis.hpp"
#include "model/covariance.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// How far the true margin of a row may lie from a model's, by the covariance that the model keeps.
class MarginIntervals {
 public:
  /// The model must outlive this. Throws UsageError if it keeps no covariance.
  MarginIntervals(const Model& model, double confidence);

  /// Half the width of each row's interval, for rows as the readers give them. It is infinite for a row with a level of
  /// which nothing is known. May run on any thread.
  [[nodiscard]] Buffer<double> half_widths(std::span<const std::uint64_t> offsets, std::span<const std::uint64_t> ids,
                                           std::span<const double> values) const;

 private:
  struct KeptShape {
    IdRange ids;
    std::size_t first_function, stride;
    Basis across, along;
  };
  struct Scratch {
    std::vector<double> functions, core, spread;
    double variance = 0;
  };

  void add_entry(std::size_t place, double value, Scratch& row) const;
  void add_grid_point(std::uint64_t id, double value, Scratch& row) const;
  /// spread += Rᵀ · core, and then the core is cleared.
  void apply_root(std::vector<double>& core, std::vector<double>& spread) const;

  const Covariance& covariance_;
  double critical_;
  std::vector<KeptShape> shapes_;
  std::unordered_map<std::uint64_t, std::size_t> places_;  ///< in the core or, from its size on, among the others
  std::vector<std::size_t> function_places_;               ///< likewise; SIZE_MAX for none
  std::vector<double> origin_;                             ///< the spread of a row of zeros
};

}  // namespace sparsefit
