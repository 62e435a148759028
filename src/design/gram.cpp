#include "design/gram.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "design/products/products.hpp"
#include "design/row_parts.hpp"
#include "linalg/costs.hpp"
#include "linalg/vector_kernels.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A panel of this many bytes keeps the threads busy for a while, and stays in the shared cache.
constexpr std::size_t kPanelBytes = std::size_t{1} << 21;
constexpr std::size_t kLeastPanelRows = 256;
/// Adding one pair of entries to a place that is rarely in the cache, and one number in a run, and starting a run.
constexpr double kPairCost = 1;
constexpr double kRunCost = 0.25;
constexpr double kRunStartCost = 5;
/// Beyond so many sums, those additions wait for memory, and soon one thread makes them all.
constexpr double kCachedSums = 3e5;
constexpr double kMostMiss = 6;
/// Per row, the root of its weight and the padding of a narrow panel.
constexpr double kPanelRowCost = 10;
/// A part's private sums must cost little to clear and add beside its work, which is at least this.
constexpr double kCostPerPrivateSum = 30;
constexpr double kLeastPartCost = 1e5;
/// They may always have so many cells in all, and beyond that one per so many entries of the matrix.
constexpr double kFreePrivateSums = 1 << 18;
constexpr double kEntriesPerPrivateSum = 16;
/// Some tens of milliseconds.
constexpr double kCostBetweenChecks = 3e7;
/// So many rows of a matrix stay in the cache while it is read across.
constexpr std::size_t kBlockRows = 32;

/// The first `rare` columns of a sum are added entry by entry, and the others as panels.
struct GramShape {
  std::size_t size;
  std::size_t rare;
  double row_cost;
  double most_private_sums;
};

/// Adds the rows [begin, end), or returns false. `write` is as for gram(), and `add_rare(rows, ys)` follows it for a
/// few rows.
template <class T, class Write, class AddRare>
bool add_rows(const GramShape& shape, const GramRows& rows, std::size_t begin, std::size_t end, std::size_t height,
              SymmetricMatrix& sum, const Write& write, AddRare add_rare) {
  const std::size_t full = shape.size - shape.rare;
  Buffer<T> panel(std::min(height, end - begin) * full);
  std::vector<std::size_t> chosen;
  for (double unchecked = 0; begin < end; unchecked += shape.row_cost * static_cast<double>(chosen.size())) {
    if (unchecked > kCostBetweenChecks) {
      if (rows.is_due()) return false;
      unchecked = 0;
    }
    for (chosen.clear(); begin < end && chosen.size() < height; ++begin) {
      if (rows.weights[begin] > 0) chosen.push_back(begin);
    }
    const std::size_t count = chosen.size();
    if (full > 0) {
      parallel_pieces(count, count / (4 * thread_count()) + 1, count * full, [&](std::size_t first, std::size_t last) {
        for (std::size_t at = first; at < last; ++at)
          write(chosen[at], &panel[at * full], std::sqrt(rows.weights[chosen[at]]));
      });
      add_gram(Panel<T>{panel.data(), count, full}, 1, {sum[shape.rare] + shape.rare, full, sum.triangle().stride});
    }
    for (std::size_t at = 0; at < count && shape.rare > 0; at += kBlockRows)
      add_rare(std::span(chosen).subspan(at, std::min(kBlockRows, count - at)), panel.data() + at * full);
  }
  return true;
}

/// Cuts the rows into parts with private sums. `make_adder(sum)` gives each part its `add_rare`.
template <class T, class Write, class MakeAdder>
std::optional<SymmetricMatrix> sum_parts(const GramShape& shape, const GramRows& rows, const Write& write,
                                         const MakeAdder& make_adder) {
  const std::size_t count = rows.weights.size();
  const auto cells = static_cast<double>(shape.size * shape.size + 1);
  const double cost = shape.row_cost * static_cast<double>(std::ranges::count_if(
                                           rows.weights, [](double weight) { return weight > 0; }));
  const double affordable = smaller(cost / (kCostPerPrivateSum * cells + kLeastPartCost),
                                    larger(shape.most_private_sums, kFreePrivateSums) / cells);
  const std::size_t parts = std::bit_floor(static_cast<std::size_t>(std::clamp<double>(affordable, 1, kMostParts)));
  const std::size_t height =
      std::max(kPanelBytes / (parts * sizeof(T) * (shape.size - shape.rare + 1)), kLeastPanelRows);

  std::vector<SymmetricMatrix> sums(parts);
  std::atomic<bool> is_whole = true;
  parallel_tasks(parts, static_cast<std::size_t>(cost), [&](std::size_t part) {
    SymmetricMatrix& own = sums[part] = SymmetricMatrix(shape.size);
    if (!is_whole || (part > 0 && cost > kCostBetweenChecks && rows.is_due()) ||
        !add_rows<T>(shape, rows, count * part / parts, count * (part + 1) / parts, height, own, write,
                     make_adder(own)))
      is_whole = false;
  });
  if (!is_whole) return std::nullopt;
  for (std::size_t part = 1; part < parts; ++part)
    add_scaled(1, sums[part].storage().data(), sums[0].storage().size(), sums[0].storage().data());
  return std::move(sums[0]);
}

