"""What the detectors of one feature or fusion make of the test videos."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vidence.events.choice import Candidate, Choice, Recipe


@dataclass(frozen=True)
class DetectorScores:
    choice: Choice
    recipes: list[Recipe]
    videos: np.ndarray
    frames: np.ndarray | None
    """Kept for one detector of each event, whose evidence is shown."""
    localisation: dict[str, float] | None


@dataclass(frozen=True)
class FeatureScores:
    """Video n has the frames `starts[n]:starts[n + 1]`."""

    features: str
    videos: list[str]
    durations: np.ndarray
    starts: np.ndarray
    times: np.ndarray
    detectors: list[DetectorScores]
    candidates: dict[str, dict[str, list[Candidate]]]
    skipped: dict[str, dict[str, str]]
    """Like `candidates`, by event and method."""

    def by_video(self, detector: DetectorScores) -> dict[str, float]:
        return dict(zip(self.videos, detector.videos.tolist(), strict=True))


@dataclass(frozen=True)
class Timelines:
    """One detector's frame scores."""

    choice: Choice
    scores: np.ndarray
    of: FeatureScores

    def frames(self, n: int) -> slice:
        return slice(self.of.starts[n], self.of.starts[n + 1])

    def best_frames(self, count: int) -> list[tuple[str, float]]:
        """The video and time of the best frames, one a video, so that they are not all of one scene."""
        if not self.of.videos:
            return []
        peaks = np.maximum.reduceat(self.scores, self.of.starts[:-1])
        return [(self.of.videos[n], self.peak_time(n)) for n in np.argsort(-peaks, kind="stable")[:count]]

    def peak_time(self, n: int) -> float:
        return float(self.of.times[self.frames(n)][self.scores[self.frames(n)].argmax()])


def shown_timelines(scores: Iterable[FeatureScores]) -> dict[str, Timelines]:
    """By event, on the features that cross-validated best."""
    options = [Timelines(d.choice, d.frames, of) for of in scores for d in of.detectors if d.frames is not None]
    return {option.choice.event: option for option in sorted(options, key=lambda o: (o.choice.event, o.choice.merit))}
