#include "terms/shapes/shape_expression.hpp"

#include "terms/expressions/expression.hpp"
#include "terms/shapes/shape_features.hpp"

namespace sparsefit {
namespace {

using MaybeValue = std::optional<Expression::Value>;

/// Where a row lies on an axis.
struct AxisNodes {
  MaybeValue place;                                 ///< the axis's size for a row that is not on it
  std::vector<MaybeValue> shares = {std::nullopt};  ///< of that place and, between knots, of the next
  std::size_t size = 1;
};

std::optional<AxisNodes> express_levels(const Encoding& encoding, const ShapeAxis& axis, Expression& out) {
  const AxisReader reader(encoding, axis);
  const auto known = std::ranges::find_if(reader.places, [&](std::size_t place) { return place < axis.size(); });
  const auto first = static_cast<std::uint64_t>(known - reader.places.begin());
  const Expression::Part* part = known == reader.places.end() ? nullptr : out.part_with(reader.source.first + first);
  if (part == nullptr || !part->place) return std::nullopt;
  std::vector<double> places;
  for (const std::uint64_t id : part->ids) {
    const bool is_feature = id != Expression::Part::kNoFeature;
    places.push_back(static_cast<double>(is_feature ? reader.places[id - reader.source.first] : axis.size()));
  }
  return AxisNodes{.place = out.apply(NodeKind::pick, {*part->place}, std::move(places)), .size = axis.size()};
}

std::optional<AxisNodes> express_knots(const Encoding& encoding, const ShapeAxis& axis, Expression& out) {
  using enum NodeKind;
  const IdRange ids = AxisReader(encoding, axis).source;
  const Expression::Part* own = out.part_with(ids.first);
  if (own == nullptr || !own->factor) return std::nullopt;
  const std::vector<double>& knots = axis.knots;
  std::vector<double> widths(knots.size() - 1);
  for (std::size_t at = 0; at < widths.size(); ++at) widths[at] = knots[at + 1] - knots[at];
  const auto value = out.apply(clamp, {*own->factor}, {knots.front(), knots.back()});
  auto place = out.apply(rank, {value}, {knots.begin() + 1, knots.end() - 1});
  const auto beyond = out.apply(subtract, {value, out.apply(pick, {place}, knots)});
  const auto fraction = out.apply(divide, {beyond, out.apply(pick, {place}, widths)});
  if (const Expression::Part* gaps = ids.last > ids.first ? out.part_with(ids.last) : nullptr) {
    const auto none = static_cast<double>(gaps->ids.size() - 1);
    const auto size = out.constant(static_cast<double>(axis.size()));
    place = out.apply(choose, {out.apply(except, {*gaps->place}, {none}), place, size});
  }
  return AxisNodes{place, {out.apply(subtract, {out.constant(1), fraction}), fraction}, axis.size()};
}

std::optional<AxisNodes> express_axis(const Encoding& encoding, const ShapeAxis& axis, Expression& out) {
  return axis.knots.empty() ? express_levels(encoding, axis, out) : express_knots(encoding, axis, out);
}

/// Per cell of the grid, which has one more place on each axis, the feature that lies these steps further on.
std::vector<std::uint64_t> corner_ids(const Term& term, std::size_t rows, std::size_t columns, std::size_t down,
                                      std::size_t right) {
  std::vector<std::uint64_t> ids;
  for (std::size_t row = down; row < rows + down + (term.has_partner() ? 1 : 0); ++row) {
    for (std::size_t column = right; column <= columns + right; ++column)
      ids.push_back(row < rows && column < columns ? term.begin + 1 + row * columns + column
                                                   : Expression::Part::kNoFeature);
  }
  return ids;
}

}  // namespace

bool express_shape(const Term& term, Expression& out) {
  using enum NodeKind;
  const auto across = term.has_partner() ? express_axis(term.encoding, term.axes[0], out) : AxisNodes();
  const auto along = express_axis(term.encoding, term.axes.back(), out);
  if (!across || !along) return false;
  MaybeValue place = along->place;
  if (across->place)
    place = out.apply(add, {out.with(multiply, *across->place, static_cast<double>(along->size + 1)), *place});
  for (std::size_t down = 0; down < across->shares.size(); ++down) {
    for (std::size_t right = 0; right < along->shares.size(); ++right) {
      const MaybeValue a = across->shares[down];
      const MaybeValue b = along->shares[right];
      const MaybeValue factor = a && b ? out.apply(multiply, {*a, *b}) : (a ? a : b);
      out.parts.push_back({place, factor, corner_ids(term, across->size, along->size, down, right)});
    }
  }
  return true;
}

}  // namespace sparsefit
