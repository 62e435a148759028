#pragma once

#include "terms/term.hpp"

namespace sparsefit {

// A curve has a feature per knot, whose weight is the curve's value there. It is straight between its knots and level
// beyond them. A pair has a feature per point of the grid of its two axes, with the second running fastest.

/// The number, date or category that an axis reads. Empty if the encoding has none.
std::optional<Term> source_of(const Encoding& encoding, const ShapeAxis& axis);
/// The id of the last feature of a number or a date that says that its value is missing, or else that of the value.
std::uint64_t last_gap_of(const Term& source);

bool is_valid_axis(const Encoding& encoding, const ShapeAxis& axis);
/// Adds a curve or a pair after the other terms.
void append_shape(std::vector<ShapeAxis> axes, Encoding& encoding);

/// Such as "age" or "day:weekday".
std::string title_of(const Encoding& encoding, const ShapeAxis& axis);
/// A knot or a level as the table would have it.
std::string spell_place(const Encoding& encoding, const ShapeAxis& axis, std::size_t place);

/// A value lies this share of the way from a knot to the next.
struct AxisSpot {
  std::size_t place = 0;
  double fraction = 0;
};

inline AxisSpot locate(std::span<const double> knots, double value) {
  std::size_t place = 0;
  for (std::size_t left = knots.size(); left > 1; left -= left / 2)
    place += knots[place + left / 2] <= value ? left / 2 : 0;
  if (place + 1 == knots.size() || value <= knots[place]) return {place, 0};
  return {place, (value - knots[place]) / (knots[place + 1] - knots[place])};
}

}  // namespace sparsefit
