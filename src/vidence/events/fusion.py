"""Two ways to use several features.

Late fusion adds the video scores s_f of detectors that were trained apart:

    s = Σ_f v_f s_f / σ_f,   v = argmin_{v ≥ 0} mean (Σ_f v_f z_f − z_y)² + RIDGE |v|²,   scaled to Σ v_f = 1

where σ_f is the deviation of the out-of-fold scores, z_f these scores standardised, and z_y the standardised labels.

The joint model gives the instances that F features see at one time a single hidden label, and scores them together:
f = Σ_f w_f·x_f / √F + b. That is any of the linear methods on the joined vector, whose length √F keeps near 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidence.learn.bags import Bags, index_type, members_of, starts_of
from vidence.learn.scorer import Scorer

RIDGE = 0.5  # against variances of 1: with few positives, it keeps similar detectors' weights similar
_FRAMES_AT_ONCE = 1024


def fusion_weights(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """v_f / σ_f, from out-of-fold scores, videos x features. If no feature helps, all count alike."""
    from scipy.optimize import nnls

    spreads = np.where(np.ptp(scores, axis=0) > 0, scores.std(axis=0), 1)
    count = scores.shape[1]
    design = np.vstack([(scores - scores.mean(axis=0)) / spreads, (RIDGE * len(scores)) ** 0.5 * np.eye(count)])
    shares, _ = nnls(design, np.append(positive - positive.mean(), np.zeros(count)))
    return np.asarray((shares / shares.sum() if shares.any() else 1 / count) / spreads)


def fuse_out_of_fold(scores: np.ndarray, positive: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each fold's fused scores, with weights from the other folds, so that their AP is not flattered by the fit."""
    fused = np.zeros(len(scores))
    for fold in np.unique(folds):
        inside = folds == fold
        fused[inside] = (scores[inside] * fusion_weights(scores[~inside], positive[~inside])).sum(axis=1)
    return fused


def join_features(features: Sequence[Bags], frames: Sequence[np.ndarray], bag_starts: np.ndarray) -> Bags:
    """Joined frame n holds frame `frames[f][n]` of each feature f. It is sparse if any feature is."""
    offsets = starts_of([bags.dimensions for bags in features])
    lengths = np.column_stack([np.diff(bags.row_starts)[taken] for bags, taken in zip(features, frames, strict=True)])
    starts, count = starts_of(lengths.ravel()), len(features)
    values, indices = np.empty(starts[-1], np.float32), None
    if any(bags.indices is not None for bags in features):
        indices = np.empty(starts[-1], index_type(offsets[-1]))
    for first in range(0, len(lengths), _FRAMES_AT_ONCE):
        some = np.arange(first, min(first + _FRAMES_AT_ONCE, len(lengths)))
        own_starts = starts[first * count : (some[-1] + 1) * count + 1]
        for number, (bags, taken) in enumerate(zip(features, frames, strict=True)):
            source = members_of(bags.row_starts, taken[some])
            target = members_of(own_starts, (some - first) * count + number)
            values[target] = bags.values[source] * count**-0.5
            if indices is not None:
                columns = (
                    (source - bags.row_starts[0]) % bags.dimensions if bags.indices is None else bags.indices[source]
                )
                indices[target] = offsets[number] + columns.astype(np.int64)
    return Bags(values, indices, starts[::count].copy(), bag_starts, int(offsets[-1]))


def split_scorer(scorer: Scorer, dimensions: Sequence[int]) -> list[Scorer]:
    """A scorer per feature, whose scores add up to those that a linear `scorer` gives the joined frames."""
    if len(dimensions) == 1:
        return [scorer]
    coefs = np.split(scorer.coef * len(dimensions) ** -0.5, np.cumsum(dimensions)[:-1])
    return [replace(scorer, coef=coef, intercept=0.0 if n else scorer.intercept) for n, coef in enumerate(coefs)]
