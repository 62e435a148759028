// The columns as each lane's rows see them, and products with them. Included once per instruction set.
#if defined(SPARSEFIT_LANE_DESIGN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_LANE_DESIGN_INL
#undef SPARSEFIT_LANE_DESIGN_INL
#else
#define SPARSEFIT_LANE_DESIGN_INL
#endif

#include <atomic>
#include <numeric>

#include "analysis/lanes/lane_vector-inl.hpp"
#include "runtime/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE::in_step {

/// The sum of term(row, value) over a column.
template <class Term>
HWY_INLINE auto sum_along(const FloatColumn& column, const Term& term) {
  const float* values = column.values;
  const std::uint32_t* rows = column.rows;
  if (rows == nullptr) return sum_of(column.count, [=](std::size_t at) { return term(at, values[at]); });
  return sum_of(column.count, [=](std::size_t at) { return term(rows[at], values[at]); });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference could alias `out`, and be loaded for every row
HWY_INLINE void add_column(const FloatColumn column, const Lanes weight, Lanes* out) {
  if (column.rows == nullptr) {
#pragma GCC unroll 4
    for (std::size_t at = 0; at < column.count; ++at) out[at] += column.values[at] * weight;
  } else {
    for (std::size_t at = 0; at < column.count; ++at) out[column.rows[at]] += column.values[at] * weight;
  }
}

/// Full columns are multiplied so many at a time, so that a row's vector is read once for all of them.
constexpr std::size_t kBundle = 8;

/// A parallel loop has at most so many pieces.
constexpr std::size_t kMostPieces = 64;

/// The weights of one output. The columns that are not listed have the weight 0 in all lanes.
struct LaneWeights {
  struct Weight {
    Lanes now;
    Lanes before;  ///< at the last penalty
    Lanes trail;   ///< the solver's memory of its last step
  };
  std::vector<std::uint32_t> columns;
  std::vector<Weight> weights;
  Weight intercept = {};
};

struct LanePoint {
  std::vector<LaneWeights> outputs;
  LaneArray<Lanes> margins;  ///< outputs × rows. Rows without a weight have theirs too, and are scored by them.
};

class LaneDesign {
 public:
  struct Moments {
    Lanes mean;      ///< 0 without an intercept
    Lanes variance;  ///< about that mean
    Lanes unit;      ///< of the penalty
  };

  LaneDesign(const LaneProblem& posed, const LaneRows& own)
      : problem(posed),
        is_quadratic(traits_of(posed.loss).is_quadratic),
        columns(posed.matrix.columns),
        every_column(columns.size()),
        rows(own.shares.size()),
        outputs(posed.null_intercepts.size()),
        moments(columns.size()),
        kinds_(rows) {
    std::iota(every_column.begin(), every_column.end(), 0);
    list_shares(own.shares);
    parallel_pieces(columns.size(), 1 + columns.size() / kMostPieces, posed.matrix.values.size(),
                    [&](auto begin, auto end) {
                      for (std::size_t j = begin; j < end; ++j) measure(j);
                    });
    // A penalty on this unit is beyond any slope, and its square is still a float.
    constexpr float kBarringUnit = 1e18F;
    for (std::size_t lane = 0; lane < kFitLanes; ++lane) {
      for (const std::uint32_t j : own.barred[lane]) reinterpret_cast<float*>(&moments[j].unit)[lane] = kBarringUnit;
    }
  }

  /// Of a product with all columns, as parallel loops count it. Threads that wake for each must get enough to do.
  [[nodiscard]] std::size_t work() const { return problem.matrix.values.size() / kBundle; }
  [[nodiscard]] HWY_INLINE Lanes share(std::size_t row) const { return shares_[kinds_[row]]; }
  /// The same for a loop, whose stores would else make it read these pointers again.
  [[nodiscard]] HWY_INLINE auto shares() const {
    return [shares = shares_.data(), kinds = kinds_.data()](std::size_t row) { return shares[kinds[row]]; };
  }
  /// The factors of |w| and of w² / 2, for penalties of 1.
  [[nodiscard]] HWY_INLINE Lanes l1_factor(std::size_t j) const { return columns[j].factor * moments[j].unit; }
  [[nodiscard]] HWY_INLINE Lanes l2_factor(std::size_t j) const {
    return columns[j].factor / static_cast<float>(columns[j].copies) * moments[j].unit * moments[j].unit;
  }

  /// Writes the product with one part of an output's weights, plus `offset_share` times the offsets.
  void forward(const LaneWeights& output, Lanes LaneWeights::Weight::* part, float offset_share, Lanes* out) const {
    constexpr std::size_t kRowsInCache = 512;
    const std::span<const std::uint32_t> chosen = output.columns;
    const bool are_full = std::ranges::all_of(chosen, [&](std::uint32_t j) { return columns[j].rows == nullptr; });
    parallel_pieces(rows, are_full ? kRowsInCache : rows, rows * chosen.size() / kBundle, [&](auto begin, auto end) {
      const Lanes intercept = output.intercept.*part;
      for (std::size_t row = begin; row < end; ++row) out[row] = intercept + all(offset_share * problem.offsets[row]);
      for (std::size_t at = 0; at < chosen.size();) {
        std::array<const float*, kBundle> values;
        if (!is_bundle(chosen.subspan(at), values)) {
          FloatColumn column = columns[chosen[at]];
          if (are_full) column = {column.values + begin, nullptr, static_cast<std::uint32_t>(end - begin)};
          add_column(column, output.weights[at++].*part, out + begin);
          continue;
        }
        std::array<Lanes, kBundle> weights;
        for (Lanes& weight : weights) weight = output.weights[at++].*part;
        for (std::size_t row = begin; row < end; ++row) {
          Lanes sum = out[row];
#pragma GCC unroll 8
          for (std::size_t k = 0; k < kBundle; ++k) sum += values[k][row] * weights[k];
          out[row] = sum;
        }
      }
    });
  }

  /// Calls take(at, the product of the column chosen[at] with `slopes`), for all of them.
  template <class Take>
  HWY_FLATTEN void backward(std::span<const std::uint32_t> chosen, const Lanes* slopes, const Take& take) const {
    for (std::size_t at = 0; at < chosen.size();) {
      std::array<const float*, kBundle> values;
      if (!is_bundle(chosen.subspan(at), values)) {
        take(at, sum_along(columns[chosen[at]], [=](std::size_t row, float x) { return x * slopes[row]; }));
        ++at;
        continue;
      }
      std::array<Lanes, kBundle> sums{};
      for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 8
        for (std::size_t k = 0; k < kBundle; ++k) sums[k] += values[k][row] * slopes[row];
      }
      for (const Lanes& sum : sums) take(at++, sum);
    }
  }

  const LaneProblem& problem;
  bool is_quadratic;
  std::span<const FloatColumn> columns;
  std::vector<std::uint32_t> every_column;
  std::size_t rows;
  std::size_t outputs;
  LaneArray<Moments> moments;
  std::atomic<bool> is_resolved = true;

 private:
  bool is_bundle(std::span<const std::uint32_t> chosen, std::array<const float*, kBundle>& values) const {
    for (std::size_t k = 0; k < kBundle; ++k) {
      if (k == chosen.size() || columns[chosen[k]].rows != nullptr) return false;
      values[k] = columns[chosen[k]].values;
    }
    return true;
  }

  void list_shares(std::span<const PerLane> row_shares) {
    constexpr std::size_t kRecent = 32;  // enough for two classes in every fold
    for (std::size_t row = 0; row < rows; ++row) {
      const Lanes own = load(row_shares[row]);
      std::size_t kind = shares_.size() - std::min(shares_.size(), kRecent);
      while (kind < shares_.size() && any_positive(abs(shares_[kind] - own))) ++kind;
      if (kind == shares_.size()) shares_.push_back(own);
      kinds_[row] = static_cast<std::uint32_t>(kind);
    }
  }

  void measure(std::size_t j) {
    constexpr float kLeastVarianceShare = 1e-3F;  // of the mean square, which leaves the spread four digits
    constexpr float kLeastSquare = 1e-16F;
    const auto [mean, square, unused] = sum_along(columns[j], [&](std::size_t row, float x) {
      const Lanes weighted = x * share(row);
      return Triple{weighted, x * weighted, {}};
    });
    const Lanes variance = square - mean * mean;
    const bool is_standardized = columns[j].unit == 0;
    moments[j] = {problem.intercept ? mean : all(0), problem.intercept ? variance : square,
                  is_standardized ? sqrt(max(variance, all(0))) : all(columns[j].unit)};
    const Lanes needed = is_standardized ? variance : moments[j].variance;
    if (any_positive(if_positive(square, max(kLeastVarianceShare * square, all(kLeastSquare)) - needed)))
      is_resolved = false;
  }

  /// Rows with the same weights in all lanes share one vector, which then stays in the cache.
  std::vector<Lanes> shares_;
  Buffer<std::uint32_t> kinds_;
};

}  // namespace sparsefit::HWY_NAMESPACE::in_step
HWY_AFTER_NAMESPACE();

#endif
