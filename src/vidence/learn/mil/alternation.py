"""The loop that all event learners share (Lai et al. 2014, Algorithm 1).

It lowers  R(model) + C Σ t_i hinge(y_i f_i) + penalty(y)  by turns: a solver finds the model for fixed labels y, and a
label step finds the labels for fixed scores f. A label of 0 takes an instance out of the sum.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

LEAST_GAIN = 0.01
MAX_ITERATIONS = 100


class Solution(Protocol):
    @property
    def scores(self) -> np.ndarray: ...

    @property
    def regulariser(self) -> float: ...


S = TypeVar("S", bound=Solution)
Key = TypeVar("Key", bound=Hashable)


class Solver(Protocol[S]):
    def solve(self, labels: np.ndarray, costs: np.ndarray, start: S | None) -> S:
        """Minimise R + Σ costs_i hinge(labels_i f_i). The result depends on the arguments alone."""


class LabelStep(Protocol):
    def relabel(self, scores: np.ndarray) -> np.ndarray:
        """The labels, as int8, that give the lowest objective with these scores."""

    def penalty(self, labels: np.ndarray) -> float: ...


@dataclass(frozen=True)
class Outcome(Generic[S]):
    solution: S
    labels: np.ndarray
    objectives: tuple[float, ...]
    """The objective after each label step."""


def hinge_loss(labels: np.ndarray, scores: np.ndarray, costs: np.ndarray) -> float:
    return float((costs * np.maximum(np.abs(labels) - labels * scores, 0)).sum())


def alternate(
    solver: Solver[S], labels: np.ndarray, costs: np.ndarray, solution: S, steps: Mapping[Key, LabelStep]
) -> Iterator[tuple[Key, Outcome[S]]]:
    """Go on from the `solution` for the first `labels`, once with each of the label steps.

    Steps share their solves for as long as they choose the same labels, which changes no result.
    """
    histories: dict[Key, list[float]] = {key: [] for key in steps}
    pending = [(labels, solution, list(steps), True)]
    while pending:
        labels, solution, keys, solved = pending.pop()
        if not solved:
            solution = solver.solve(labels, costs, solution)
        loss = hinge_loss(labels, solution.scores, costs)
        branches: dict[bytes, list[Key]] = {}
        for key in keys:
            step, history = steps[key], histories[key]
            chosen = step.relabel(solution.scores)
            before = solution.regulariser + loss + step.penalty(labels)
            after = solution.regulariser + hinge_loss(chosen, solution.scores, costs) + step.penalty(chosen)
            stalled = bool(history) and max(before, history[-1]) - after < LEAST_GAIN
            history.append(after)
            if stalled or len(history) == MAX_ITERATIONS or np.array_equal(chosen, labels):
                yield key, Outcome(solution, chosen, tuple(history))
            else:
                branches.setdefault(chosen.tobytes(), []).append(key)
        pending += [(np.frombuffer(chosen, np.int8).copy(), solution, keys, False) for chosen, keys in branches.items()]
