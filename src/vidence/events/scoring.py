"""Score the test videos with detectors that have seen training videos only."""

from collections.abc import Iterable

import numpy as np

from vidence.events.aligned_packs import AlignedPacks
from vidence.events.detector import EventDetector
from vidence.events.labels import JudgedVideos
from vidence.events.localisation import measure_localisation
from vidence.events.refit import EventDetectors
from vidence.events.scores import DetectorScores, FeatureScores
from vidence.learn.bags import members_of, starts_of
from vidence.learn.scorer import score_frames, score_pooled

SHOWN_METHOD = "multi_psvm"


def score_test_videos(
    features: str, packs: AlignedPacks, events: Iterable[EventDetectors], test: JudgedVideos
) -> FeatureScores:
    which = np.array([n for n, video in enumerate(packs.videos) if video in test.labels], np.int64)
    videos, starts = [packs.videos[n] for n in which], starts_of(np.diff(packs.bag_starts)[which])
    times, durations = packs.times[members_of(packs.bag_starts, which)], packs.durations[which]
    result = FeatureScores(features, videos, durations, starts, times, [], {}, {})
    spans = {video: (slice(starts[n], starts[n + 1]), durations[n]) for n, video in enumerate(videos)}
    for event in events:
        result.candidates[event.event], result.skipped[event.event] = event.candidates, event.skipped
        detectors = [refitted.detector for refitted in event.detectors.values()]
        intervals = test.intervals_of(event.event)
        shown = max((d.choice for d in detectors), key=lambda c: (c.method == SHOWN_METHOD, c.merit), default=None)
        for refitted, (frames, pooled) in zip(event.detectors.values(), _score(detectors, packs, which), strict=True):
            choice, localisation = refitted.detector.choice, None
            if any(intervals.values()):
                timelines = {video: (frames[span], times[span], end) for video, (span, end) in spans.items()}
                localisation = measure_localisation(timelines, intervals, choice.levels)
            kept = frames.astype(np.float32) if choice is shown else None
            result.detectors.append(DetectorScores(choice, refitted.recipes, pooled, kept, localisation))
    return result


def _score(
    detectors: list[EventDetector], packs: AlignedPacks, which: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each detector's frame and video scores."""
    if not len(which) or not detectors:
        return [(np.zeros(0), np.zeros(0))] * len(detectors)
    wanted, columns, histograms = members_of(packs.bag_starts, which), {}, {}
    for name, pack, positions, frames in zip(packs.names, packs.members, packs.positions, packs.frames, strict=True):
        scorers = [part.scorer for detector in detectors for part in detector.parts if part.feature == name]
        aligned = np.searchsorted(members_of(pack.bag_starts, positions[which]), frames[wanted])
        columns[name] = iter(score_frames(scorers, pack.bags, positions[which])[aligned].T.copy())
        histograms[name] = iter(score_pooled(scorers, pack.bags, positions[which]).T)
    starts = starts_of(np.diff(packs.bag_starts)[which])
    return [
        detector.combine(
            [next(columns[part.feature]) for part in detector.parts],
            starts,
            [next(histograms[part.feature]) for part in detector.parts],
        )
        for detector in detectors
    ]
