"""The cross-validation of Andrews et al. (2002) and, reduced, of Yu et al. (2013).

Every parameter is chosen inside the training folds, and for the ∝SVM from bag proportions alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidence.learn.bags import Bags, starts_of
from vidence.learn.folds import dealt_folds
from vidence.learn.trainer import Fit, Trainer

_MIL_FOLDS, _MIL_INNER_FOLDS = 10, 3
_MIL_COSTS = {"linear": (0.01, 0.1, 1.0), "rbf": (1.0, 10.0, 100.0)}
_MIL_GAMMAS = (1, 2, 4)  # over the number of dimensions
_FOLDS, _INNER_FOLDS = 5, 2
_COSTS, _GAMMAS = (0.1, 1.0, 10.0), (0.01, 0.1)
_CP_PER_INSTANCE = 10.0  # Yu et al.'s code multiplies the penalty by the bag size
_STARTS, _INNER_STARTS = 10, 1


class FoldResult(NamedTuple):
    correct: int
    tested: int
    C: float
    gamma: float | None


def multiple_instance_folds(
    frames: list[np.ndarray], labels: np.ndarray, method: str, kernel: str, random: np.random.Generator
) -> Iterator[FoldResult]:
    """Bags are predicted by their best instance."""
    bags = Bags.from_list(frames)
    gammas = [factor / bags.dimensions for factor in _MIL_GAMMAS] if kernel == "rbf" else [None]
    trainers = {gamma: Trainer(bags, method, kernel=kernel, gamma=gamma) for gamma in gammas}

    def correct(C: float, gamma: float | None, train: np.ndarray, test: np.ndarray) -> int:
        known = np.zeros_like(labels)
        known[train] = labels[train]
        ((_, fit),) = trainers[gamma].fit_cells(known, [(C, None)])
        best = np.maximum.reduceat(trainers[gamma].frame_scores([fit], test)[:, 0], starts_of(bags.lengths[test])[:-1])
        return int(((best > 0) == (labels[test] > 0)).sum())

    grid = [(C, gamma) for C in _MIL_COSTS[kernel] for gamma in gammas]
    for train, test in dealt_folds(np.arange(len(labels)), labels, _MIL_FOLDS, random):
        inner = dealt_folds(train, labels[train], _MIL_INNER_FOLDS, random)
        hits = [sum(correct(*cell, *fold) for fold in inner) for cell in grid]
        cell = grid[int(np.argmax(hits))]
        yield FoldResult(correct(*cell, train, test), len(test), *cell)


def proportion_folds(
    vectors: np.ndarray, labels: np.ndarray, size: int, kernel: str, random: np.random.Generator
) -> Iterator[FoldResult]:
    """Training instances are dealt into bags of `size`, and test instances are predicted one by one."""
    for train, test in dealt_folds(np.arange(len(labels)), np.zeros(len(labels)), _FOLDS, random):
        members = np.split(random.permutation(train), range(size, len(train), size))
        proportions = np.array([np.mean(labels[bag] > 0) for bag in members])
        bags = Bags.from_list([vectors[bag] for bag in (*members, test)])
        scores, C, gamma = _score_last_bag(bags, proportions, size, kernel, random)
        yield FoldResult(int(((scores > 0) == (labels[test] > 0)).sum()), len(test), C, gamma)


def toy_result(frames: list[np.ndarray], labels: np.ndarray, random: np.random.Generator) -> FoldResult:
    """The toy set is tested on the instances of its two training bags, whose labels the learner does not see."""
    bags = Bags.from_list(frames)
    proportions = np.add.reduceat(labels > 0, bags.bag_starts[:-1], dtype=int) / bags.lengths
    trainer = Trainer(bags, "psvm")
    fit = trainer.fit_proportions(proportions, 1.0, _CP_PER_INSTANCE * bags.lengths[0], random, _STARTS, anneal=True)
    scores = trainer.frame_scores([fit], np.arange(len(bags)))[:, 0]
    return FoldResult(int(((scores > 0) == (labels > 0)).sum()), len(labels), 1.0, None)


def _score_last_bag(
    bags: Bags, proportions: np.ndarray, size: int, kernel: str, random: np.random.Generator
) -> tuple[np.ndarray, float, float | None]:
    gammas = _GAMMAS if kernel == "rbf" else (None,)
    trainers = {gamma: Trainer(bags, "psvm", kernel=kernel, gamma=gamma) for gamma in gammas}

    def fit(C: float, gamma: float | None, used: np.ndarray, starts: int) -> Fit:
        known = np.full(len(bags), np.nan)
        known[used] = proportions[used]
        return trainers[gamma].fit_proportions(known, C, _CP_PER_INSTANCE * size, random, starts, anneal=True)

    def error(C: float, gamma: float | None, train: np.ndarray, test: np.ndarray) -> float:
        positive = trainers[gamma].frame_scores([fit(C, gamma, train, _INNER_STARTS)], test)[:, 0] > 0
        counts = np.add.reduceat(positive, starts_of(bags.lengths[test])[:-1], dtype=int)
        return float(np.abs(counts - proportions[test] * bags.lengths[test]).sum())

    grid, everything = [(C, gamma) for C in _COSTS for gamma in gammas], np.arange(len(proportions))
    inner = dealt_folds(everything, proportions, _INNER_FOLDS, random)
    C, gamma = grid[int(np.argmin([sum(error(*cell, *fold) for fold in inner) for cell in grid]))]
    return trainers[gamma].frame_scores([fit(C, gamma, everything, _STARTS)], np.array([len(bags) - 1]))[:, 0], C, gamma
