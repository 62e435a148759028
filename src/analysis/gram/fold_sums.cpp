#include "analysis/gram/fold_sums.hpp"

#include "analysis/gram/normal_equations.hpp"
#include "fit/fitter/scheduler.hpp"

namespace sparsefit {

void RowSums::add(const RowSums& other) {
  for (std::size_t i = 0; i < products.size(); ++i) add_scaled(1, other.gram[i], products.size(), gram[i]);
  add_scaled(1, other.products.data(), products.size(), products.data());
  square += other.square;
}

FoldSums::FoldSums(const PathJob& job) : problem_(job.context.silenced(), job.data, job.options) {
  if (job.folds.count > kMostFolds) return;
  cut_into_cells(job.folds);
  run_fits(job.context, job.data, job.options, cells_.size(), [&](std::size_t cell) {
    Buffer<double> weights(cell_of_row_.size());
    for (std::size_t row = 0; row < weights.size(); ++row)
      weights[row] = cell_of_row_[row] == cell ? job.data.weight(row) : 0;
    cells_[cell] = sum_rows(weights);
  });
  if (std::ranges::count(cells_, nullptr) > 0) cells_.clear();
}

void FoldSums::cut_into_cells(const FoldList& folds) {
  constexpr std::uint8_t kNoCell = UINT8_MAX;
  cell_of_row_ = Buffer<std::uint8_t>(problem_.rows().matrix.rows, kNoCell);
  std::uint8_t cell = 0;
  const auto claim = [&](std::uint64_t row) {
    if (cell_of_row_[row] != kNoCell) return false;
    cell_of_row_[row] = cell;
    return true;
  };
  while (cell < folds.count && std::ranges::all_of(folds.make(cell).scored, claim)) ++cell;
  std::ranges::replace(cell_of_row_, kNoCell, cell);
  cells_.resize(cell + std::size_t{1});
}

std::shared_ptr<const RowSums> FoldSums::sum_rows(std::span<const double> weights) const {
  auto matrix = gram_with_constant(problem_, weights);
  if (!matrix) return nullptr;
  RowSums sums{std::move(*matrix), std::vector<double>(problem_.features() + 1)};
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] == 0) continue;
    const double label = problem_.targets().values[row] - centre();
    const double factor = weights[row] * label;
    problem_.rows().matrix.for_each_in_row(
        row, [&](std::uint32_t column, double value) { sums.products[column] += factor * value; });
    sums.products.back() += factor;
    sums.square += factor * label;
  }
  return std::make_shared<RowSums>(std::move(sums));
}

std::shared_ptr<const RowSums> FoldSums::fitted(const Fold& fold) const {
  enum : std::uint8_t { taken = 1, left = 2, parted = taken | left };
  std::vector<std::uint8_t> uses(cells_.size());
  for (std::size_t row = 0; row < fold.weights.size(); ++row) {
    const double weight = problem_.data().weight(row);
    if (weight == 0 && fold.weights[row] != 0) return nullptr;
    if (weight == 0 || uses.empty()) continue;
    uses[cell_of_row_[row]] |= fold.weights[row] == 0 ? left : (fold.weights[row] == weight ? taken : parted);
  }
  if (uses.empty() || std::ranges::count(uses, parted) > 0) return sum_rows(fold.weights);
  const std::size_t size = problem_.features() + 1;
  auto sums = std::make_shared<RowSums>(RowSums{SymmetricMatrix(size), std::vector<double>(size)});
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    if (uses[cell] == taken) sums->add(*cells_[cell]);
  }
  return sums;
}

std::shared_ptr<const RowSums> FoldSums::scored(const Fold& fold, std::size_t index) const {
  if (index + 1 < cells_.size()) return cells_[index];
  auto weights = Buffer<double>::zeros(fold.weights.size());
  for (const std::uint64_t row : fold.scored) weights[row] += problem_.data().weight(row);
  return sum_rows(weights);
}

}  // namespace sparsefit
