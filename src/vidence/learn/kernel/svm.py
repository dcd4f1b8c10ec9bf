"""The kernel SVM solver: LIBSVM's problem, with a cost per instance.

    primal   min ½|w|² + Σ Cᵢ max(0, 1 - yᵢ (w·φ(xᵢ) + b))
    dual     max y·β - ½ βᵀKβ   with Σ βᵢ = 0 and 0 ≤ yᵢβᵢ ≤ Cᵢ;   the score is f(x) = Σ βᵢ K(xᵢ, x) + b

With the gradient g = y - Kβ, the gap is the largest gᵢ among the βᵢ that can rise, less the smallest gⱼ among the βⱼ
that can fall. β is optimal when the gap is at most 0, and the solver stops, as LIBSVM does, at gap ≤ tolerance.
With rare positives the scores may vary by less than that, so the gap must also be small beside their deviation.

Each round takes the instances at the two ends of the gap, improves them by sequential minimal optimisation with
second-order pair selection inside the CPU's cache, and then reads the kernel row of each changed instance once.
An instance with Cᵢ = 0 takes no part, but is scored: that is how a fold is held out.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from vidence._native.simd import padded
from vidence.learn.kernel.rounds import add_rows, choose_working_set, improve_working_set, measure_gap
from vidence.learn.kernel.rows import MAX_ROWS_HELD, KernelRows
from vidence.learn.linear.flat_models import FLAT

TOLERANCE = 1e-3
MAX_ROUNDS = 20_000
_GAP_IN_DEVIATIONS = 0.1
_FROM_EACH_END = 192
_KEPT = 384
_GAP_LEFT_BY_ROUND = 0.2
_MARGIN = 0.8  # a round aims a little below the goal, since it also moves the instances outside it


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray
    """β, for every instance."""
    sums: np.ndarray
    """Kβ, for every instance."""
    intercept: float
    converged: bool = True

    @property
    def scores(self) -> np.ndarray:
        return self.sums + self.intercept

    def scaled(self, factor: float) -> "Solution":
        return Solution(self.coefficients * factor, self.sums * factor, self.intercept)


def solve(
    kernel: KernelRows,
    labels: np.ndarray,
    costs: np.ndarray,
    start: Solution | np.ndarray | None = None,
    tolerance: float = TOLERANCE,
    relative_tolerance: float = 0.0,
) -> Solution:
    """Fit labels of 1 and -1.

    `start` is an earlier solution on this kernel, or any coefficients; they need not suit these labels and costs.
    The solver also stops once the gap is `relative_tolerance` standard deviations of the training scores.
    """
    size = len(labels)
    state = np.zeros((5, padded(size)))
    signs, lower, upper, coefficients, sums = state[:, :size]
    signs[:], lower[:], upper[:] = labels, np.minimum(labels * costs, 0), np.maximum(labels * costs, 0)
    if isinstance(start, Solution):
        coefficients[:], sums[:], start = start.coefficients, start.sums, start.coefficients
    if start is not None:
        _move_to(_feasible(start, lower, upper), kernel, coefficients, state[-1])

    values, ends = kernel.rows.values, np.empty((2, padded(size)), np.float32)
    block = np.empty(padded(min(size, MAX_ROWS_HELD)) ** 2, values.dtype)
    working, changes = np.empty(0, np.int64), np.empty(0)
    converged = True
    for _ in range(MAX_ROUNDS):
        top, bottom, spread = measure_gap(state, ends)
        goal = max(min(tolerance, _GAP_IN_DEVIATIONS * max(spread, FLAT)), relative_tolerance * spread)
        if top - bottom <= goal:
            break
        working = choose_working_set(ends, top, bottom, _FROM_EACH_END, working, changes, _KEPT)
        slots = kernel.rows.hold(working)
        goal = max(_MARGIN * goal, _GAP_LEFT_BY_ROUND * (top - bottom))
        changes = improve_working_set(
            values, slots, kernel.unit, kernel.diagonal, state, working, (top + bottom) / 2, goal, block
        )
        if not changes.any():  # what was measured as a gap was float32's rounding
            break
        add_rows(values, slots, changes, kernel.unit, state[-1])
    else:
        converged = False
        warnings.warn(
            f"The kernel SVM stopped after {MAX_ROUNDS} rounds at a gap of {top - bottom:.2g}. "
            "Standardise the features or lower C.",
            RuntimeWarning,
            stacklevel=2,
        )
    return Solution(coefficients.copy(), sums.copy(), _intercept(signs - sums, lower, upper, coefficients), converged)


def _feasible(start: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Clip to the bounds, and shrink the heavier class until Σβ = 0."""
    coefficients = np.clip(start, lower, upper)
    excess = coefficients.sum()
    if abs(excess) > 1e-10 * np.abs(coefficients).sum():
        heavier = coefficients * excess > 0
        coefficients[heavier] *= -coefficients[~heavier].sum() / coefficients[heavier].sum()
    return coefficients


def _move_to(target: np.ndarray, kernel: KernelRows, coefficients: np.ndarray, padded_sums: np.ndarray) -> None:
    changed = np.flatnonzero(target != coefficients)
    for first in range(0, len(changed), MAX_ROWS_HELD):
        rows = changed[first : first + MAX_ROWS_HELD]
        add_rows(
            kernel.rows.values, kernel.rows.hold(rows), target[rows] - coefficients[rows], kernel.unit, padded_sums
        )
    coefficients[:] = target


def _intercept(gradient: np.ndarray, lower: np.ndarray, upper: np.ndarray, coefficients: np.ndarray) -> float:
    """The mean gradient of the free instances; without any, the middle of the interval that the others allow."""
    rising, falling = coefficients < upper, coefficients > lower
    free = rising & falling
    if free.any():
        return float(gradient[free].mean())
    limits = [end(gradient[side]) for end, side in ((np.max, rising), (np.min, falling)) if side.any()]
    return float(np.mean(limits)) if limits else 0.0
