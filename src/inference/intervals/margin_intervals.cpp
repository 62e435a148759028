#include "inference/intervals/margin_intervals.hpp"

#include <fmt/format.h>

#include "additive/shapes/shaped_data.hpp"
#include "base/error.hpp"
#include "inference/errors/distributions.hpp"
#include "inference/restated/sample_fit.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

const Covariance& covariance_in(const Model& model) {
  if (model.scheme != Scheme::single || model.outputs() > 1)
    throw UsageError(
        "‹interval› needs a regression or two classes. For softmax, `sparsefit summary` gives the weights' errors.");
  if (!has_errors(traits_of(model.loss)))
    throw UsageError(
        fmt::format("‹interval›: the {} loss is no likelihood, so it gives none. Train with another ‹loss›.",
                    traits_of(model.loss).name));
  if (model.covariance) return *model.covariance;
  throw UsageError(fmt::format(
      "‹interval›: {} keeps no covariance. Only a small model of a table does so by default, and none after a lasso or "
      "a "
      "fit that did not converge. Train with ‹covariance›, or get the weights' errors from `sparsefit summary`.",
      model.name));
}

}  // namespace

MarginIntervals::MarginIntervals(const Model& model, double confidence)
    : covariance_(covariance_in(model)),
      critical_(critical_value(confidence, covariance_.freedom)),
      origin_(covariance_.core.size()) {
  for (std::size_t index = 0; model.encoding && index < model.encoding->terms.size(); ++index) {
    const Term term(*model.encoding, index);
    if (term.axes.empty()) continue;
    const bool is_pair = term.axes.size() == 2;
    const KeptShape& shape =
        shapes_.emplace_back(KeptShape{{term.begin + 1, term.end},
                                       function_places_.size(),
                                       term.axes.back().size(),
                                       is_pair ? pair_basis(term.axes[0]) : Basis{1, 0, {1}},
                                       is_pair ? pair_basis(term.axes[1]) : curve_basis(term.axes[0])});
    function_places_.resize(function_places_.size() + shape.across.functions * shape.along.functions, SIZE_MAX);
  }
  std::vector<double> zeros(origin_.size());
  for (std::size_t place = 0; place < zeros.size() + covariance_.others.size(); ++place) {
    const std::uint64_t id = place < zeros.size() ? covariance_.core[place] : covariance_.others[place - zeros.size()];
    if (place < zeros.size()) zeros[place] = (id == Covariance::kConstant ? 1 : 0) - covariance_.centres[place];
    if (id >= kFirstFunctionId && id - kFirstFunctionId < function_places_.size()) {
      function_places_[id - kFirstFunctionId] = place;
    } else if (id != Covariance::kConstant) {
      places_[id] = place;
    }
  }
  apply_root(zeros, origin_);
}

void MarginIntervals::apply_root(std::vector<double>& core, std::vector<double>& spread) const {
  const std::size_t size = core.size();
  for (std::size_t at = 0, first = 0; at < size; first += size - at++) {
    if (core[at] != 0) add_scaled(std::exchange(core[at], 0), &covariance_.root[first], size - at, &spread[at]);
  }
}

void MarginIntervals::add_entry(std::size_t place, double value, Scratch& row) const {
  if (place < row.core.size()) {
    row.core[place] += value;
    return;
  }
  const std::size_t other = place - row.core.size();
  row.variance += covariance_.variances[other] * value * value;
  const std::vector<std::uint64_t>& ends = covariance_.coupling_ends;
  if (other >= ends.size()) return;
  for (std::size_t at = other == 0 ? 0 : ends[other - 1]; at < ends[other]; ++at)
    row.core[covariance_.coupling_places[at]] -= value * covariance_.couplings[at];
}

void MarginIntervals::add_grid_point(std::uint64_t id, double value, Scratch& row) const {
  const auto shape = std::ranges::lower_bound(shapes_, id, {}, [](const KeptShape& own) { return own.ids.last; });
  if (shape == shapes_.end()) return;
  const std::size_t point = id - shape->ids.first;
  const std::size_t along = shape->along.functions;
  for (std::size_t a = 0; a < shape->across.functions; ++a)
    add_scaled(value * shape->across.at(point / shape->stride)[a], shape->along.at(point % shape->stride), along,
               &row.functions[shape->first_function + a * along]);
}

Buffer<double> MarginIntervals::half_widths(std::span<const std::uint64_t> offsets, std::span<const std::uint64_t> ids,
                                            std::span<const double> values) const {
  Buffer<double> widths;
  Scratch row{std::vector<double>(function_places_.size()), std::vector<double>(origin_.size()), {}};
  for (std::size_t index = 1; index < offsets.size(); ++index) {
    const std::span<const std::uint64_t> own = ids.subspan(offsets[index - 1], offsets[index] - offsets[index - 1]);
    row.variance = 0;
    for (std::size_t at = offsets[index - 1]; at < offsets[index]; ++at) {
      if (!shapes_.empty() && ids[at] >= shapes_[0].ids.first) {
        add_grid_point(ids[at], values[at], row);
      } else if (const auto found = places_.find(ids[at]); found != places_.end()) {
        add_entry(found->second, values[at], row);
      }
    }
    for (std::size_t f = 0; f < function_places_.size(); ++f) {
      const double value = std::exchange(row.functions[f], 0);
      if (value != 0 && function_places_[f] != SIZE_MAX) add_entry(function_places_[f], value, row);
    }
    for (const auto& [levels, variance] : covariance_.unseen) {
      const auto found = std::ranges::lower_bound(own, levels.first);
      if (found == own.end() || *found > levels.last) row.variance += variance;
    }
    row.spread = origin_;
    apply_root(row.core, row.spread);
    widths.push_back(critical_ * std::sqrt(row.variance + dot(row.spread.data(), row.spread.data(), origin_.size())));
  }
  return widths;
}

}  // namespace sparsefit