template <class T, class Write>
std::optional<SymmetricMatrix> sum_panels(std::size_t size, const GramRows& rows, double entries, const Write& write) {
  const GramShape shape{size, 0, panel_cost(static_cast<double>(size), rows.precision),
                        entries / kEntriesPerPrivateSum};
  return sum_parts<T>(shape, rows, write, [](SymmetricMatrix& /*sum*/) { return [](auto&&...) {}; });
}

/// A Gram matrix whose columns are sorted by their fill. In its sums the rare columns come first and are not centred,
/// then comes the constant 1 as one more of them, and then the full columns.
class MixedGram {
 public:
  MixedGram(const Design& matrix, std::span<const GramColumn> columns, Precision precision)
      : matrix_(matrix), columns_(columns), order_(columns.size()) {
    std::iota(order_.begin(), order_.end(), 0U);
    std::ranges::stable_sort(order_, {}, [&](std::uint32_t at) { return columns[at].fill; });
    const double reading =
        kSparseEntryCost * static_cast<double>(matrix.scattered()) / larger(static_cast<double>(matrix.rows), 1);
    row_cost_ = (matrix.suits_dense() ? 0 : reading) + panel_cost(static_cast<double>(columns.size()), precision);
    const double miss = std::clamp(static_cast<double>(columns.size() * columns.size()) / kCachedSums, 1.0, kMostMiss);
    double entries = 1;
    for (std::size_t rare = 1; rare <= columns.size(); ++rare) {
      entries += columns[order_[rare - 1]].fill;
      const auto full = static_cast<double>(columns.size() - rare);
      const double cost =
          reading + miss * pairs_cost(entries) +
          (full > 0 ? reading + panel_cost(full, precision) + entries * (kRunStartCost + miss * kRunCost * full) : 0);
      if (cost < row_cost_) std::tie(row_cost_, rare_) = std::pair(cost, rare);
    }
  }

  template <class T>
  [[nodiscard]] std::optional<SymmetricMatrix> sum(const GramRows& rows) const {
    const auto entries = static_cast<double>(matrix_.nonzeros());
    if (rare_ == 0) return sum_panels<T>(columns_.size(), rows, entries, RowWriter(matrix_.fastest(), columns_));

    std::vector<std::uint32_t> indices;
    std::vector<GramColumn> full;
    for (std::size_t at = 0; at < order_.size(); ++at)
      at < rare_ ? indices.push_back(column(at).index) : full.push_back(column(at));
    const Buffer<std::uint32_t> places = places_of(indices, matrix_.columns);
    bool reads_dense = false;
    for (std::size_t place = 0; place < matrix_.dense.width; ++place) {
      const std::uint32_t index = matrix_.dense.column_at(place);
      reads_dense = reads_dense || (index != kNoColumn && places[index] < rare_);
    }
    std::vector<double> scales(rare_ + 1);
    for (std::size_t at = 0; at < rare_; ++at) scales[at] = column(at).scale;

    const auto make_adder = [&](SymmetricMatrix& own) {
      return [&, found = Entries()](std::span<const std::size_t> chosen, const T* written) mutable {
        // Some rows are gathered first. Places that were stored just now would hold up every load that uses them.
        std::array<std::size_t, kBlockRows + 1> starts{};
        for (std::size_t at = 0; at < chosen.size(); ++at) {
          found.resize(std::max(found.size(), starts[at] + most_entries(chosen[at]) + 1));
          auto* next = found.data() + starts[at];
          const auto keep = [&, rare = rare_, of = places.data(), by = scales.data()](std::uint32_t j, double value) {
            const std::size_t place = of[j];
            *next = {place, value * by[place]};
            next += place < rare ? 1 : 0;
          };
          reads_dense ? matrix_.for_each_in_row(chosen[at], keep) : matrix_.for_each_scattered(chosen[at], keep);
          *next++ = {rare_, 1};
          starts[at + 1] = static_cast<std::size_t>(next - found.data());
        }
        for (std::size_t at = 0; at < chosen.size(); ++at) {
          add_entries({found.data() + starts[at], found.data() + starts[at + 1]}, rows.weights[chosen[at]],
                      std::span(written + at * full.size(), full.size()), own);
        }
      };
    };
    // Without private sums, the entries would be added by one thread.
    const GramShape shape{columns_.size() + 1, rare_ + 1, row_cost_, entries / 2};
    const auto sums = sum_parts<T>(shape, rows, RowWriter(matrix_, full), make_adder);
    return sums ? std::optional(centred(*sums)) : std::nullopt;
  }

