#include "inference/errors/sandwich.hpp"

#include <numeric>

#include "data/id_table.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Sums the clusters' gradients, from which the levels have been eliminated: s̃ = s − Σ c · (the level's entry).
class GradientSums {
 public:
  GradientSums(const Information& information, const SymmetricMatrix& inverse, Span own_parts,
               std::vector<bool> is_wanted)
      : information_(information),
        inverse_(inverse),
        own_parts_(own_parts),
        is_wanted_(std::move(is_wanted)),
        core_(inverse.size()),
        levels_(information.layout().levels()),
        middle_(inverse.size()),
        solved_(inverse.size()) {}

  void add(std::size_t place, double value) {
    place < inverse_.size() ? core_.add(place, value) : levels_.add(place - inverse_.size(), value);
  }

  /// Ends a cluster. It moves a level by u − cᵀ S⁻¹ s̃, where u is the level's entry over its curvature.
  void close(double weight) {
    std::size_t entries = 0;
    const SparseVector& levels = levels_.entries();
    for (std::size_t at = 0; at < levels.size(); ++at) {
      const auto [level, slope] = levels[at];
      if (at + kLevelsAhead < levels.size()) prefetch(information_.coupling(levels[at + kLevelsAhead].place));
      if (at + 2 * kLevelsAhead < levels.size())
        __builtin_prefetch(&information_.coupling(levels[at + 2 * kLevelsAhead].place));
      for (const auto& [place, value] : information_.coupling(level)) core_.add(place, -slope * value);
      entries += is_wanted_[level] ? information_.coupling(level).size() : 0;
    }
    middle_.add(core_.entries(), weight);
    const bool solves_once = entries * kScatteredCost > inverse_.size();
    if (solves_once) {
      std::ranges::fill(solved_, 0);
      for (const auto& [place, value] : core_.entries())
        add_scaled(value, inverse_[place], solved_.size(), solved_.data());
    }
    for (const auto& [level, slope] : levels_.entries()) {
      if (!is_wanted_[level]) continue;
      const SparseVector& coupling = information_.coupling(level);
      double shared = solves_once ? 0 : bilinear(coupling, inverse_, core_.entries());
      for (std::size_t at = 0; solves_once && at < coupling.size(); ++at)
        shared += coupling[at].value * solved_[coupling[at].place];
      const double own = slope * information_.reciprocal(level);
      own_parts_[level] += weight * own * (own - 2 * shared);
    }
    core_.clear();
    levels_.clear();
  }

  SymmetricMatrix finish() { return middle_.finish(); }

 private:
  /// A scattered entry costs as much as so many in a run.
  static constexpr std::size_t kScatteredCost = 4;
  static constexpr std::size_t kLevelsAhead = 4;

  static void prefetch(const SparseVector& vector) {
    constexpr std::size_t kPerLine = 64 / sizeof(SparseEntry), kMostLines = 8;
    for (std::size_t at = 0; at < std::min(vector.size(), kMostLines * kPerLine); at += kPerLine)
      __builtin_prefetch(&vector[at]);
  }

  const Information& information_;
  const SymmetricMatrix& inverse_;
  Span own_parts_;
  std::vector<bool> is_wanted_;
  SparseSum core_, levels_;
  OuterSum middle_;
  std::vector<double> solved_;
};

}  // namespace

Sandwich::Sandwich(const RestatedFit& fit, RowLikelihood& rows, const SampleFit& sample,
                   std::span<const std::uint64_t> groups, double edf, double noise)
    : fit_(fit), rows_(rows), sample_(sample), has_groups_(!groups.empty()), noise_(noise) {
  sort_into_clusters(groups);
  find_spread_columns();
  const double n = sample.total();
  clusters_ = has_groups_ ? static_cast<double>(count()) : n;
  if (clusters_ > 1 && n > edf) factor_ = clusters_ / (clusters_ - 1) * (n - 1) / (n - edf);
}

