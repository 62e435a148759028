#include "additive/shapes/shape_block.hpp"

#include "design/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// So many margins stay in the first cache while the shapes add to them.
constexpr std::size_t kTileMargins = 1024;
/// A backward product gives each part of so many rows its own sums.
constexpr std::size_t kPartRows = std::size_t{1} << 15;

// A shape's grid has the places of its axes, each followed by two more, which rows without a value use.
std::size_t grid_stride(const Shape& shape) { return shape.along->axis.size() + 2; }
std::size_t grid_size(const Shape& shape) {
  return (shape.across ? shape.across->axis.size() + 2 : 1) * grid_stride(shape);
}

/// The rows of an axis, in a type that tells at compile time whether there is one, and whether it has fractions.
template <bool kExists, bool kSlopes>
struct AxisRows {
  static constexpr bool kHasFractions = kSlopes;
  const std::uint8_t* places = nullptr;
  const float* fractions = nullptr;
  [[nodiscard]] std::size_t place(std::size_t row) const { return kExists ? places[row] : 0; }
};

template <class Body>
void with_axes(const Shape& shape, const Body& body) {
  const auto with = [](const PlacedAxis& axis, const auto& next) {
    axis.fractions.empty() ? next(AxisRows<true, false>{axis.places.data()})
                           : next(AxisRows<true, true>{axis.places.data(), axis.fractions.data()});
  };
  with(*shape.along, [&](auto along) {
    shape.across ? with(*shape.across, [&](auto across) { body(across, along); })
                 : body(AxisRows<false, false>(), along);
  });
}

void add_grid(const Shape& shape, const double* grid, std::size_t begin, std::size_t end, std::size_t width,
              double* __restrict out) {
  with_axes(shape, [=, stride = grid_stride(shape)](const auto across, const auto along) {
    for (std::size_t row = begin; row < end; ++row) {
      const auto read = [&](const double* at) {
        return along.kHasFractions ? at[0] + along.fractions[row] * (at[1] - at[0]) : at[0];
      };
      const double* corner = grid + across.place(row) * stride + along.place(row);
      const double low = read(corner);
      out[row * width] += across.kHasFractions ? low + across.fractions[row] * (read(corner + stride) - low) : low;
    }
  });
}

/// Per place of the grid it sums the values, and those times each fraction and times both. A row then adds to one run
/// of four numbers.
void sum_on_grid(const Shape& shape, const double* values, std::size_t begin, std::size_t end, std::size_t width,
                 double* __restrict grid) {
  const std::size_t stride = grid_stride(shape);
  with_axes(shape, [=](const auto across, const auto along) {
    constexpr std::size_t kAlong = along.kHasFractions ? 2 : 1;
    constexpr std::size_t kSums = across.kHasFractions ? 2 * kAlong : kAlong;
    std::vector<std::array<double, kSums>> sums(grid_size(shape));
    for (std::size_t row = begin; row < end; ++row) {
      std::array<double, kSums> terms{values[row * width]};
      if constexpr (along.kHasFractions) terms[1] = terms[0] * along.fractions[row];
      for (std::size_t at = kAlong; at < kSums; ++at) terms[at] = terms[at - kAlong] * across.fractions[row];
      auto& own = sums[across.place(row) * stride + along.place(row)];
      for (std::size_t at = 0; at < kSums; ++at) own[at] += terms[at];
    }
    const auto spread = [](double* at, const double* own, double sign) {
      at[0] += sign * own[0];
      if constexpr (kAlong == 2) {
        at[0] -= sign * own[1];
        at[1] += sign * own[1];
      }
    };
    for (std::size_t place = 0; place + 1 + (kSums > kAlong ? stride : 0) < sums.size(); ++place) {
      spread(grid + place, sums[place].data(), 1);
      if constexpr (kSums > kAlong) {
        spread(grid + place, sums[place].data() + kAlong, -1);
        spread(grid + place + stride, sums[place].data() + kAlong, 1);
      }
    }
  });
}

void write_grid(const Shape& shape, const double* weights, std::size_t width, double* __restrict grid) {
  const Basis& along = shape.along->basis;
  const std::size_t stride = grid_stride(shape);
  std::vector<double> mixed(along.functions);
  for (std::size_t a = 0; a < (shape.across ? shape.across->axis.size() : 1); ++a) {
    std::ranges::fill(mixed, 0);
    for (std::size_t f = 0; f < (shape.across ? shape.across->basis.functions : 1); ++f) {
      const double factor = shape.across ? shape.across->basis.at(a)[f] : 1;
      for (std::size_t g = 0; g < mixed.size(); ++g) mixed[g] += factor * weights[(f * mixed.size() + g) * width];
    }
    // Places run fastest, so that no addition waits for the one before.
    for (std::size_t g = 0; g < mixed.size(); ++g) {
      for (std::size_t b = 0; b + 2 < stride; ++b) grid[a * stride + b] += along.at(b)[g] * mixed[g];
    }
  }
}

