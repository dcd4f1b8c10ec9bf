"""Rankings where the SVM's minimum holds none.

Let the rare class be positive. If its mean can be matched by a mixture of negatives, none weighing more than its cost
allows, every step away from w = 0 loses more on the negatives than it gains on the positives. The minimum then scores
all instances −1, and a solver that ends near it ranks by its own error. So, with

    relief(f) = the deviation of the scores / their root mean square,

- the solvers tighten their tolerance as the relief falls, until it stands clear of their error or is under FLAT;
- a flat model f becomes f + ε (g − q), where g is the SVM that gives both classes the same total cost. ε brings the
  relief to _TILT, and q is the level of g at which the tilt adds the least loss.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vidence.learn.mil.alternation import Solver

FLAT = 5e-4
_TILT = 5 * FLAT
_TILT_COST = 100  # in all. With more, g is slower to find and follows single positives


def relief(scores: np.ndarray) -> float:
    mean, square = float(scores.mean()), float(np.square(scores).mean())
    return max(1 - mean**2 / square, 0) ** 0.5 if square else 0.0


def has_both_classes(labels: np.ndarray) -> bool:
    return bool((labels > 0).any() and (labels < 0).any())


@dataclass(frozen=True)
class Balanced:
    """Gives both classes the same total cost."""

    solver: Solver[Any]

    def solve(self, labels: np.ndarray, costs: np.ndarray, start: Any) -> Any:
        totals = np.where(labels > 0, costs[labels > 0].sum(), costs[labels < 0].sum())
        return self.solver.solve(labels, costs * costs[labels != 0].sum() / (2 * totals), start)


@dataclass(frozen=True)
class Tilted:
    """Gives flat models a ranking, and leaves all others as they are."""

    solver: Solver[Any]

    def solve(self, labels: np.ndarray, costs: np.ndarray, start: Any) -> Any:
        solution = self.solver.solve(labels, costs, start)
        if relief(solution.scores) >= FLAT or not has_both_classes(labels):
            return solution
        balanced = Balanced(self.solver).solve(labels, costs * (_TILT_COST / costs[labels != 0].sum()), None)
        if not (deviation := balanced.scores.std()):
            return solution
        level = float(solution.scores.mean())
        factor = float(_TILT * abs(level) / deviation)
        return solution.plus(balanced, factor, -factor * _cheapest_level(balanced.scores, labels, costs, level))


def _cheapest_level(scores: np.ndarray, labels: np.ndarray, costs: np.ndarray, level: float) -> float:
    """The score that is passed by as much of the common class's cost as the rare class has in all."""
    rare = -np.sign(level) or 1
    common = np.flatnonzero(labels == -rare)
    common = common[np.argsort(-rare * scores[common], kind="stable")]
    passing = np.searchsorted(np.cumsum(costs[common]), costs[labels == rare].sum())
    return float(scores[common[min(passing, len(common) - 1)]])
