"""The subshots of many videos as columns, and the shots that they form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Subshots:
    """A video's subshots are neighbours, in order of time. Names are unique within a video only."""

    name: np.ndarray
    shot: np.ndarray
    video: np.ndarray
    split: np.ndarray
    group: np.ndarray
    start: np.ndarray
    end: np.ndarray
    keyframe_time: np.ndarray
    """In seconds, like `start` and `end`. NaN where a distribution gives no times."""

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, rows: np.ndarray | slice) -> "Subshots":
        return Subshots(**{name: column[rows] for name, column in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> "Subshots":
        return cls(**{column.name: arrays[column.name] for column in fields(cls)})

    @classmethod
    def join(cls, parts: Sequence["Subshots"]) -> "Subshots":
        nothing = cls(*[np.empty(0, str)] * 5, *[np.empty(0)] * 3)
        return cls(**{c.name: np.concatenate([getattr(p, c.name) for p in (nothing, *parts)]) for c in fields(cls)})

    @cached_property
    def firsts(self) -> np.ndarray:
        """The row at which each shot starts."""
        differs = (self.shot[1:] != self.shot[:-1]) | (self.video[1:] != self.video[:-1])
        return np.flatnonzero(np.append(True, differs)[: len(self)])

    def shot_maxima(self, values: np.ndarray) -> np.ndarray:
        """Columbia374's max fusion: from a row per subshot to a row per shot."""
        return np.maximum.reduceat(values, self.firsts)

    def by_video(self) -> dict[str, slice]:
        videos, firsts, counts = (part.tolist() for part in np.unique(self.video, True, False, True))
        return {video: slice(first, first + count) for video, first, count in zip(videos, firsts, counts, strict=True)}


@dataclass(frozen=True)
class LabelledSubshots:
    """Those of the videos of one role: training, held out, test or unlabelled."""

    role: str
    subshots: Subshots
    features: dict[str, np.ndarray]
    concepts: list[str]
    labels: np.ndarray
    unscored: dict[str, int]
    """By concept, the positive shots of videos that could not be read."""
    cuts: dict[str, float] | None
    """How shots were found. None for released features."""

    def labels_of(self, concepts: Sequence[str]) -> np.ndarray:
        return self.labels[:, [self.concepts.index(concept) for concept in concepts]]
