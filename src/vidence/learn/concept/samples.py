"""Which shots train a concept. That depends on its own labels alone."""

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
