"""Which shots train a concept, and the fold that holds each shot out. Both depend on that concept's labels alone."""

import numpy as np

from vidence.errors import InputError


def shot_order(shots: int, seed: int) -> np.ndarray:
    """The one random order in which all concepts take their negatives."""
    return np.random.default_rng(seed).permutation(shots)


def negatives_wanted(positives: int, negatives: int, share: float) -> int:
    """Columbia374's three cases: a share of the negatives, but at least as many as the positives, if there are."""
    return min(negatives, max(round(share * negatives), positives))


def sample_shots(labels: np.ndarray, share: float) -> np.ndarray:
    """All positives and the first negatives. With the shots in one random order, the concepts' samples overlap."""
    taken = labels > 0
    negatives = np.flatnonzero(labels < 0)
    taken[negatives[: negatives_wanted(int(taken.sum()), len(negatives), share)]] = True
    return np.flatnonzero(taken)


def number_groups(groups: np.ndarray) -> np.ndarray:
    """Number the groups in order of first appearance, so that their names do not matter."""
    try:
        _, first, numbers = np.unique(groups, return_index=True, return_inverse=True)
    except TypeError as error:
        raise InputError("groups: give every shot a group, all names or all numbers") from error
    return np.argsort(np.argsort(first))[numbers]


def assign_folds(labels: np.ndarray, groups: np.ndarray, folds: int) -> np.ndarray:
    """A fold for every shot. Groups stay whole; the positives are spread evenly, and then the negatives."""
    positives = np.bincount(groups, labels > 0).astype(np.int64)
    negatives = np.bincount(groups, labels < 0).astype(np.int64)
    held_positives, held_negatives = [0] * folds, [0] * folds
    fold_of_group = np.empty(len(positives), np.int64)
    order = np.lexsort((-negatives, -positives))
    # Single shots need no balancing, and there may be a great many: they are dealt out in turn.
    single = (positives + negatives)[order] <= 1
    for group in order[~single]:
        loads = zip(held_positives if positives[group] else [0] * folds, held_negatives, range(folds), strict=True)
        fold_of_group[group] = fold = min(loads)[2]
        held_positives[fold] += positives[group]
        held_negatives[fold] += negatives[group]
    fold_of_group[order[single]] = np.resize(np.lexsort((held_negatives, held_positives)), single.sum())
    return fold_of_group[groups]
