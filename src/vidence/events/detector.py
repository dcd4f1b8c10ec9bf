"""One event's detector: a frame scorer for each feature that it reads, and how their scores become one.

The frame score is the sum of the parts' scores. The video's score pools that sum, except in late fusion, where each
part has a pooling of its own and the pooled scores are summed. For a part that was trained on pooled histograms,
the score of the video's own takes the place of its frames' mean score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from vidence.events.choice import PER_PART, Choice
from vidence.learn.mil.pooling import pool
from vidence.learn.scorer import Scorer


@dataclass(frozen=True)
class Part:
    feature: str
    scorer: Scorer
    pooling: str | None = None
    """In late fusion."""


@dataclass(frozen=True)
class EventDetector:
    choice: Choice
    parts: Sequence[Part]

    def combine(
        self, scores: Sequence[np.ndarray], starts: np.ndarray, histograms: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The frames' and the videos' scores, from each part's scores of the same frames and of pooled histograms."""
        frames, k, common = sum(scores[1:], scores[0]), self.choice.k, self.choice.pooling
        poolings = [str(part.pooling) if common == PER_PART else common for part in self.parts]
        whole = [part.scorer.pooled and way == "mean" for part, way in zip(self.parts, poolings, strict=True)]
        if common != PER_PART and not any(whole):
            return frames, pool(frames, starts, common, k)
        pooled = [histograms[n] if whole[n] else pool(scores[n], starts, way, k) for n, way in enumerate(poolings)]
        return frames, sum(pooled[1:], pooled[0])

    def stored(self, prefix: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        parts = []
        arrays: dict[str, np.ndarray] = {}
        for number, part in enumerate(self.parts):
            description, named = part.scorer.stored(f"{prefix}{number}/")
            parts.append({"feature": part.feature, "pooling": part.pooling, "scorer": description})
            arrays |= named
        return {"choice": asdict(self.choice), "parts": parts}, arrays

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        parts = [
            Part(part["feature"], Scorer.restore(part["scorer"], arrays, f"{prefix}{number}/"), part["pooling"])
            for number, part in enumerate(description["parts"])
        ]
        if not parts:
            raise ValueError("a detector reads no feature")
        return cls(Choice.restore(description["choice"]), parts)
