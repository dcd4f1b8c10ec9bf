"""A linear SVM with a cost per instance, by dual coordinate descent (Hsieh et al. 2008).

With x̃ = (x, 1), so that the bias is penalised as in LIBLINEAR, and signed duals a_i = y_i α_i:

    primal  P(w) = ½ |w|² + Σ cost_i max(0, 1 − y_i w·x̃_i)
    dual    D(α) = Σ α_i − ½ |Σ a_i x̃_i|²,   0 ≤ α_i ≤ cost_i

A solve ends when P − D ≤ tolerance · P over all instances, which proves P to be that close to its minimum.
Most of P may be what a constant score costs, so the tolerance shrinks with the scores' relief (see `flat_models`).
Four things make it quick, and none of them moves the minimum:

- Rounds. Each descends on the support vectors and the instances nearest to becoming one, then scores all instances.
- A damped mean direction. Frames share a large component along their mean u, which keeps plain steps short. So the
  model is w = Σ a_i x̃_i + offset · u. The offset absorbs most of each step's effect along u and then decays to 0,
  which is the proximal point method on that one coordinate of w.
- Momentum. After each pass the duals repeat part of their last movement.
- Rescaling. With a high cost, margins just under 1 dominate P. The best multiple of w removes most of that.
"""

from dataclasses import dataclass, replace

import numpy as np

from vidence.errors import InputError
from vidence.learn.linear.descent import COORDINATE, descend
from vidence.learn.linear.flat_models import FLAT, has_both_classes, relief
from vidence.learn.linear.rows import add_rows, dots
from vidence.learn.mil.alternation import hinge_loss
from vidence.learn.mil.instances import Instances

TOLERANCE = 0.005
_CLEAR_RELIEF = 20  # in tolerances: the least that the solver's error cannot feign
_MAX_ROUNDS = 200
_VISITS_PER_INSTANCE, _LEAST_VISITS = 500, 20_000_000  # a solve gives up after their sum
_LEAST_CANDIDATES = 512
_ROUND_GOAL = 0.1  # the share of the gap that a round may leave
_UNDAMPED = 0.03  # what is left of the curvature along u, against that across it
_TOLERATED_IMBALANCE = 0.1
_MOMENTUM = 0.9


@dataclass
class _DualPoint:
    duals: np.ndarray
    combination: np.ndarray
    """Σ a_i x_i in float32. The bias is Σ a_i."""
    offset: float

    def objective(self) -> float:
        return float(np.abs(self.duals).sum()) - _half_square(self.combination, self.duals.sum())


@dataclass(frozen=True)
class LinearSolution:
    coef: np.ndarray
    intercept: float
    scores: np.ndarray
    converged: bool
    dual_point: _DualPoint | None = None

    @property
    def regulariser(self) -> float:
        return _half_square(self.coef, self.intercept)

    def plus(self, other: "LinearSolution", factor: float, shift: float) -> "LinearSolution":
        """The model with the scores f + factor · other + shift. A later solve starts from this one's duals."""
        coef, intercept = self.coef + factor * other.coef, self.intercept + factor * other.intercept + shift
        scores = self.scores + factor * other.scores + shift
        return LinearSolution(coef, intercept, scores, self.converged and other.converged, self.dual_point)


