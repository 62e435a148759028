#include "additive/shapes/placed_axis.hpp"

#include <numeric>

#include "runtime/parallel.hpp"
#include "terms/shapes/shape_features.hpp"

namespace sparsefit {

std::vector<Buffer<double>> read_axes(const Dataset& data, const Encoding& encoding, std::span<const ShapeAxis> axes) {
  struct Use {
    std::size_t axis;
    double cell;  ///< what an entry adds to the axis's value, times its own
  };
  // A chain of uses per column, which most columns lack.
  std::vector<std::pair<Use, std::uint32_t>> uses(1);
  auto first_use = Buffer<std::uint32_t>::zeros(data.matrix.columns);
  std::vector<Buffer<double>> all;
  for (const ShapeAxis& axis : axes) {
    const AxisReader reader(encoding, axis);
    for (std::uint64_t id = reader.source.first; id <= reader.source.last; ++id) {
      const std::size_t at = id - reader.source.first;
      const auto column = data.features.column_of(id);
      if (!column || (!axis.levels.empty() && reader.places[at] == axis.size())) continue;
      const double cell = axis.levels.empty() ? (at == 0 ? 1 : NAN) : reader.places[at] + 1.0;
      uses.push_back({{all.size(), cell}, std::exchange(first_use[*column], static_cast<std::uint32_t>(uses.size()))});
    }
    all.push_back(Buffer<double>::zeros(data.matrix.rows));
  }
  parallel_pieces(data.matrix.rows, 256, data.matrix.nonzeros(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
        for (std::uint32_t at = first_use[column]; at != 0; at = uses[at].second)
          all[uses[at].first.axis][row] += uses[at].first.cell * value;
      });
    }
    for (std::size_t at = 0; at < axes.size(); ++at) {
      for (std::size_t row = begin; row < end && !axes[at].levels.empty(); ++row)
        all[at][row] = all[at][row] == 0 ? NAN : all[at][row] - 1;
    }
  });
  return all;
}

PlacedAxis::PlacedAxis(ShapeAxis own, bool is_of_pair, std::span<const double> values, std::span<const double> weights)
    : axis(std::move(own)), places(values.size()), fractions(axis.levels.empty() ? values.size() : 0) {
  std::vector<double> masses(axis.size() + 2);
  for (std::size_t row = 0; row < values.size(); ++row) {
    AxisSpot spot{axis.size()};
    if (!std::isnan(values[row]))
      spot = axis.levels.empty() ? locate(axis.knots, values[row]) : AxisSpot{static_cast<std::size_t>(values[row])};
    places[row] = static_cast<std::uint8_t>(spot.place);
    if (!fractions.empty()) fractions[row] = static_cast<float>(spot.fraction);
    if (!axis.shares.empty()) continue;
    masses[spot.place] += weights[row] * (1 - spot.fraction);
    masses[spot.place + 1] += weights[row] * spot.fraction;
  }
  const double total = std::accumulate(masses.begin(), masses.end() - 2, kTiniest);
  // Few digits keep the model file short.
  constexpr double kShareUnits = 1e6;
  while (axis.shares.size() < axis.size())
    axis.shares.push_back(std::ceil(masses[axis.shares.size()] / total * kShareUnits) / kShareUnits);
  basis = is_of_pair ? pair_basis(axis) : curve_basis(axis);
}

std::vector<Shape> place_shapes(const Dataset& data, const Encoding& encoding,
                                std::span<const std::vector<ShapeAxis>> shapes) {
  std::vector<Shape> placed(shapes.size());
  std::vector<ShapeAxis> all;
  std::vector<std::size_t> starts;
  for (const std::vector<ShapeAxis>& axes : shapes) {
    starts.push_back(all.size());
    all.insert(all.end(), axes.begin(), axes.end());
  }
  const std::vector<Buffer<double>> values = read_axes(data, encoding, all);
  parallel_tasks(shapes.size(), 8 * all.size() * data.matrix.rows, [&](std::size_t index) {
    const bool is_pair = shapes[index].size() == 2;
    const auto place = [&](std::size_t at) {
      return std::make_shared<const PlacedAxis>(all[at], is_pair, values[at], std::span<const double>());
    };
    placed[index] = {is_pair ? place(starts[index]) : nullptr, place(starts[index] + (is_pair ? 1 : 0))};
  });
  return placed;
}

}  // namespace sparsefit
