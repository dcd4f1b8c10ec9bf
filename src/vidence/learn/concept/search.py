"""The cross-validated search over (C, γ) for one concept, and the refit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vidence._native.simd import padded
from vidence.learn.kernel.rbf import kernel_shift
from vidence.learn.kernel.rows import COARSE_UNIT, KernelRows, RowCache, rbf_rows
from vidence.learn.kernel.svm import Solution, solve
from vidence.learn.linear.flat_models import has_both_classes
from vidence.metrics.ranking import average_precision

_SEARCH_TOLERANCE = 0.1  # in standard deviations of the scores, which shrink with C and γ
_SMALL_SAMPLE = 1000  # is searched at the refit's tolerance: that costs little, and its cells often nearly tie
_COARSE_NOISE = 0.04


class Fitter(Protocol):
    """Fits the sampled shots of one concept."""

    def paths(self, gamma: float, Cs: np.ndarray, trained: np.ndarray) -> Iterator[list[Solution]]:
        """For each row of the mask `trained`, a solution per C, which scores at least the shots that it left out."""

    def refit(self, gamma: float, C: float, folds: list[Solution]) -> Solution: ...


@dataclass(frozen=True)
class Search:
    C: float
    gamma: float
    table: np.ndarray
    folds: list[Solution]
    """The chosen cell's solution without each fold."""
    final: Solution


def search_grid(fitter: Fitter, labels: np.ndarray, held_out: np.ndarray, Cs: np.ndarray, gammas: np.ndarray) -> Search:
    """Choose the cell with the best AP, averaged over the folds by their positives. `held_out` is folds x shots.

    Where the positives or the negatives all lie in one fold, nothing can be measured, and the middle cell is taken.
    """
    positive = labels > 0
    weights = np.array([positive[held].sum() * has_both_classes(labels[~held]) for held in held_out])
    solutions = [list(fitter.paths(gamma, Cs, ~held_out)) for gamma in gammas]
    table = np.full((len(Cs), len(gammas)), np.nan)
    row, column = (len(Cs) - 1) // 2, (len(gammas) - 1) // 2
    if weights.any():
        tested = np.flatnonzero(weights)
        for c, g in np.ndindex(table.shape):
            precisions = [
                average_precision(positive[held_out[f]], solutions[g][f][c].scores[held_out[f]]) for f in tested
            ]
            table[c, g] = np.average(precisions, weights=weights[tested])
        row, column = divmod(int(table.argmax()), len(gammas))  # of equals, the smallest C, then the smallest γ
    C, gamma, folds = float(Cs[row]), float(gammas[column]), [path[row] for path in solutions[column]]
    return Search(C, gamma, table, folds, fitter.refit(gamma, C, folds))


class SharedKernelFitter:
    """One distance matrix serves every γ, and one kernel every fold and C."""

    def __init__(
        self, distances: Callable[[np.ndarray], RowCache], dimensions: int, labels: np.ndarray, memory: np.ndarray
    ) -> None:
        """`distances` is given its share of `memory`. They are typically as large as `dimensions`."""
        self._labels, self._dimensions = labels, dimensions
        # The kernel is read far more often than the distances, so it is served first.
        entries = padded(len(labels)) ** 2
        kernel_bytes = int(np.clip(len(memory) // 128 * 64, 2 * entries, 4 * entries))  # from coarse to exact
        self._kernel_memory = memory[:kernel_bytes]
        self._distances = distances(memory[kernel_bytes:])

    def paths(self, gamma: float, Cs: np.ndarray, trained: np.ndarray) -> Iterator[list[Solution]]:
        # Rounding the kernel moves a score by at most about C √(n / 12) units, and blurs a very wide kernel.
        noise = Cs[-1] * np.sqrt(len(self._labels) / 12) * COARSE_UNIT
        kernel = self._kernel(gamma, coarse=noise < _COARSE_NOISE * min(1, 4 * gamma * self._dimensions))
        looseness = _SEARCH_TOLERANCE if len(self._labels) >= _SMALL_SAMPLE else 0.0
        for mask in trained:
            # A start never comes from another fold: that would carry the held-out labels in.
            path: list[Solution] = []
            for step, C in enumerate(Cs):
                start = self._stretched(path[-1], C / Cs[step - 1]) if path else None
                path.append(solve(kernel, self._labels, C * mask, start, relative_tolerance=looseness))
            yield path

    def _kernel(self, gamma: float, coarse: bool) -> KernelRows:
        return rbf_rows(self._distances, gamma, self._kernel_memory, kernel_shift(gamma, self._dimensions), coarse)

    def _stretched(self, solution: Solution, limit: float) -> Solution:
        """The multiple of a solution, from 1 to `limit`, with the best dual objective."""
        linear = (solution.coefficients * self._labels).sum()
        quadratic = (solution.coefficients * solution.sums).sum()
        return solution.scaled(limit if linear >= limit * quadratic else max(linear / quadratic, 1))

    def refit(self, gamma: float, C: float, folds: list[Solution]) -> Solution:
        kernel = self._kernel(gamma, coarse=False)
        start = np.sum([fold.coefficients for fold in folds], axis=0) / max(len(folds) - 1, 1)
        return solve(kernel, self._labels, np.full(len(self._labels), C), start)
