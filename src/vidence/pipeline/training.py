"""What the jobs that train event detectors share: a trainer on packs, and the keys of its finished work."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vidence.events.detector import Part
from vidence.events.fusion import split_scorer
from vidence.events.validation import Cell
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.instances import SHOT
from vidence.learn.scorer import Scorer
from vidence.learn.trainer import Trainer
from vidence.pipeline.aligned_packs import AlignedPacks
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Journal
from vidence.pipeline.per_video import read_records
from vidence.pipeline.progress import say

_ROUNDING = 1e-6


class Trained(NamedTuple):
    parts: list[Part]
    collapsed: bool
    positive_share: float
    converged: bool


class Learner:
    def __init__(self, packs: AlignedPacks, settings: Mapping[str, Any], cuts: Sequence[str]) -> None:
        """`settings` are the arguments of `Trainer`, and `cuts` the outputs of the jobs that found the shots."""
        self.packs, self.settings = packs, settings
        self._cuts = _first_frames_of_shots(packs, cuts) if SHOT in settings.get("granularities", ()) else None
        self._pooled = [rooted and settings["method"] == "video_bow" for rooted in packs.rooted]

    @cached_property
    def trainer(self) -> Trainer:
        videos = self.packs.video_vectors() if any(self._pooled) else None
        return Trainer(self.packs.bags, **self.settings, cuts=self._cuts, videos=videos)

    def journal(self, kind: str, labels: np.ndarray, code: str) -> Journal:
        settings = {key: value for key, value in self.settings.items() if key != "memory_mb"}  # it changes no result
        arrays = (labels,) if self._cuts is None else (labels, self._cuts)
        return Journal(f"{CACHE}/{kind}/{digest(self.packs.key, settings, array_digest(*arrays), code_digest(code))}")

    def fit(self, what: str, labels: np.ndarray, cell: Cell) -> Trained:
        journal = self.journal("fits", labels, "vidence.learn.trainer")
        record = journal.get(digest(cell))
        say(f"{what}: {'reused' if record else 'training'}")
        if record is None:
            ((_, fit),) = self.trainer.fit_cells(labels, [cell])
            description, arrays = self.trainer.scorer(fit).stored("")
            facts = {"collapsed": bool(fit.collapsed), "positive_share": float(fit.positive_share)}
            record = journal.put(
                digest(cell), facts | {"converged": bool(fit.converged), "scorer": description}, arrays
            )
        features = [pack.feature for pack in self.packs.members]
        whole = Scorer.restore(record.metadata["scorer"], record.arrays, "")
        scorers = split_scorer(whole, [feature.dimensions for feature in features])
        parts = [
            Part(name, replace(scorer, pooled=pooled))
            for name, scorer, pooled in zip(self.packs.names, scorers, self._pooled, strict=True)
        ]
        if not record.metadata["converged"]:
            say(f"{what}: the solver reached its work limit before its tolerance. A smaller C converges sooner.")
        return Trained(parts, *(record.metadata[fact] for fact in Trained._fields[1:]))


def _first_frames_of_shots(packs: AlignedPacks, cuts: Sequence[str]) -> np.ndarray:
    """A video whose cuts could not be found counts as one shot."""
    cut_times = {video: record.arrays["times"] for video, record in read_records(cuts)}
    firsts = []
    for video, start, end in zip(packs.videos, packs.bag_starts, packs.bag_starts[1:], strict=False):
        own = start + np.searchsorted(packs.times[start:end] + _ROUNDING, cut_times.get(video, []))
        firsts.append(own[own < end])
    return np.unique(np.concatenate(firsts))