 private:
  using Entries = std::vector<std::pair<std::size_t, double>>;
  [[nodiscard]] const GramColumn& column(std::size_t at) const { return columns_[order_[at]]; }

  [[nodiscard]] std::size_t most_entries(std::size_t row) const {
    const std::uint64_t* offsets = matrix_.sparse.offsets;
    return matrix_.dense.width + matrix_.bands.count + (matrix_.has_sparse() ? offsets[row + 1] - offsets[row] : 0);
  }

  /// A pair goes to either side of the diagonal, and half of a square on it. `full` has the root of the weight in it.
  template <class T>
  void add_entries(std::span<const Entries::value_type> entries, double weight, std::span<const T> full,
                   SymmetricMatrix& sum) const {
    const double root = full.empty() ? 0 : std::sqrt(weight);
    for (std::size_t a = 0; a < entries.size(); ++a) {
      const auto [place, value] = entries[a];
      double* __restrict target = sum[place];
      const double factor = weight * value;
      for (std::size_t b = 0; b < a; ++b) target[entries[b].first] += factor * entries[b].second;
      target[place] += 0.5 * factor * value;
      for (std::size_t b = 0; b < full.size(); ++b) target[rare_ + 1 + b] += root * value * full[b];
    }
  }

  [[nodiscard]] SymmetricMatrix centred(const SymmetricMatrix& sums) const {
    const auto raw = [&](std::size_t a, std::size_t b) {
      return std::max(a, b) <= rare_ ? sums[a][b] + sums[b][a] : sums[std::min(a, b)][std::max(a, b)];
    };
    // Per column of the result: its place in the sums, the multiple of the constant that it lacks, and its total.
    const std::size_t size = columns_.size();
    std::vector<std::size_t> places(size);
    std::vector<double> shifts(size);
    std::vector<double> totals(size);
    for (std::size_t at = 0; at < size; ++at) {
      const GramColumn& own = column(at);
      places[order_[at]] = at < rare_ ? at : at + 1;
      shifts[order_[at]] = at < rare_ ? own.scale * ((own.index == matrix_.columns ? 1 : 0) - own.centre) : 0;
      totals[order_[at]] = raw(places[order_[at]], rare_);
    }
    const double total = raw(rare_, rare_);
    SymmetricMatrix result(size);
    parallel_pieces(size, kBlockRows, size * size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t b = begin; b < size; ++b) {
        for (std::size_t a = begin; a < std::min(end, b + 1); ++a)
          result[a][b] =
              raw(places[a], places[b]) + shifts[a] * totals[b] + shifts[b] * (totals[a] + shifts[a] * total);
      }
    });
    return result;
  }

  const Design& matrix_;
  std::span<const GramColumn> columns_;
  std::vector<std::uint32_t> order_;  ///< the rarest first
  std::size_t rare_ = 0;
  double row_cost_ = 0;
};

}  // namespace

double panel_cost(double columns, Precision precision) {
  const double product = precision == Precision::floats ? kDenseProductCost / 2 : kDenseProductCost;
  return kPanelRowCost + columns * (kCopiedCellCost + product * columns / 2);
}

double pairs_cost(double entries) { return kPairCost * entries * entries / 2; }

Buffer<double> draw_rows(std::span<const double> weights, std::span<const double> sizes, double wanted) {
  double total = sizes.empty() ? linalg::sum(weights) : 0;
  if (!sizes.empty()) linalg::dots(std::array{DotPair{weights, sizes}}, {&total, 1});
  auto drawn = Buffer<double>::zeros(weights.size());
  // Each row adds its chance to a running sum, and is drawn when that passes 1: no seed, and no clumps.
  double credit = 0.5;
  for (std::size_t row = 0; row < weights.size() && total > 0; ++row) {
    const double chance = smaller(wanted * weights[row] * (sizes.empty() ? 1 : sizes[row]) / total, 1);
    if (chance < 1) {
      credit += chance;
      if (credit < 1) continue;
      credit -= 1;
    }
    drawn[row] = weights[row] / chance;
  }
  return drawn;
}

