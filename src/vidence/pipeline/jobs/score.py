"""Score the test videos with the detectors of one feature or fusion, which have seen training videos only."""

from collections import defaultdict

import numpy as np

from vidence.events.detector import Detector
from vidence.events.localisation import measure_localisation
from vidence.learn.bags import members_of, starts_of
from vidence.learn.scorer import score_frames, score_pooled
from vidence.pipeline.aligned_packs import AlignedPacks
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_given, read_output

SHOWN_METHOD = "multi_psvm"


def run(packs: list[str], refits: list[str], test: str) -> Record:
    """`scores` is videos x detectors. `frames/<n>` has the frame scores of detector n, for one method per event."""
    labelled, truth = AlignedPacks(packs), read_given(test)
    which = np.array([n for n, video in enumerate(labelled.videos) if video in truth["videos"]], np.int64)
    videos = [labelled.videos[n] for n in which]
    times = [labelled.times[labelled.bag_starts[n] : labelled.bag_starts[n + 1]] for n in which]
    starts, durations = np.cumsum([0, *map(len, times)]), labelled.durations[which]
    segments: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for video, label, start, end in truth["segments"]:
        segments[label][video].append((start, end))

    described: list[dict] = []
    columns, shown = [], {}
    for refit, arrays in map(read_output, refits):
        detectors = [Detector.restore(stored, arrays, f"{method}/") for method, stored in refit["detectors"].items()]
        if not detectors:
            continue
        event = refit["event"]
        scores = _score(detectors, labelled, which)
        best = max((d.choice for d in detectors), key=lambda choice: (choice.method == SHOWN_METHOD, choice.merit))
        # A positive video without a segment says nothing about time, and must not count as free of the event.
        judged = {
            video
            for video, about in truth["videos"].items()
            if event not in about["ignored_for"] and (event not in about["labels"] or video in segments[event])
        }
        true_intervals = {video: segments[event].get(video, []) for video in judged}
        for detector, (frames, pooled) in zip(detectors, scores, strict=True):
            choice, localisation = detector.choice, None
            columns.append(pooled)
            if any(true_intervals.values()):
                timelines = {
                    v: (frames[starts[n] : starts[n + 1]], times[n], durations[n]) for n, v in enumerate(videos)
                }
                localisation = measure_localisation(timelines, true_intervals, choice.levels)
            if choice is best:
                shown[f"frames/{len(described)}"] = frames.astype(np.float32)
            described.append(refit["detectors"][choice.method] | {"localisation": localisation})
    arrays = {"scores": np.array(columns).T, "starts": starts, "times": np.concatenate([[], *times])}
    return output(arrays | shown | {"durations": durations}, videos=videos, detectors=described)


def _score(detectors: list[Detector], packs: AlignedPacks, which: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each detector's frame and video scores."""
    if not len(which):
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
