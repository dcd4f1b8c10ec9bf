"""Kernels between frames, dense or sparse.

Each is built on a sum s(a, b) = Σ_j g(a_j, b_j) whose terms vanish where b_j is 0, so only stored values are visited:

    rbf            g = ab             K = exp(−γ D),  D = s(a, a) + s(b, b) − 2 s(a, b) = |a − b|²
    chi2           g = 2ab / (a + b)  K = exp(−γ D),  D as above = Σ (a_j − b_j)² / (a_j + b_j)
    intersection   g = min(a, b)      K = s

The terms are added in the order of the columns, so an entry has the same bits whichever others are computed with it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import LANES, load, maximum, multiply_add, pointer, splat, store
from vidence.errors import InputError
from vidence.learn.bags import Bags
from vidence.learn.feature_maps import check_histograms
from vidence.learn.linear.rows import aligned_zeros, column_of, dense_matrix, dots, matrix_rows, products, squared_norms

KERNELS = ("rbf", "chi2", "intersection")
_RBF, _CHI2 = KERNELS.index("rbf"), KERNELS.index("chi2")
_TINY = 1e-30  # keeps 0 / 0 at 0
_SMALLEST_EXPONENT = -40  # far from the subnormal numbers, which are slow
_SAMPLE = 256


@dataclass(frozen=True)
class Kernel:
    """Its methods take the rows of single frames."""

    name: str
    gamma: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in KERNELS:
            raise InputError(f"kernel must be one of linear, {', '.join(KERNELS)}, not {self.name!r}")
        if not (isinstance(self.gamma, Real) and 0 < self.gamma < np.inf):
            raise InputError(f"gamma must be a positive, finite number, not {self.gamma!r}")

    def check(self, bags: Bags) -> None:
        if self.name != "rbf":
            check_histograms(bags, f"the {self.name} kernel")

    def own_sums(self, rows: np.ndarray, dimensions: int) -> np.ndarray:
        """s(a, a)"""
        if self.name == "rbf":
            return squared_norms(rows, dimensions)
        return dots(rows, np.ones(dimensions, np.float32)).astype(np.float32)

    def diagonal(self, own_sums: np.ndarray) -> np.ndarray:
        return own_sums if self.name == "intersection" else np.ones_like(own_sums)

    def blocks(
        self, rows: np.ndarray, columns: np.ndarray, column_sums: np.ndarray, dimensions: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """K(rows, columns), a few rows at a time. `column_sums` are the columns' `own_sums`."""
        for some, block in self._distances(rows, columns, column_sums, dimensions):
            if self.name != "intersection":
                np.exp(np.maximum(block * np.float32(-min(self.gamma, 1e30)), _SMALLEST_EXPONENT), out=block)
            yield some, block

    def expansions(self, rows: np.ndarray, support: np.ndarray, coefs: np.ndarray, dimensions: int) -> np.ndarray:
        """K(rows, support) @ coefs.T. A coefficient of 0 changes no bit, so models can share their support."""
        result = np.zeros((len(rows), len(coefs)))
        for some, block in self.blocks(rows, support, self.own_sums(support, dimensions), dimensions):
            result[some] = products(matrix_rows(block), coefs)
        return result

    def scaled_to(self, rows: np.ndarray, dimensions: int) -> "Kernel":
        """With γ = 1 / the mean D in an even sample of the rows."""
        rows = rows[:: -(-len(rows) // _SAMPLE)].copy()
        blocks = self._distances(rows, rows, self.own_sums(rows, dimensions), dimensions)
        mean = sum(float(block.sum(dtype=float)) for _, block in blocks) / len(rows) ** 2
        return Kernel(self.name, 1 / mean if 0 < mean < np.inf else 1.0)

    def _distances(
        self, rows: np.ndarray, columns: np.ndarray, column_sums: np.ndarray, dimensions: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """D, or s for the intersection."""
        table, sums = aligned_zeros((dimensions, LANES), np.float32), np.empty((len(columns), LANES), np.float32)
        row_sums = self.own_sums(rows, dimensions)
        for first in range(0, len(rows), LANES):
            some, count = slice(first, first + LANES), min(LANES, len(rows) - first)
            table[:, :count] = dense_matrix(rows[some], dimensions).T
            _fill_sums(KERNELS.index(self.name), table, columns, sums)
            block = sums[:, :count].T.copy()
            if self.name != "intersection":
                block = np.maximum(row_sums[some, None] + column_sums - 2 * block, 0)
            yield some, block


@compiled(_nrt=False)
def _fill_sums(kind: int, table: np.ndarray, frames: np.ndarray, sums: np.ndarray) -> None:
    """s between each frame and each of the table's columns."""
    for i in range(len(frames)):
        row, total = frames[i], splat(0)
        values = pointer(row["values"], np.float32)
        if kind == _RBF:
            for k in range(row.length):
                total = multiply_add(load(table, column_of(row, k) * LANES), splat(values[k]), total)
        elif kind == _CHI2:
            for k in range(row.length):
                a, b = load(table, column_of(row, k) * LANES), splat(values[k])
                total = total + a * b / maximum(a + b, splat(_TINY))
            total = total + total
        else:
            for k in range(row.length):
                total = total - maximum(splat(0) - load(table, column_of(row, k) * LANES), splat(-values[k]))
        store(sums, i * LANES, total)