void Sandwich::sort_into_clusters(std::span<const std::uint64_t> groups) {
  Buffer<std::uint64_t> counting, keys;
  for (std::size_t row = 0; row < rows_.rows(); ++row) {
    if (!rows_.counts(row)) continue;
    counting.push_back(row);
    if (has_groups_) keys.push_back(groups[row] == kNoGroup ? kNoGroup + row : groups[row]);
  }
  if (!has_groups_) {
    starts_.resize(counting.size() + 1);
    std::iota(starts_.begin(), starts_.end(), 0);
    sorted_rows_ = std::move(counting);
    return;
  }
  IdTable table;
  Buffer<std::uint32_t> numbers(keys.size());
  table.add(keys, numbers.data());
  starts_ = Buffer<std::uint64_t>::zeros(table.size() + 2);
  for (const std::uint32_t number : numbers) ++starts_[number + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  sorted_rows_.resize(counting.size());
  for (std::size_t at = 0; at < counting.size(); ++at) sorted_rows_[starts_[numbers[at] + 1]++] = counting[at];
  starts_.resize(table.size() + 1);
}

void Sandwich::find_spread_columns() {
  Buffer<std::uint64_t> cluster_of(rows_.rows(), UINT64_MAX);
  for (std::size_t cluster = 0; cluster < count(); ++cluster) {
    for (const std::size_t row : rows_of(cluster)) cluster_of[row] = cluster;
  }
  Buffer<std::uint64_t> first(fit_.first_function(), UINT64_MAX);
  is_spread_ = Buffer<std::uint8_t>(fit_.intercept() + 1, 1);
  std::fill_n(is_spread_.begin(), first.size(), 0);
  for (std::size_t row = 0; row < cluster_of.size(); ++row) {
    if (cluster_of[row] == UINT64_MAX) continue;
    fit_.problem().data().matrix.for_each_in_row(row, [&](std::uint32_t column, double /*value*/) {
      if (is_spread_[column] != 0) return;
      if (first[column] == UINT64_MAX) first[column] = cluster_of[row];
      if (first[column] != cluster_of[row]) is_spread_[column] = 1;
    });
  }
}

SymmetricMatrix Sandwich::sum_part(const Information& information, const SymmetricMatrix& inverse, std::size_t part,
                                   std::size_t parts, Span own_parts) const {
  constexpr std::size_t kRowsAhead = 8;
  const ColumnLayout& layout = information.layout();
  const std::size_t width = fit_.width();
  std::vector<bool> is_wanted;
  for (const std::uint32_t column : layout.outside().first(layout.levels())) is_wanted.push_back(!is_confined(column));
  GradientSums sums(information, inverse, own_parts, std::move(is_wanted));
  std::vector<double> scratch;
  for (std::size_t cluster = count() * part / parts; cluster < count() * (part + 1) / parts; ++cluster) {
    for (std::size_t at = starts_[cluster]; at < starts_[cluster + 1]; ++at) {
      const std::size_t row = sorted_rows_[at];
      rows_.prefetch(sorted_rows_[std::min(at + kRowsAhead, sorted_rows_.size() - 1)]);
      layout.for_each_in_row(row, scratch, [&, slopes = &rows_.slopes()[row * width]](std::size_t place, double value) {
        for (std::size_t k = 0; k < width; ++k) sums.add(place * width + k, value * slopes[k]);
      });
    }
    sums.close(weight_of(cluster));
  }
  // A level's penalty counts as one more cluster.
  for (std::size_t level = layout.levels() * part / parts; level < layout.levels() * (part + 1) / parts; ++level) {
    const double penalty = fit_.penalty(layout.outside()[level]);
    if (penalty == 0) continue;
    sums.add(inverse.size() + level, 1);
    sums.close(noise_ * penalty);
  }
  return sums.finish();
}

SymmetricMatrix Sandwich::enclose(const Information& information, const SymmetricMatrix& inverse,
                                  Span own_parts) const {
  constexpr std::size_t kMostParts = 8;
  const ColumnLayout& layout = information.layout();
  const std::size_t width = fit_.width();
  // The parts' private sums have no more cells than the matrix has entries.
  const std::uint64_t entries = fit_.problem().rows().matrix.nonzeros();
  const std::size_t parts =
      std::clamp<std::size_t>(entries / (2 * inverse.size() * inverse.size() + own_parts.size()), 1, kMostParts);
  std::vector<SymmetricMatrix> sums(parts);
  std::vector<std::vector<double>> of_levels(parts, std::vector<double>(layout.levels()));
  parallel_tasks(parts, entries,
                 [&](std::size_t part) { sums[part] = sum_part(information, inverse, part, parts, of_levels[part]); });
  SymmetricMatrix& middle = sums[0];
  for (std::size_t part = 0; part < parts; ++part) {
    if (part > 0) add_scaled(1, sums[part].storage().data(), middle.storage().size(), middle.storage().data());
    add_scaled(1, of_levels[part].data(), layout.levels(), own_parts.data());
  }
  for (std::size_t place = 0; place < middle.size(); ++place) {
    for (std::size_t k = 0; k < width; ++k)
      middle[place][place / width * width + k] +=
          noise_ * fit_.penalty(layout.core()[place / width].index) * fit_.coupling(place % width, k);
  }
  return enclosed(inverse, std::move(middle));
}

Buffer<double> Sandwich::times_middle(ConstSpan x) const {
  const std::size_t width = fit_.width();
  const Buffer<double> change = rows_.forward(x);
  auto values = Buffer<double>::zeros(change.size());
  parallel_elements(count(), [&](std::size_t cluster) {
    double along = 0;
    for (const std::size_t row : rows_of(cluster)) {
      for (std::size_t i = row * width; i < (row + 1) * width; ++i) along += rows_.slopes()[i] * change[i];
    }
    for (const std::size_t row : rows_of(cluster)) {
      for (std::size_t i = row * width; i < (row + 1) * width; ++i)
        values[i] = weight_of(cluster) * along * rows_.slopes()[i];
    }
  });
  Buffer<double> product = rows_.backward(values);
  Buffer<double> scaled(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) scaled[i] = noise_ * x[i];
  fit_.add_penalty(scaled, product);
  return product;
}

}  // namespace sparsefit
