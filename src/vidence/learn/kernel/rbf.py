"""The RBF kernel, K(a, b) = exp(-γ |a - b|²), with |a - b|² = |a|² + |b|² - 2 a·b in float32.

A BLAS product rounds an entry differently according to the block that it falls in. Here a·b is always summed in the
order of the dimensions, so a distance has the same bits whichever other distances are computed with it.

A wide kernel is close to 1 everywhere, and float32 would keep little of what varies. It is held as K - 1, which gives
the same SVM because the coefficients sum to 0.
"""

import math

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import (
    LANES,
    load,
    maximum,
    multiply_add,
    padded,
    power_of_two_less,
    splat,
    splat_at,
    store,
)

_ROWS_AT_ONCE = 6  # twelve of AVX2's sixteen registers hold sums
_ROWS_IN_CACHE = 96
_WIDE = 0.22  # for γ · dimensions: K is then about 2/3 at the mean squared distance
_SMALLEST_EXPONENT = -60.0  # far from the subnormal numbers, which are slow


class Points:
    """Vectors, a row each, with their squared lengths."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.vectors = np.require(vectors, np.float32, ["C", "W"])
        self.norms = np.einsum("ij,ij->i", self.vectors, self.vectors, dtype=np.float64).astype(np.float32)

    def __len__(self) -> int:
        return len(self.vectors)


class Columns:
    """Some of the points, laid out as the columns of a distance matrix and padded to whole vectors."""

    def __init__(self, points: Points, chosen: np.ndarray) -> None:
        chosen = np.resize(chosen, padded(len(chosen)))
        panels = points.vectors[chosen].reshape(len(chosen) // LANES, LANES, points.vectors.shape[1])
        self.panels = np.ascontiguousarray(panels.transpose(0, 2, 1))
        self.norms = points.norms[chosen]

    def write_distances(
        self, points: Points, rows: np.ndarray, out: np.ndarray, slots: np.ndarray, first_column: int = 0
    ) -> None:
        """Write the squared distances from `points[rows]` to `out[slots, first_column:]`, in whole vectors."""
        write_distances(points.vectors, points.norms, rows, self.panels, self.norms, out, slots, first_column)


def base_two_rate(gamma: float) -> float:
    """The factor r for which K = 2^(r |a - b|²)."""
    return max(-gamma / math.log(2), -1e30)


def kernel_shift(gamma: float, dimensions: int) -> float:
    """1 if the kernel of standardised features is wide, else 0."""
    return float(gamma * dimensions < _WIDE)


@compiled()
def write_distances(
    vectors: np.ndarray,
    norms: np.ndarray,
    rows: np.ndarray,
    panels: np.ndarray,
    panel_norms: np.ndarray,
    out: np.ndarray,
    slots: np.ndarray,
    first_column: int,
) -> None:
    dimensions, width, last = vectors.shape[1], out.shape[1], len(rows) - 1
    zero, minus_two = splat(0), splat(-2)
    for block in range(0, len(rows), _ROWS_IN_CACHE):
        for panel in range(first_column // LANES, len(panels)):
            column_norms = load(panel_norms, panel * LANES)
            for r in range(block, min(block + _ROWS_IN_CACHE, len(rows)), _ROWS_AT_ONCE):
                group = (r, min(r + 1, last), min(r + 2, last), min(r + 3, last), min(r + 4, last), min(r + 5, last))
                a0, a1, a2 = rows[group[0]] * dimensions, rows[group[1]] * dimensions, rows[group[2]] * dimensions
                a3, a4, a5 = rows[group[3]] * dimensions, rows[group[4]] * dimensions, rows[group[5]] * dimensions
                s0 = s1 = s2 = s3 = s4 = s5 = zero
                for k in range(dimensions):
                    column = load(panels, (panel * dimensions + k) * LANES)
                    s0 = multiply_add(splat_at(vectors, a0 + k), column, s0)
                    s1 = multiply_add(splat_at(vectors, a1 + k), column, s1)
                    s2 = multiply_add(splat_at(vectors, a2 + k), column, s2)
                    s3 = multiply_add(splat_at(vectors, a3 + k), column, s3)
                    s4 = multiply_add(splat_at(vectors, a4 + k), column, s4)
                    s5 = multiply_add(splat_at(vectors, a5 + k), column, s5)
                products = (s0, s1, s2, s3, s4, s5)
                for k in range(_ROWS_AT_ONCE):
                    distances = multiply_add(products[k], minus_two, splat_at(norms, rows[group[k]]) + column_norms)
                    store(out, slots[group[k]] * width + panel * LANES, maximum(distances, zero))


@compiled()
def write_kernel(
    distances: np.ndarray, rows: np.ndarray, rate: float, shift: float, scale: float, out: np.ndarray, slots: np.ndarray
) -> None:
    """out[slots] = scale · (2^(rate · distances[rows]) - shift)."""
    width = out.shape[1]
    rates, shifts, scales, floor = splat(rate), splat(shift), splat(scale), splat(_SMALLEST_EXPONENT)
    for r in range(len(rows)):
        source, target = rows[r] * width, slots[r] * width
        for k in range(0, width, LANES):
            exponents = maximum(rates * load(distances, source + k), floor)
            store(out, target + k, scales * power_of_two_less(exponents, shifts))