class LinearSolver:
    def __init__(self, instances: Instances, tolerance: float = TOLERANCE) -> None:
        self.instances, self.tolerance = instances, tolerance
        mean, bags = np.zeros(instances.dimensions, np.float32), len(instances.bag_means)
        add_rows(instances.bag_means, np.full(bags, 1 / bags), mean)
        length = (2 * _half_square(mean, 1)) ** 0.5
        self.direction, self.direction_bias = mean / length, 1 / length
        self.along = (dots(instances.rows, self.direction) + self.direction_bias).astype(np.float32)
        along_share = np.square(self.along).sum(dtype=float) / (instances.squared_norms + 1).sum(dtype=float)
        self.undamped = float(np.clip(_UNDAMPED * (1 / along_share - 1), 1e-4, 1))

    def solve(self, labels: np.ndarray, costs: np.ndarray, start: LinearSolution | None) -> LinearSolution:
        point = self._feasible_point(labels, costs, start)
        if start is None:
            primal, chosen = float(costs[labels != 0].sum()), _balanced_sample(labels)
        else:
            primal = start.regulariser + hinge_loss(labels, start.scores, costs)
            chosen = _working_set(labels, start.scores, point.duals)
        goal, tightening, boldness = self.tolerance * primal / 2, 1.0, 1.0
        visits_left = _VISITS_PER_INSTANCE * len(labels) + _LEAST_VISITS
        lowest, highest = np.inf, -np.inf
        for number in range(_MAX_ROUNDS):
            visits_left -= self._descend(point, chosen, labels, costs, boldness, goal, visits_left // 4, number)
            solution, primal = self._primal_point(point, labels, costs)
            dual = point.objective()
            if not np.isfinite(primal - dual):
                raise InputError("training overflowed. Scale the frames to about unit length, or lower C.")
            if primal < lowest:
                best, lowest = solution, primal
            else:
                tightening /= 2
                if dual <= highest:
                    boldness /= 4  # towards plain descent, which cannot cycle
                    self._shed_rounding_errors(point)
            highest = max(highest, dual)
            allowed = self.tolerance * lowest
            if lowest - highest <= allowed and has_both_classes(labels) and (shown := relief(best.scores)) >= FLAT:
                allowed = min(allowed, shown / _CLEAR_RELIEF * lowest)
            converged = lowest - highest <= allowed
            if converged or visits_left < len(labels):
                break
            goal = tightening * max(_ROUND_GOAL * (lowest - highest), allowed / 2)
            chosen = _working_set(labels, solution.scores, point.duals)
        return replace(best, converged=converged, dual_point=point)

    def _feasible_point(self, labels: np.ndarray, costs: np.ndarray, start: LinearSolution | None) -> _DualPoint:
        if start is None or start.dual_point is None:
            return _DualPoint(np.zeros(len(labels)), np.zeros_like(self.direction), 0.0)
        duals, combination = start.dual_point.duals.copy(), start.dual_point.combination.copy()
        support = np.flatnonzero(duals != 0)
        allowed = labels[support] * np.clip(labels[support] * duals[support], 0, costs[support])
        # Duals that vanish with their labels leave the other class too heavy, which descent is slow to undo.
        lost = (duals[support] - allowed).sum()
        heavy = allowed * lost < 0
        if abs(lost) > _TOLERATED_IMBALANCE * (mass := abs(allowed[heavy].sum())) > 0:
            allowed[heavy] *= max(0, 1 - abs(lost) / mass)
        moved = allowed != duals[support]
        changed, changes = support[moved], (allowed - duals[support])[moved]
        duals[support] = allowed
        add_rows(self.instances.rows[changed], changes, combination)
        return _DualPoint(duals, combination, start.dual_point.offset - float((changes * self.along[changed]).sum()))

    def _shed_rounding_errors(self, point: _DualPoint) -> None:
        support = np.flatnonzero(point.duals != 0)
        point.combination[:] = 0
        add_rows(self.instances.rows[support], point.duals[support], point.combination)

    def _descend(
        self,
        point: _DualPoint,
        chosen: np.ndarray,
        labels: np.ndarray,
        costs: np.ndarray,
        boldness: float,
        goal: float,
        max_visits: int,
        seed: int,
    ) -> int:
        along, undamped = self.along[chosen].astype(np.float64), self.undamped / max(boldness, self.undamped)
        across = np.maximum(self.instances.squared_norms[chosen] + 1 - along**2, 0)
        work = np.empty(len(chosen), COORDINATE)
        work["row"], work["dual"] = self.instances.rows.take(chosen), point.duals[chosen]
        work["cost"], work["label"] = costs[chosen], labels[chosen]
        work["along"], work["step"] = along, 1 / (across + undamped * along**2)
        work["previous"] = work["dual"]
        # Momentum touches every dimension in each pass, which must stay small beside the pass itself.
        momentum = _MOMENTUM * boldness if work["row"]["length"].sum() >= 4 * len(point.combination) else 0.0
        point.offset, visits = descend(
            work, point.combination, point.duals.sum(), point.offset, 1 - undamped, momentum, goal, max_visits, seed
        )
        point.duals[chosen] = work["dual"]
        return visits

    def _primal_point(self, point: _DualPoint, labels: np.ndarray, costs: np.ndarray) -> tuple[LinearSolution, float]:
        coef = point.combination + np.float32(point.offset) * self.direction
        intercept = float(point.duals.sum() + point.offset * self.direction_bias)
        scores = dots(self.instances.rows, coef)
        scores += intercept
        scale = _best_scale(labels, scores, costs, _half_square(coef, intercept))
        scores *= scale
        solution = LinearSolution(scale * coef.astype(np.float64), scale * intercept, scores, False)
        return solution, solution.regulariser + hinge_loss(labels, scores, costs)


def _half_square(coef: np.ndarray, intercept: float) -> float:
    return float(np.square(coef, dtype=np.float64).sum() + intercept**2) / 2


def _lowest(keys: np.ndarray, labels: np.ndarray, wanted: int) -> np.ndarray:
    keys[labels == 0] = np.inf
    rank = min(wanted, int(np.count_nonzero(labels))) - 1
    return np.flatnonzero(keys <= np.partition(keys, rank)[rank])


def _balanced_sample(labels: np.ndarray) -> np.ndarray:
    positives, negatives = int((labels > 0).sum()), int((labels < 0).sum())
    keys = np.random.default_rng(0).random(len(labels)) * np.where(labels > 0, positives, negatives)
    return _lowest(keys, labels, max(2 * min(positives, negatives), _LEAST_CANDIDATES))


def _working_set(labels: np.ndarray, scores: np.ndarray, duals: np.ndarray) -> np.ndarray:
    """The support vectors, and as many again of the other instances with the smallest margins."""
    margins, support = (labels * scores).astype(np.float32), np.flatnonzero(duals != 0)
    margins[support] = -np.inf
    return _lowest(margins, labels, len(support) + max(len(support), _LEAST_CANDIDATES))


def _best_scale(labels: np.ndarray, scores: np.ndarray, costs: np.ndarray, regulariser: float) -> float:
    """The s from 1 to 2 that minimises P(s w), which is quadratic between the points where a margin s m_i passes 1."""
    if regulariser == 0:
        return 1.0
    margins = labels * scores
    short = np.flatnonzero(margins < 1)
    margins, pulls = margins[short], costs[short] * margins[short]
    passing = np.flatnonzero(margins > 0.5)
    passing = passing[np.argsort(margins[passing])]
    slopes = np.cumsum(np.append(pulls[margins <= 0.5].sum(), pulls[passing]))
    return max(1.0, float(np.minimum(np.append(2, 1 / margins[passing]), slopes / (2 * regulariser)).max()))
