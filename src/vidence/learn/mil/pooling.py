"""Frame scores of linear models, and the video scores made from them.

Every granularity covers each frame once and an instance weighs its frames, so the paper's weighted mean of instance
scores is the plain mean of the frame scores.
"""

from numbers import Integral

import numpy as np

from vidence.console import counted
from vidence.errors import InputError
from vidence.learn.bags import Bags, members_of
from vidence.learn.linear.rows import frame_runs, products

POOLINGS = ("mean", "top_k", "max")
"""From all frames to one. Of poolings that cross-validate alike, the earlier is chosen."""


def frame_scores(bags: Bags, coefs: np.ndarray, intercepts: np.ndarray, which: np.ndarray | None = None) -> np.ndarray:
    """(frames x models) scores for the bags that `which` indexes. No score depends on the other models or bags."""
    coefs = np.asarray(coefs, np.float64)
    if coefs.ndim != 2 or coefs.shape[1] != bags.dimensions:
        raise InputError(
            f"the frames have {counted(bags.dimensions, 'dimension')}, but the model has {coefs.shape[-1]}"
        )
    frames = members_of(bags.bag_starts, np.arange(len(bags))[slice(None) if which is None else which])
    return products(frame_runs(bags, frames, 1), coefs) + intercepts


def pool(scores: np.ndarray, bag_starts: np.ndarray, pooling: str, k: int = 3) -> np.ndarray:
    """(bags x models) from (frames x models). `top_k` is the mean of a bag's k highest scores, or of all if fewer."""
    check_pooling(pooling, k)
    lengths = np.diff(bag_starts)
    pooled = np.empty((len(lengths), *scores.shape[1:]))
    for length in np.unique(lengths):
        which = np.flatnonzero(lengths == length)
        stacked = scores[bag_starts[which] + np.arange(length)[:, None]]
        if pooling == "max":
            pooled[which] = stacked.max(axis=0)
        else:
            kept = np.sort(stacked, axis=0)[-k:] if pooling == "top_k" else stacked
            pooled[which] = kept.cumsum(axis=0)[-1] / len(kept)  # the order of `sum` would follow the array's shape
    return pooled


def best_threshold(positive: np.ndarray, scores: np.ndarray) -> float:
    """The cut between two scores that makes the fewest errors. Of equals, the one in the widest gap."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return 0.0
    errors = np.cumsum(np.bincount(level_of, np.where(positive, 1, -1)))[:-1]  # less the number of negatives
    best = np.lexsort((-np.diff(levels), errors))[0]
    return float(levels[best : best + 2].mean())


def check_pooling(pooling: str, k: int, choices: tuple[str, ...] = POOLINGS) -> None:
    if pooling not in choices:
        raise InputError(f"pooling must be one of {', '.join(choices)}, not {pooling!r}")
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number of frames, at least 1, not {k!r}")
