"""Fit one event method to many events, folds and (C, Cp) cells of one collection of bags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from vidence.errors import InputError
from vidence.learn.bags import Bags, members_of
from vidence.learn.feature_maps import FrameMap
from vidence.learn.frame_kernels import Kernel
from vidence.learn.kernel.instances import InstanceKernel, KernelSolution, KernelSolver, stored_frames
from vidence.learn.linear.flat_models import Balanced, Tilted, has_both_classes
from vidence.learn.linear.rows import frame_runs
from vidence.learn.linear.solver import LinearSolver
from vidence.learn.methods import LabelProblem
from vidence.learn.methods.registry import METHODS, method_named
from vidence.learn.mil.alternation import Outcome, Solver, alternate
from vidence.learn.mil.instances import VIDEO, Granularity, Instances, window_instances
from vidence.learn.mil.label_steps import ProportionStep
from vidence.learn.mil.pooling import frame_scores
from vidence.learn.scorer import Scorer

Cell = tuple[float, float | None]

ENGINES = ("fast", "reference")
MEMORY_MB = 1024
_ANNEALING = (*(1e-5 * 1.5**step for step in range(29)), 1.0)  # shares of C
_HARDEST, _HARD = 1e4, 100  # C times the mean squared length: where descent stalls, and the top of the paper's grid


@dataclass(frozen=True)
class Fit:
    coef: np.ndarray
    """w, or with a kernel the β of the instances in `support`."""
    intercept: float
    objectives: tuple[float, ...]
    """Eq. 7 plus b²/2 after each label step."""
    collapsed: bool
    """All instances ended with the same label, so the model separates nothing."""
    one_sided: bool
    """All training instances score on the same side of 0. The ranking may still be good."""
    positive_share: float
    """The mean, over the positive bags, of their proportion of positive instances (Figure 7)."""
    converged: bool
    """The last solve reached its tolerance."""
    support: np.ndarray | None = None
    divisor: float = 1.0
    """Training saw the frames divided by this. `coef` is for the frames as they are."""

    @property
    def objective(self) -> float:
        return self.objectives[-1]

    @property
    def iterations(self) -> int:
        return len(self.objectives)


def linear_scores(bags: Bags, fits: Sequence[Fit], which: np.ndarray) -> np.ndarray:
    """(frames x fits)"""
    return frame_scores(bags, np.array([fit.coef for fit in fits]), np.array([fit.intercept for fit in fits]), which)


class Trainer:
    """Holds what all fits share. A fit depends only on its cell and on the bags that it uses, in their order.

    With a kernel, the bags that are left out can change its rounding.
    """

    def __init__(
        self,
        bags: Bags,
        method: str,
        *,
        granularities: Sequence[Granularity] = (1, VIDEO),
        engine: str = "fast",
        tolerance: float | None = None,
        kernel: str = "linear",
        gamma: float | None = None,
        memory_mb: float = MEMORY_MB,
        feature_map: str | None = None,
        square: bool = False,
        cuts: np.ndarray | None = None,
        videos: Bags | None = None,
    ) -> None:
        """Without `gamma`, it is scaled to all the bags. `cuts` are the frames that start a shot, for `"shot"`.

        A method that sees no frames trains on `videos`, with one frame for each bag, or else on the bags' means.
        """
        problems = [
            f"{name} must be one of {', '.join(choices)}, not {value!r}"
            for name, value, choices in (("method", method, METHODS), ("engine", engine, ENGINES))
            if value not in choices
        ]
        if tolerance is not None and not (isinstance(tolerance, Real) and 0 < tolerance < 1):
            problems.append(f"the tolerance must lie between 0 and 1, not {tolerance!r}")
        if kernel != "linear" and (feature_map is not None or engine != "fast"):
            problems.append("a kernel goes with neither a feature_map nor engine='reference', which are linear")
        if not (isinstance(memory_mb, Real) and memory_mb > 0):
            problems.append(f"memory_mb must be a positive number, not {memory_mb!r}")
        if problems:
            raise InputError(problems)
        self.name, self.method, self.engine, self.tolerance = method, method_named(method), engine, tolerance
        self.frame_map = FrameMap(feature_map, square)
        self.bags = self.frame_map.apply(bags)
        self.videos = None if videos is None else self.frame_map.apply(videos)
        self.instances = window_instances(self.videos or self.bags, self.method.granularities or granularities, cuts)
        if not np.isfinite(self.instances.squared_norms).all():
            raise InputError("the frames hold NaN, infinity or values too large to square in float32")
        if not self.method.weighs_by_length:
            self.instances = replace(self.instances, weights=np.ones(len(self.instances)))
        self._gram: InstanceKernel | None = None
        if kernel != "linear":
            chosen = Kernel(kernel, 1.0 if gamma is None else gamma)
            self._gram = InstanceKernel(self.instances, chosen, gamma is None, memory_mb)

    def fit_cells(self, labels: np.ndarray, cells: Sequence[Cell]) -> Iterator[tuple[Cell, Fit]]:
        """Yield each cell's fit as it is finished. A bag's label is 1, −1, or 0 to leave it out."""
        labels = np.asarray(labels)
        if labels.shape != self.instances.bag_means.shape or not np.isin(labels, (-1, 0, 1)).all():
            raise InputError(f"labels must hold 1, -1 or 0 for each of the {len(self.instances.bag_means)} bags")
        if missing := [name for name, label in (("positive", 1), ("negative", -1)) if label not in labels]:
            raise InputError(f"training needs both classes, but there is no {' and no '.join(missing)} bag")
        self._check_cells(cells)
        used = np.flatnonzero(labels)
        return self._fit_cells(used, labels[used] > 0, cells)

    def fit_proportions(
        self,
        proportions: np.ndarray,
        C: float,
        Cp: float,
        random: np.random.Generator,
        n_init: int = 1,
        anneal: bool = False,
    ) -> Fit:
        """The ∝SVM for known proportions, where NaN leaves a bag out: the best of `n_init` starts.

        The first start follows the bags' leanings, and the others are random. With `anneal`, each raises C by steps.
        """
        self._check_cells([(C, Cp)])
        used = np.flatnonzero(~np.isnan(proportions))
        instances, proportions = self.instances.of_bags(used), proportions[used]
        divisor, chances = self._divisor(instances, C), instances.spread(proportions)
        solver = self._solver(instances.divided(divisor), used)
        stages = [C * share for share in (_ANNEALING if anneal else (1,))]
        steps = {cost: ProportionStep(instances, proportions, cost, Cp) for cost in stages}
        # At a small C a penalised bias cannot absorb the classes' imbalance. So w would point along the mean frame,
        # whatever the labels, and annealing would lead every start to the same, possibly reversed, ranking.
        early = solver if self._gram else Balanced(solver)
        fits = []
        for start in range(n_init if len(steps[C].fractional) else 1):
            positive = chances > (random.random(len(chances)) if start else proportions.mean())
            labels, solution = np.where(positive, 1, -1).astype(np.int8), None
            for cost, step in steps.items():
                costs, stage_solver = cost * instances.weights, Tilted(solver) if cost == C else early
                start_from = stage_solver.solve(labels, costs, solution)
                ((_, outcome),) = alternate(stage_solver, labels, costs, start_from, {Cp: step})
                labels, solution = outcome.labels, outcome.solution
            fits.append(self._summarise(outcome, instances, proportions > 0, divisor))
        return min(fits, key=lambda fit: (fit.collapsed, fit.objective))

    def scorer(self, fit: Fit) -> Scorer:
        """A fit as a model that needs no trainer."""
        gram = self._gram
        expansion = (gram.kernel, stored_frames(gram.rows[fit.support], self.bags)) if gram else None
        return Scorer(fit.coef, fit.intercept, self.frame_map, expansion)

    def frame_scores(self, fits: Sequence[Fit], which: np.ndarray) -> np.ndarray:
        """(frames x fits) for some of the trainer's own bags, as their scorers would give."""
        if self._gram is None:
            return linear_scores(self.bags, fits, which)
        coefs = np.zeros((len(fits), len(self.instances)))
        for coef, fit in zip(coefs, fits, strict=True):
            coef[fit.support] = fit.coef
        frames, used = frame_runs(self.bags, members_of(self.bags.bag_starts, which), 1), coefs.any(axis=0)
        sums = self._gram.kernel.expansions(frames, self._gram.rows[used], coefs[:, used], self.bags.dimensions)
        return np.asarray(sums + [fit.intercept for fit in fits])

    def _fit_cells(self, used: np.ndarray, positive: np.ndarray, cells: Sequence[Cell]) -> Iterator[tuple[Cell, Fit]]:
        instances = self.instances.of_bags(used)
        first = self.method.first_labels(instances, positive)
        solver_for = lru_cache(1)(lambda divisor: Tilted(self._solver(instances.divided(divisor), used)))
        for C in sorted({C for C, _ in cells}):
            divisor = self._divisor(instances, C)
            solver, costs = solver_for(divisor), C * instances.weights
            steps = {
                cell: self.method.label_step(LabelProblem(instances, positive, first, C, cell[1] or 0))
                for cell in cells
                if cell[0] == C
            }
            for cell, outcome in alternate(solver, first, costs, solver.solve(first, costs, None), steps):
                yield cell, self._summarise(outcome, instances, positive, divisor)

    def _divisor(self, instances: Instances, C: float) -> float:
        """Frames s times as long act as a cost s² times as high, beside a bias that moves s² times as slowly.

        A length that comes from an offset or from some columns only does not count: dividing would drown the rest.
        """
        if self._gram or C * instances.squared_norms.mean(dtype=float) <= _HARDEST:
            return 1.0
        square = instances.least_squared_length()
        if C * square <= _HARDEST or square < 4:
            return 1.0
        return float((square * min(1, C / _HARD)) ** 0.5)

    def _solver(self, instances: Instances, used: np.ndarray) -> Solver[Any]:
        options = () if self.tolerance is None else (self.tolerance,)
        if self._gram:
            return KernelSolver(self._gram.matrix, members_of(self.instances.starts, used), *options)
        if self.engine == "fast":
            return LinearSolver(instances, *options)
        from vidence.learn.linear.liblinear import LiblinearSolver

        return LiblinearSolver(instances, *options)

    def _check_cells(self, cells: Sequence[Cell]) -> None:
        problems = []
        for C, Cp in cells:
            if not (isinstance(C, Real) and 0 < C < np.inf):
                problems.append(f"C must be a positive, finite number, not {C!r}")
            if not self.method.has_Cp:
                if Cp is not None:
                    problems.append(f"{self.name} has no Cp, but {Cp!r} was given")
            elif not (isinstance(Cp, Real) and Cp >= 0):
                problems.append(f"Cp must be a number from 0 to inf, not {Cp!r}")
        if problems:
            raise InputError(dict.fromkeys(problems))

    def _summarise(self, outcome: Outcome[Any], instances: Instances, positive: np.ndarray, divisor: float) -> Fit:
        solution, labels = outcome.solution, outcome.labels
        if isinstance(solution, KernelSolution):
            support = np.flatnonzero(solution.whole.coefficients)
            coef, intercept = solution.whole.coefficients[support], solution.whole.intercept
        else:
            support, coef, intercept = None, solution.coef / divisor, solution.intercept
        return Fit(
            coef=coef,
            intercept=intercept,
            objectives=outcome.objectives,
            collapsed=not has_both_classes(labels),
            one_sided=not solution.scores.min() <= 0 < solution.scores.max(),
            positive_share=float(self.method.positive_shares(instances, labels)[positive].mean()),
            converged=solution.converged,
            support=support,
            divisor=divisor,
        )