/// The transpose of that. Squares are taken at the knots, and not between them.
void read_grid(const Shape& shape, const double* grid, bool squared, std::size_t width, double* __restrict sums) {
  const Basis& along = shape.along->basis;
  const std::size_t stride = grid_stride(shape);
  std::vector<double> mixed(along.functions);
  for (std::size_t a = 0; a < (shape.across ? shape.across->axis.size() : 1); ++a) {
    std::ranges::fill(mixed, 0);
    for (std::size_t b = 0; b + 2 < stride; ++b) {
      const double* own = along.at(b);
      for (std::size_t g = 0; g < mixed.size(); ++g)
        mixed[g] += grid[a * stride + b] * (squared ? own[g] * own[g] : own[g]);
    }
    for (std::size_t f = 0; f < (shape.across ? shape.across->basis.functions : 1); ++f) {
      const double own = shape.across ? shape.across->basis.at(a)[f] : 1;
      for (std::size_t g = 0; g < mixed.size(); ++g)
        sums[(f * mixed.size() + g) * width] += (squared ? own * own : own) * mixed[g];
    }
  }
}

}  // namespace

ShapeBlock::ShapeBlock(std::vector<Shape> shapes, std::size_t rows) : shapes_(std::move(shapes)), rows_(rows) {
  for (const Shape& shape : shapes_) {
    starts_.push_back(starts_.back() + shape.functions());
    grid_starts_.push_back(grid_starts_.back() + grid_size(shape));
  }
}

std::uint64_t ShapeBlock::work() const { return 4 * rows_ * shapes_.size(); }

void ShapeBlock::add_forward(const double* table, std::size_t width, double* out) const {
  const std::size_t all = grid_starts_.back();
  auto grids = Buffer<double>::zeros(all * width);
  parallel_tasks(shapes_.size() * width, 32 * grids.size(), [&](std::size_t task) {
    const auto [k, at] = std::pair(task % width, task / width);
    write_grid(shapes_[at], table + starts_[at] * width + k, width, &grids[k * all + grid_starts_[at]]);
  });
  parallel_pieces(rows_, divide_up(kTileMargins / 2, width), work() * width, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = 0; at < shapes_.size(); ++at) {
      for (std::size_t k = 0; k < width; ++k)
        add_grid(shapes_[at], &grids[k * all + grid_starts_[at]], begin, end, width, out + k);
    }
  });
}

void ShapeBlock::backward(const double* row_values, std::size_t width, bool squared, double* out) const {
  const std::size_t all = grid_starts_.back();
  const std::size_t parts = std::clamp<std::size_t>(rows_ / kPartRows, 1, kMostParts);
  auto grids = Buffer<double>::zeros(parts * width * all);
  const auto grid_of = [&](std::size_t part, std::size_t k, std::size_t at) {
    return &grids[(part * width + k) * all + grid_starts_[at]];
  };
  const auto finish = [&](std::size_t at) {
    std::fill(out + starts_[at] * width, out + starts_[at + 1] * width, 0);
    for (std::size_t k = 0; k < width; ++k) {
      for (std::size_t part = 1; part < parts; ++part)
        add_scaled(1, grid_of(part, k, at), grid_size(shapes_[at]), grid_of(0, k, at));
      read_grid(shapes_[at], grid_of(0, k, at), squared, width, out + starts_[at] * width + k);
    }
  };
  parallel_tasks(parts * shapes_.size(), work() * width, [&](std::size_t task) {
    const auto [part, at] = std::pair(task / shapes_.size(), task % shapes_.size());
    for (std::size_t k = 0; k < width; ++k)
      sum_on_grid(shapes_[at], row_values + k, rows_ * part / parts, rows_ * (part + 1) / parts, width,
                  grid_of(part, k, at));
    if (parts == 1) finish(at);
  });
  if (parts > 1) parallel_tasks(shapes_.size(), 32 * all * width, finish);
}

std::vector<double> ShapeBlock::tabulate(std::size_t shape, const double* weights, std::size_t stride) const {
  const Shape& own = shapes_[shape];
  std::vector<double> grid(grid_size(own));
  write_grid(own, weights, stride, grid.data());
  std::vector<double> values;
  for (std::size_t a = 0; a < (own.across ? own.across->axis.size() : 1); ++a)
    values.insert(values.end(), &grid[a * grid_stride(own)], &grid[a * grid_stride(own) + own.along->axis.size()]);
  return values;
}

ShapeRowWriter::ShapeRowWriter(const ShapeBlock& block, std::span<const GramColumn> columns) {
  for (std::size_t shape = 0; const GramColumn& column : columns) {
    while (column.index >= block.start_of(shape + 1)) ++shape;
    const Shape* own = &block.shapes()[shape];
    if (groups_.empty() || groups_.back().shape != own) groups_.push_back({own});
    Group& group = groups_.back();
    const std::size_t place = column.index - block.start_of(shape);
    const std::size_t along = own->along->basis.functions;
    group.functions.push_back({place / along, place % along, column.scale, column.centre});
    group.across = place / along + 1;
    group.along = std::max(group.along, place % along + 1);
  }
}

template <class T>
void ShapeRowWriter::write(std::size_t row, T* out, double factor) const {
  std::array<double, ShapeAxis::kMostPlaces> across, along;
  for (const Group& group : groups_) {
    const Shape& shape = *group.shape;
    across[0] = 1;
    if (shape.across) shape.across->evaluate(shape.across->basis, row, group.across, across.data());
    shape.along->evaluate(shape.along->basis, row, group.along, along.data());
    for (const Function& own : group.functions)
      *out++ = static_cast<T>(factor * own.scale * (across[own.across] * along[own.along] - own.centre));
  }
}

template void ShapeRowWriter::write(std::size_t, float*, double) const;
template void ShapeRowWriter::write(std::size_t, double*, double) const;

}  // namespace sparsefit
