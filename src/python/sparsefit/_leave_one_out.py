"""Ridge regression's leave-one-out errors at many penalties, in closed form.

Z and y are centred, and each row is times the root of its weight. A row's error is then its residual over 1 − h, where
its leverage h is on the diagonal of Z (ZᵀZ + α)⁻¹ Zᵀ, plus its share of the weight if there is an intercept.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh, lapack

from ._model import Matrix

CELLS_PER_BLOCK = 2**19
FEWEST_BLOCK_LINES = 512
# An eigendecomposition costs about as much as so many inverses by Cholesky's factor.
MOST_FACTORS = 8


def blocks(count: int, length: int) -> Iterator[slice]:
    """Of so many rows or columns of that length."""
    step = max(CELLS_PER_BLOCK // length, FEWEST_BLOCK_LINES)
    return (slice(first, first + step) for first in range(0, count, step))


@dataclass
class CentredRows:
    """Z, which is never held whole. A sparse matrix is centred after its products, and a dense one before."""

    x: Matrix
    roots: np.ndarray
    centre: np.ndarray

    def _cells(self, rows: slice = slice(None), columns: slice = slice(None)) -> np.ndarray:
        cells: np.ndarray = self.x[rows, columns] - self.centre[columns]
        cells *= self.roots[rows, None]
        return cells

    def _scaled(self) -> Matrix:
        return sp.diags_array(self.roots) @ self.x

    def by_columns(self) -> np.ndarray:
        """ZᵀZ."""
        if sp.issparse(self.x):
            scaled, pull = self._scaled(), np.linalg.norm(self.roots) * self.centre
            return np.asarray((scaled.T @ scaled).toarray() - np.outer(pull, pull))
        return np.asarray(sum(cells.T @ cells for cells in map(self._cells, blocks(*self.x.shape))))

    def by_rows(self) -> np.ndarray:
        """ZZᵀ."""
        if sp.issparse(self.x):
            scaled = self._scaled()
            shift = np.outer(scaled @ self.centre - self.roots * (self.centre @ self.centre / 2), self.roots)
            return np.asarray((scaled @ scaled.T).toarray() - shift - shift.T)
        parts = (self._cells(columns=columns) for columns in blocks(*self.x.shape[::-1]))
        return np.asarray(sum(cells @ cells.T for cells in parts))

    def times(self, rows: slice, matrix: np.ndarray) -> np.ndarray:
        if not sp.issparse(self.x):
            return np.asarray(self._cells(rows) @ matrix)
        product: np.ndarray = self.x[rows] @ matrix
        product -= self.centre @ matrix
        product *= self.roots[rows, None]
        return product

    def pull_back(self, values: np.ndarray) -> np.ndarray:
        """Zᵀ times a matrix."""
        scaled = self.roots[:, None] * values
        return np.asarray((scaled.T @ self.x).T - np.outer(self.centre, scaled.sum(axis=0)))


def inverse_by_factor(kernel: np.ndarray, y: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    shifted = kernel.copy().T
    shifted[np.diag_indices(len(y))] += alpha
    factor, failure = lapack.dpotrf(shifted, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError
    root = lapack.dtrtri(factor, overwrite_c=True)[0]
    return root @ (root.T @ y), np.einsum("ij,ij->i", root, root)


def inverses(kernel: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each K + α: its inverse times y, as rows x targets x alphas; and that inverse's diagonal, as rows x alphas."""
    if len(alphas) <= MOST_FACTORS:
        with suppress(np.linalg.LinAlgError):
            solutions, diagonals = zip(*(inverse_by_factor(kernel, y, alpha) for alpha in alphas))
            return np.stack(solutions, axis=-1), np.stack(diagonals, axis=-1)
    values, vectors = eigh(kernel, driver="evd")
    shrink = 1 / (values.clip(0)[:, None] + alphas)
    return np.tensordot(vectors, (vectors.T @ y)[:, :, None] * shrink[:, None], 1), vectors**2 @ shrink


class LeaveOneOut:
    """`errors` are rows x targets x alphas, each times the root of its row's weight."""

    def __init__(self, x: Matrix, y: np.ndarray, weights: np.ndarray, alphas: np.ndarray, has_intercept: bool) -> None:
        self.shares = weights / weights.sum() * has_intercept
        self.rows, self.alphas = CentredRows(x, np.sqrt(weights), self.shares @ x), alphas
        self.level = self.shares @ y
        self.y = self.rows.roots[:, None] * (y - self.level)
        self.is_wide = x.shape[0] <= x.shape[1]
        # The solutions are the weights, or for wide data the rows' factors in them.
        self.errors, self.solutions = self._solve_wide() if self.is_wide else self._solve_tall()

    def _solve_tall(self) -> tuple[np.ndarray, np.ndarray]:
        values, vectors = eigh(self.rows.by_columns(), driver="evd")
        vectors, shrink = np.ascontiguousarray(vectors), 1 / (values.clip(0)[:, None] + self.alphas)
        turned = (vectors.T @ self.rows.pull_back(self.y))[:, :, None] * shrink[:, None]
        errors = np.empty((*self.y.shape, len(self.alphas)))
        for rows in blocks(*self.rows.x.shape):
            cells = self.rows.times(rows, vectors)
            residuals = self.y[rows, :, None] - np.tensordot(cells, turned, 1)
            errors[rows] = residuals / (1 - self.shares[rows, None] - np.square(cells, out=cells) @ shrink)[:, None]
        return errors, np.tensordot(vectors, turned, 1)

    def _solve_wide(self) -> tuple[np.ndarray, np.ndarray]:
        """With K = ZZᵀ, the residuals are α (K + α)⁻¹ y, and 1 − h is α times that inverse's diagonal."""
        kernel, constant = self.rows.by_rows(), np.sqrt(self.shares)
        # Centring leaves K no size along the constant. Giving it one spares the subtraction below its rounding.
        size = kernel.trace() / len(kernel)
        kernel += np.outer(size * constant, constant)
        duals, diagonals = inverses(kernel, self.y, self.alphas)
        return duals / (diagonals - self.shares[:, None] / (size + self.alphas))[:, None], duals

    def model_at(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The weights and intercepts at each target's place among the alphas, and a bound on their relative gap."""
        chosen, alphas = self.solutions[:, np.arange(len(places)), places], self.alphas[places]
        weights = self.rows.pull_back(chosen) if self.is_wide else chosen
        intercepts = self.level - self.rows.centre @ weights
        residuals = self.y - self.rows.roots[:, None] * (self.rows.x @ weights - self.rows.centre @ weights)
        objectives = (residuals**2).sum(axis=0) + alphas * (weights**2).sum(axis=0)
        # The objective's curvature is at least 2α.
        gaps = ((self.rows.pull_back(residuals) - alphas * weights) ** 2).sum(axis=0) / alphas
        return weights.T, intercepts, float((gaps / np.maximum(objectives, np.finfo(float).tiny)).max())