Buffer<double> squared_row_norms(const Design& matrix, const double* scale) {
  Buffer<double> squares(matrix.columns);
  std::transform(scale, scale + matrix.columns, squares.begin(), [](double factor) { return factor * factor; });
  Buffer<double> norms(matrix.rows);
  const double one = 1;
  multiply(matrix, {.table = squares.data(), .out = norms.data(), .bias = &one, .squared = true});
  return norms;
}

Buffer<std::uint32_t> places_of(std::span<const std::uint32_t> chosen, std::size_t columns) {
  Buffer<std::uint32_t> places(columns + 1, static_cast<std::uint32_t>(chosen.size()));
  for (std::uint32_t place = 0; place < chosen.size(); ++place) places[chosen[place]] = place;
  return places;
}

RowWriter::RowWriter(const Blocks& matrix, std::span<const GramColumn> columns)
    : matrix_(matrix), shifts_(columns.size()) {
  std::vector<std::uint32_t> indices;
  for (const GramColumn& column : columns) {
    indices.push_back(column.index);
    scales_.push_back(column.scale);
    absent_.push_back(column.scale * ((column.index == matrix.columns ? 1 : 0) - column.centre));
  }
  places_ = places_of(indices, matrix.columns);
  for (std::size_t place = 0; place < matrix.dense.width; ++place) {
    const std::uint32_t index = matrix.dense.column_at(place);
    if (index == kNoColumn || places_[index] == columns.size()) continue;
    const std::size_t offset = place * matrix.dense.column_step;
    is_leading_ = is_leading_ && places_[index] == cells_.size() && offset == cells_.size();
    cells_.emplace_back(places_[index], offset);
    shifts_[places_[index]] = matrix.dense.shift_at(place);
  }
  if (cells_.size() + (places_[matrix.columns] < columns.size() ? 1 : 0) == columns.size()) places_.clear();
}

std::optional<SymmetricMatrix> gram(const Design& matrix, std::span<const GramColumn> columns, const GramRows& rows) {
  const MixedGram mixed(matrix, columns, rows.precision);
  return rows.precision == Precision::floats ? mixed.sum<float>(rows) : mixed.sum<double>(rows);
}

std::optional<SymmetricMatrix> row_products(const Design& matrix, std::span<const std::uint64_t> rows,
                                            std::span<const GramColumn> columns, const std::function<bool()>& is_due) {
  constexpr std::size_t kRowsTogether = 8;   // they fill a cache line of the panel
  constexpr std::size_t kFewestPanels = 16;  // each reads the rows again, but a small one stays in the cache
  const std::size_t count = rows.size();
  const std::size_t height =
      std::max(std::min(kPanelBytes / sizeof(double) / count, columns.size() / kFewestPanels), 2 * kLeastPanelRows);
  Buffer<double> panel(height * count);
  SymmetricMatrix sum(count);
  for (std::size_t first = 0; first < columns.size(); first += height) {
    if (is_due()) return std::nullopt;
    const std::span own = columns.subspan(first, std::min(height, columns.size() - first));
    const RowWriter write(matrix.fastest(), own);
    parallel_pieces(count, kRowsTogether, 4 * panel.size(), [&](std::size_t begin, std::size_t end) {
      Buffer<double> written((end - begin) * height);
      for (std::size_t at = begin; at < end; ++at) write(rows[at], &written[(at - begin) * height], 1);
      for (std::size_t j = 0; j < own.size(); ++j) {
        for (std::size_t at = begin; at < end; ++at) panel[j * count + at] = written[(at - begin) * height + j];
      }
    });
    add_gram(Panel<double>{panel.data(), own.size(), count}, 1, sum.triangle());
  }
  return sum;
}

std::optional<SymmetricMatrix> gram(std::size_t size, const GramRows& rows,
                                    const std::function<void(std::size_t, double*, double)>& write) {
  return sum_panels<double>(size, rows, 0, write);
}

std::optional<SymmetricMatrix> gram_of_floats(std::size_t size, const GramRows& rows,
                                              const std::function<void(std::size_t, float*, double)>& write) {
  return sum_panels<float>(size, rows, 0, write);
}

}  // namespace sparsefit
