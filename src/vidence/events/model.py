"""The stored event model: a detector per event, with the features that they were trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from vidence.errors import InputError
from vidence.events.detector import EventDetector
from vidence.events.intervals import Interval, find_intervals
from vidence.events.joint import nearest_frames
from vidence.events.tracks import Track, Tracker
from vidence.features.feature import Feature
from vidence.learn.scorer import Scorer
from vidence.storage import archive_header, load_archive, save_archive

KIND, VERSION = "event model", 2
_READABLE_VERSIONS = (1, VERSION)  # in version 1, no scorer is `pooled`


@dataclass(frozen=True)
class Detection:
    """One event in one video."""

    event: str
    score: float
    probability: float
    decision: bool
    intervals: list[Interval]
    """Where it most likely happens, best first. There is one even where the decision is no."""


@dataclass(frozen=True)
class EventModel:
    features: Mapping[str, Feature]
    detectors: Sequence[EventDetector]

    def of_events(self, events: Sequence[str]) -> "EventModel":
        """Some of the detectors, with the features that they read."""
        detectors = [detector for detector in self.detectors if detector.choice.event in events]
        used = sorted({part.feature for detector in detectors for part in detector.parts})
        return EventModel({name: self.features[name] for name in used}, detectors)

    @cached_property
    def _scorers(self) -> dict[str, list[Scorer]]:
        parts = [part for detector in self.detectors for part in detector.parts]
        return {name: [part.scorer for part in parts if part.feature == name] for name in self.features}

    def tracker(self, name: str) -> Tracker:
        """For one video, on the feature `name`."""
        return Tracker(self.features[name], self._scorers[name])

    def conclude(self, tracks: Mapping[str, Track]) -> list[Detection]:
        """A video's detections, for the events whose features are all among `tracks`."""
        columns, detections = {name: count() for name in tracks}, []
        for detector in self.detectors:
            sources = [(tracks[p.feature], next(columns[p.feature])) for p in detector.parts if p.feature in tracks]
            if len(sources) < len(detector.parts):
                continue
            choice, (*_, times, duration) = detector.choice, sources[0][0]
            aligned = [track.scores[nearest_frames(track.times, times), column] for track, column in sources]
            histograms = [track.histogram_scores[:, column] for track, column in sources]
            frames, pooled = detector.combine(aligned, np.array([0, len(times)]), histograms)
            score = float(pooled[0])
            probability, decision = float(choice.calibration.probability(score)), score > choice.calibration.threshold
            intervals = find_intervals(frames, times, duration, choice.levels)
            detections.append(Detection(choice.event, score, probability, decision, intervals))
        return detections

    def save(self, path: str | Path) -> None:
        stored = [detector.stored(f"detectors/{n}/") for n, detector in enumerate(self.detectors)]
        metadata = {
            "features": {name: feature.description() for name, feature in self.features.items()},
            "detectors": [description for description, _ in stored],
        }
        arrays = {name: array for _, named in stored for name, array in named.items()}
        for name, feature in self.features.items():
            arrays |= feature.named_arrays(f"features/{name}/")
        save_archive(path, KIND, VERSION, metadata, arrays)

    @classmethod
    def load(cls, path: str | Path) -> "EventModel":
        version = archive_header(path)["version"]
        metadata, arrays = load_archive(path, KIND, version if version in _READABLE_VERSIONS else VERSION)
        try:
            features = {n: Feature.restore(d, arrays, f"features/{n}/") for n, d in metadata["features"].items()}
            detectors = [
                EventDetector.restore(d, arrays, f"detectors/{n}/") for n, d in enumerate(metadata["detectors"])
            ]
            for detector in detectors:  # compiled loops do not check their indices
                for part in detector.parts:
                    feature = features[part.feature]
                    words = len(feature.arrays.get("centres", range(feature.dimensions)))
                    if not part.scorer.dimensions == words == feature.dimensions:
                        raise ValueError(f"the detector of {detector.choice.event} does not fit its features")
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise InputError(f"{path}: damaged ({error})") from error
        return cls(features, detectors)
