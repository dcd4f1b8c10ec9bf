"""One method on the packs of one or more features, for any event."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vidence.events.aligned_packs import AlignedPacks
from vidence.learn.methods.registry import method_named
from vidence.learn.mil.instances import SHOT
from vidence.learn.scorer import Scorer
from vidence.learn.trainer import Cell, Trainer

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Trained:
    scorer: Scorer
    """Of the features' joined frames."""
    collapsed: bool
    positive_share: float
    converged: bool


class Learner:
    def __init__(
        self, packs: AlignedPacks, settings: Mapping[str, Any], cuts: Iterable[tuple[str, np.ndarray]]
    ) -> None:
        """`settings` are the arguments of `Trainer`. `cuts` are each video's, in seconds; one without is one shot."""
        self.packs, self.settings = packs, settings
        uses_shots = SHOT in settings.get("granularities", ())
        self.shot_starts = _first_frames_of_shots(packs, dict(cuts)) if uses_shots else None
        self.pooled = [rooted and not method_named(settings["method"]).sees_frames for rooted in packs.rooted]
        """For each pack, whether the method trains on its videos' pooled histograms."""

    @cached_property
    def trainer(self) -> Trainer:
        videos = self.packs.video_vectors() if any(self.pooled) else None
        return Trainer(self.packs.bags, **self.settings, cuts=self.shot_starts, videos=videos)

    def fit(self, labels: np.ndarray, cell: Cell) -> Trained:
        ((_, fit),) = self.trainer.fit_cells(labels, [cell])
        return Trained(self.trainer.scorer(fit), bool(fit.collapsed), float(fit.positive_share), bool(fit.converged))


def _first_frames_of_shots(packs: AlignedPacks, cuts: Mapping[str, np.ndarray]) -> np.ndarray:
    firsts = []
    for video, start, end in zip(packs.videos, packs.bag_starts, packs.bag_starts[1:], strict=False):
        frames = start + np.searchsorted(packs.times[start:end] + _ROUNDING, cuts.get(video, []))
        firsts.append(frames[frames < end])
    return np.unique(np.concatenate(firsts))
