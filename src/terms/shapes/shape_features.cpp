#include "terms/shapes/shape_features.hpp"

namespace sparsefit {

AxisReader::AxisReader(const Encoding& encoding, const ShapeAxis& axis) : knots_(axis.knots), size_(axis.size()) {
  const Term term = *source_of(encoding, axis);
  source = {term.begin + 1, axis.levels.empty() ? last_gap_of(term) : term.end};
  for (std::size_t at = term.begin; at < term.end && !axis.levels.empty(); ++at)
    places.push_back(
        static_cast<std::uint8_t>(std::ranges::find(axis.levels, encoding.levels[at]) - axis.levels.begin()));
}

std::optional<AxisSpot> AxisReader::read(std::span<const std::uint64_t> ids, const double* values) const {
  double value = 0;
  for (auto id = std::ranges::lower_bound(ids, source.first); id != ids.end() && *id <= source.last; ++id) {
    if (knots_.empty()) {
      if (const std::size_t place = places[*id - source.first]; place < size_) return AxisSpot{place};
    } else if (*id == source.first) {
      value = values[id - ids.begin()];
    } else {
      return std::nullopt;
    }
  }
  return knots_.empty() ? std::nullopt : std::optional(locate(knots_, value));
}

ShapeFeatures::ShapeFeatures(const Encoding* encoding) {
  for (std::size_t index = 0; encoding != nullptr && index < encoding->terms.size(); ++index) {
    const Term term(*encoding, index);
    if (term.axes.empty()) continue;
    Shape& shape = shapes_.emplace_back(Shape{term.begin + 1, term.axes.back().size(), {}});
    for (const ShapeAxis& axis : term.axes) shape.axes.emplace_back(*encoding, axis);
  }
}

void ShapeFeatures::extend_row(std::size_t first, Buffer<std::uint64_t>& ids, Buffer<double>& values) const {
  const std::size_t count = ids.size() - first;
  for (const auto& [first_id, stride, axes] : shapes_) {
    const auto read = [&](const AxisReader& axis) {
      return axis.read({ids.data() + first, count}, values.data() + first);
    };
    const std::optional<AxisSpot> across = axes.size() == 2 ? read(axes[0]) : AxisSpot();
    const std::optional<AxisSpot> along = read(axes.back());
    if (!across || !along) continue;
    for (const std::size_t a : {0, 1}) {
      for (const std::size_t b : {0, 1}) {
        const double value =
            (a == 0 ? 1 - across->fraction : across->fraction) * (b == 0 ? 1 - along->fraction : along->fraction);
        if (value == 0) continue;
        ids.push_back(first_id + (across->place + a) * stride + along->place + b);
        values.push_back(value);
      }
    }
  }
}

bool ShapeFeatures::add_to(Buffer<std::uint64_t>& offsets, Buffer<std::uint64_t>& ids, Buffer<double>& values) const {
  if (shapes_.empty()) return false;
  const Buffer<std::uint64_t> plain_ids{std::span<const std::uint64_t>(ids)};
  const Buffer<double> plain_values{std::span<const double>(values)};
  ids.clear();
  values.clear();
  for (std::size_t row = 1, begin = 0; row < offsets.size(); ++row) {
    ids.append({plain_ids.data() + begin, offsets[row] - begin});
    values.append({plain_values.data() + begin, offsets[row] - begin});
    extend_row(offsets[row - 1], ids, values);
    begin = std::exchange(offsets[row], ids.size());
  }
  return true;
}

bool ShapeFeatures::are_lacking_in(const Dataset& data) const {
  return !shapes_.empty() && data.features.id_range().last < shapes_[0].first_id;
}

void ShapeFeatures::read_row(const Dataset& data, std::size_t row, Buffer<std::uint64_t>& ids,
                             Buffer<double>& values) const {
  std::vector<std::pair<std::uint64_t, double>> entries;
  data.matrix.for_each_in_row(
      row, [&](std::uint32_t column, double value) { entries.emplace_back(data.features.ids[column], value); });
  if (!data.matrix.is_sparse()) std::ranges::sort(entries);
  ids.clear();
  values.clear();
  for (const auto& [id, value] : entries) {
    ids.push_back(id);
    values.push_back(value);
  }
  if (are_lacking_in(data)) extend_row(0, ids, values);
}

}  // namespace sparsefit
