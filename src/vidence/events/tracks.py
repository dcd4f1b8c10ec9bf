"""A video's scores on one feature, gathered as its frames arrive."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vidence.console import counted
from vidence.errors import InputError
from vidence.features.feature import Feature
from vidence.features.vectors import frame_vectors
from vidence.learn.bags import Bags, starts_of
from vidence.learn.linear.rows import frame_runs
from vidence.learn.mil.video_vectors import PooledHistogram
from vidence.learn.scorer import Scorer, score_frames


class Track(NamedTuple):
    """A whole video on one feature."""

    scores: np.ndarray
    """Frames x scorers."""
    histogram_scores: np.ndarray
    """1 x scorers, for the pooled histogram. NaN if no scorer is `pooled`."""
    times: np.ndarray
    duration: float


class Tracker:
    """Of the frames that it has seen, it keeps only their scores and their pooled histogram."""

    def __init__(self, feature: Feature, scorers: Sequence[Scorer]) -> None:
        self._feature, self._scorers = feature, scorers
        self._histogram = PooledHistogram(feature.dimensions) if any(scorer.pooled for scorer in scorers) else None
        self._scores: list[np.ndarray] = []
        self._times: list[np.ndarray] = []

    def add(self, rows: Mapping[str, np.ndarray], dimensions: int) -> None:
        """The next stretch of the video's stacked rows."""
        feature, count = self._feature, len(rows["lengths"])
        if dimensions != feature.dimensions:
            raise InputError(
                f"its frames have {counted(dimensions, 'dimension')}, but the model's have {feature.dimensions}"
            )
        values = frame_vectors(rows, feature.normalise, feature.arrays)
        bags = Bags(values, rows.get("indices"), starts_of(rows["lengths"]), np.array([0, count]), dimensions)
        self._scores.append(score_frames(self._scorers, bags))
        self._times.append(rows["times"])
        if self._histogram:
            self._histogram.add(frame_runs(bags, np.arange(count), 1))

    def finish(self, duration: float) -> Track:
        whole = np.full((1, len(self._scorers)), np.nan)
        if self._histogram:
            whole = score_frames(self._scorers, Bags.from_list([self._histogram.root()[None]]))
        return Track(np.concatenate(self._scores), whole, np.concatenate(self._times), duration)
