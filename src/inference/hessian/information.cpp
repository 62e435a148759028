#include "inference/hessian/information.hpp"

#include <numeric>

#include "base/error.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A parameter is aliased if the earlier ones leave less than this share of its curvature.
constexpr double kLeastPivotShare = 1e-9;
constexpr double kFirstAliasRidge = 1e-14;
constexpr double kAliasRidgeGrowth = 10;
constexpr std::size_t kLevelsAtOnce = 256;

}  // namespace

Information::Information(const RestatedFit& fit, const ColumnLayout& layout)
    : fit_(fit),
      layout_(layout),
      width_(fit.width()),
      size_(layout.core().size() * width_),
      factor_(size_),
      diagonal_(fit.size()),
      moves_(fit.size()),
      couplings_(layout.levels()) {
  if (layout.levels() > 0) sort_rows_by_level();
}

void Information::sort_rows_by_level() {
  const Design& matrix = fit_.problem().rows().matrix;
  Buffer<std::uint32_t> levels(matrix.rows, static_cast<std::uint32_t>(layout_.levels()));
  parallel_elements(matrix.rows, [&](std::size_t row) {
    matrix.for_each_in_row(row, [&](std::uint32_t column, double /*value*/) {
      if (!layout_.is_in_core(column)) levels[row] = static_cast<std::uint32_t>(layout_.place_of(column) - size_);
    });
  });
  level_starts_ = Buffer<std::uint64_t>::zeros(layout_.levels() + 3);
  for (const std::uint32_t level : levels) ++level_starts_[level + 2];
  std::partial_sum(level_starts_.begin(), level_starts_.end(), level_starts_.begin());
  rows_by_level_.resize(matrix.rows);
  for (std::size_t row = 0; row < matrix.rows; ++row) rows_by_level_[level_starts_[levels[row] + 1]++] = row;
}

void Information::sum_core(const RowLikelihood& rows) {
  const std::span<const GramColumn> columns = layout_.core();
  core_ = SymmetricMatrix(size_);
  Buffer<double> weights(rows.rows());
  for (std::size_t pair = 0; pair < width_ * width_; ++pair) {
    const std::size_t k = pair / width_;
    const std::size_t l = pair % width_;
    if (l < k) continue;
    parallel_elements(weights.size(), [&](std::size_t row) { weights[row] = std::fabs(rows.curvature(row, k, l)); });
    const SymmetricMatrix sums = layout_.stored() == columns.size()
                                     ? *gram(fit_.problem().rows().matrix, columns, {weights})
                                     : *gram(columns.size(), {weights}, [&](std::size_t row, double* out, double root) {
                                         layout_.write(row, out, root);
                                       });
    for (std::size_t a = 0; a < columns.size(); ++a) {
      for (std::size_t b = a; b < columns.size(); ++b) {
        core_[a * width_ + k][b * width_ + l] = core_[a * width_ + l][b * width_ + k] =
            (k == l ? sums[a][b] : -sums[a][b]) + (a == b ? fit_.penalty(columns[a].index) * fit_.coupling(k, l) : 0);
      }
    }
  }
  for (std::size_t place = 0; place < size_; ++place) diagonal_[place] = core_[place][place];
}

void Information::sum_levels(const RowLikelihood& rows) {
  constexpr std::size_t kRowsAhead = 8;
  const Design& matrix = fit_.problem().rows().matrix;
  const bool has_ones = layout_.has_plain_levels();
  parallel_pieces(layout_.levels(), kLevelsAtOnce, matrix.nonzeros(), [&](std::size_t begin, std::size_t end) {
    SparseSum sum(size_);
    std::vector<double> scratch;
    for (std::size_t level = begin; level < end; ++level) {
      double& diagonal = diagonal_[size_ + level] = fit_.penalty(layout_.outside()[level]);
      for (std::size_t at = level_starts_[level]; at < level_starts_[level + 1]; ++at) {
        const std::size_t row = rows_by_level_[at];
        const std::size_t later = rows_by_level_[std::min(at + kRowsAhead, matrix.rows - 1)];
        rows.prefetch(later);
        double own = 1;
        if (!has_ones) {
          matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
            if (column == layout_.outside()[level]) own = value;
          });
        }
        const double pull = rows.curvature(row) * own;
        diagonal += pull * own;
        layout_.for_each_in_row(row, scratch, [&](std::size_t place, double value) {
          if (place < size_) sum.add(place, pull * value);
        });
      }
      if (!(diagonal > 0)) moves_[size_ + level] = 0;
      couplings_[level] = moves_[size_ + level] != 0 ? sum.entries() : SparseVector();
      for (SparseEntry& entry : couplings_[level]) entry.value /= diagonal;
      sum.clear();
    }
  });
}

