"""The joint model: the instances that F features see at one time have one hidden label, and are scored together.

f = Σ_f w_f·x_f / √F + b. That is any of the linear methods on the joined vector, whose length √F keeps near 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidence.learn.bags import Bags, index_type, members_of, starts_of
from vidence.learn.scorer import Scorer

_FRAMES_AT_ONCE = 1024


def nearest_frames(times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each of the `wanted` times, the frame nearest to it. Features may have been sampled at different times."""
    if np.array_equal(times, wanted):
        return np.arange(len(times))
    return np.searchsorted((times[:-1] + times[1:]) / 2, wanted)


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
