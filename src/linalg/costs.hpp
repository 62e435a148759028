#pragma once

namespace sparsefit {

// The one unit in which methods are priced: about a nanosecond on one core. Plans compare costs, never times.

/// An entry of a sparse matrix, in a product with a vector.
constexpr double kSparseEntryCost = 0.8;
/// A cell of a dense matrix of doubles, likewise. A float costs half.
constexpr double kDenseCellCost = 0.2;
/// A multiplication in a product of two dense matrices of doubles.
constexpr double kDenseProductCost = 0.05;
/// Writing a cell of a copy or a panel.
constexpr double kCopiedCellCost = 1.5;

}  // namespace sparsefit
