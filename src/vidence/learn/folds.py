"""The folds of every cross-validation.

Groups are dealt out, largest first, each to the fold that holds least. The kinds of folds differ in the order of the
deal, which published results rest on.
"""

import heapq

import numpy as np
from numpy.typing import ArrayLike

from vidence.console import counted
from vidence.console.text import noun
from vidence.errors import VidenceError


class TooFewGroupsError(VidenceError, ValueError):
    """The positives or the negatives of an event cannot reach every fold."""


def video_folds(groups: ArrayLike, positive: ArrayLike, folds: int, seed: int) -> np.ndarray:
    """A fold for each video, such that every fold has positives and negatives, and about equally many.

    The order of the videos does not matter. Raises TooFewGroupsError where no such folds exist.
    """
    group_of = np.unique(np.asarray(groups), return_inverse=True)[1]
    positives, negatives = _counts(np.where(np.asarray(positive) > 0, 1, -1), group_of)
    for kind, counts in (("positive", positives), ("negative", negatives)):
        if (filled := int(np.count_nonzero(counts))) < folds:
            raise TooFewGroupsError(
                f"{counted(counts.sum(), f'{kind} training video')} in {counted(filled, 'group')} "
                f"{noun(counts.sum(), 'is', 'are')} too few for {folds} folds"
            )
    draws, fold_of = np.random.default_rng(seed).permutation(len(positives)), np.full(len(positives), -1)
    # Mixed groups go first: they reach different folds, and the pure ones then fill what is still empty.
    mixed = (positives > 0) & (negatives > 0)
    for dealt, counts in ((mixed, positives), (negatives == 0, positives), (positives == 0, negatives)):
        order = np.lexsort((draws, -counts))
        _deal(order[dealt[order]], counts, fold_of, folds)
    return fold_of[group_of]


def shot_folds(labels: np.ndarray, groups: np.ndarray, folds: int) -> np.ndarray:
    """A fold for every shot. Numbered groups stay whole; the positives are spread evenly, and then the negatives."""
    positives, negatives = _counts(labels, groups)
    order, fold_of = np.lexsort((-negatives, -positives)), np.full(len(positives), -1)
    sizes = positives * (len(labels) + 1) + negatives  # the negatives only break ties
    single = (positives + negatives)[order] <= 1
    _deal(order[~single & (positives[order] > 0)], sizes, fold_of, folds)
    _deal(order[~single & (positives[order] == 0)], negatives, fold_of, folds)
    # Single shots need no balancing, and there may be a great many: they are dealt out in turn.
    fold_of[order[single]] = np.resize(np.argsort(_loads(sizes, fold_of, folds), kind="stable"), single.sum())
    return fold_of[groups]


def dealt_folds(
    items: np.ndarray, strata: np.ndarray, folds: int, random: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test items of each fold. Items have no groups, and are dealt in turn by their strata."""
    fold_of = np.lexsort((random.random(len(items)), strata)).argsort() % folds
    return [(items[fold_of != fold], items[fold_of == fold]) for fold in range(folds)]


def scikit_learn_folds(labels: np.ndarray, folds: int) -> list[np.ndarray]:
    """The items that each fold holds out, as the estimators' users would draw them."""
    from sklearn.model_selection import StratifiedKFold

    return [held_out for _, held_out in StratifiedKFold(folds, shuffle=True, random_state=0).split(labels, labels)]


def _counts(labels: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's positives and negatives."""
    return np.bincount(groups, labels > 0).astype(np.int64), np.bincount(groups, labels < 0).astype(np.int64)


def _loads(sizes: np.ndarray, fold_of: np.ndarray, folds: int) -> list[int]:
    return [int(sizes[fold_of == fold].sum()) for fold in range(folds)]


def _deal(groups: np.ndarray, sizes: np.ndarray, fold_of: np.ndarray, folds: int) -> None:
    """Fill in `fold_of` for these groups, in their order. Those that have a fold already count towards its load."""
    heap = sorted(zip(_loads(sizes, fold_of, folds), range(folds), strict=True))
    for group, size in zip(groups.tolist(), sizes[groups].tolist(), strict=True):
        load, fold = heap[0]
        fold_of[group] = fold
        heapq.heapreplace(heap, (load + size, fold))