void Information::sum_outside(RowLikelihood& rows) {
  sum_levels(rows);
  if (layout_.is_exact()) return;
  Buffer<double> curvatures(rows.rows() * width_);
  for (std::size_t i = 0; i < curvatures.size(); ++i)
    curvatures[i] = rows.curvature(i / width_, i % width_, i % width_);
  const Buffer<double> squares = rows.backward(curvatures, true);
  for (const std::size_t column : layout_.outside().subspan(layout_.levels())) {
    for (std::size_t i = column * width_; i < (column + 1) * width_; ++i) {
      diagonal_[place_of(i)] = squares[i] + fit_.penalty(column) * fit_.coupling(0, 0);
      if (!(diagonal(i) > 0)) moves_[place_of(i)] = 0;
    }
  }
}

void Information::write_moving(const SymmetricMatrix& from, double ridge, SymmetricMatrix& to) const {
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = i; j < size_; ++j) to[i][j] = moves_[i] != 0 && moves_[j] != 0 ? from[i][j] : 0;
    to[i][i] = moves_[i] != 0 ? to[i][i] + ridge * diagonal_[i] : 1;
  }
}

/// A little ridge lets the factor pass an aliased parameter, whose pivot then shows it.
void Information::factor_without_aliases(const SymmetricMatrix& schur) {
  for (double ridge = 0; ridge < 1;) {
    write_moving(schur, ridge, factor_);
    const bool is_definite = factor_cholesky(factor_.triangle());
    const double least = larger(kLeastPivotShare, 100 * ridge);
    bool has_aliases = false;
    for (std::size_t place = 0; is_definite && place < size_; ++place) {
      if (moves_[place] == 0 || factor_[place][place] * factor_[place][place] > least * diagonal_[place]) continue;
      has_aliases = true;
      if (ridge > 0) moves_[place] = 0;
    }
    if (is_definite && !has_aliases) return;
    ridge = is_definite && ridge > 0 ? 0 : larger(kFirstAliasRidge, ridge * kAliasRidgeGrowth);
  }
  throw InputError(fit_.problem().data().name + ": the Hessian overflows. Rescale the largest columns.");
}

void Information::renew(RowLikelihood& rows, std::span<const std::uint8_t> is_held) {
  for (std::size_t i = 0; i < fit_.size(); ++i) moves_[place_of(i)] = is_held[i] == 0 ? 1 : 0;
  sum_core(rows);
  sum_outside(rows);
  for (std::size_t place = 0; place < size_; ++place) moves_[place] = diagonal_[place] > 0 ? moves_[place] : 0;
  if (layout_.levels() == 0) return factor_without_aliases(core_);
  OuterSum taken(size_);
  for (std::size_t level = 0; level < layout_.levels(); ++level) taken.add(couplings_[level], diagonal_[size_ + level]);
  SymmetricMatrix schur = taken.finish();
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = i; j < size_; ++j) schur[i][j] = core_[i][j] - schur[i][j];
  }
  factor_without_aliases(schur);
}

void Information::solve(Span x) {
  Buffer<double> placed(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) placed[place_of(i)] = x[i];
  for (std::size_t level = 0; level < layout_.levels(); ++level) {
    for (const auto& [place, value] : couplings_[level]) placed[place] -= value * placed[size_ + level];
  }
  for (std::size_t place = 0; place < size_; ++place) placed[place] = moves_[place] != 0 ? placed[place] : 0;
  solve_transposed(factor_.triangle(), placed.data());
  solve_upper(factor_.triangle(), placed.data());
  for (std::size_t at = 0; size_ + at < x.size(); ++at) placed[size_ + at] *= reciprocal(at);
  for (std::size_t level = 0; level < layout_.levels(); ++level) {
    for (const auto& [place, value] : couplings_[level]) placed[size_ + level] -= value * placed[place];
  }
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = placed[place_of(i)];
}

SymmetricMatrix Information::inverse_root() {
  SymmetricMatrix root(size_);
  invert_factor(factor_.triangle(), root.triangle());
  for (std::size_t place = 0; place < size_; ++place) root[place][place] *= moves_[place];
  return root;
}

SymmetricMatrix Information::inverse() {
  SymmetricMatrix transposed = inverse_root();
  transposed.mirror();
  for (std::size_t i = 0; i < size_; ++i) std::fill(transposed[i] + i + 1, transposed[i] + size_, 0);
  SymmetricMatrix product(size_);
  add_gram(Panel<double>{transposed[0], size_, transposed.triangle().stride}, 1, product.triangle());
  product.mirror();
  return product;
}

double Information::levels_precision(ConstSpan x) const {
  std::vector<double> pull(size_);
  double sum = 0;
  for (std::size_t level = 0; level < layout_.levels(); ++level) {
    const double own = diagonal_[size_ + level] * x[level];
    sum += own * x[level];
    for (const auto& [place, value] : couplings_[level]) pull[place] += moves_[place] * value * own;
  }
  CholeskyFactor factor;
  factor.factor(size_, kRoundingRidge, [&](SymmetricMatrix& matrix) { write_moving(core_, 0, matrix); });
  std::vector<double> solution = pull;
  factor.solve(solution.data());
  return sum - dot(pull.data(), solution.data(), size_);
}

}  // namespace sparsefit
