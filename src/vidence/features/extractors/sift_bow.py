"""Counts of dense SIFT words per frame."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vidence.features.rows import FrameRow
from vidence.features.sift import dense_sift
from vidence.features.words.codebook import Codebook
from vidence.video.frames import FRAME_SIZE, sample_frames
from vidence.video.source import Coverage

SAMPLE_INTERVAL = 2.0  # the codebook's own, so that it outlives a change of `events.interval`
SAMPLE_FRAMES = 8


def _describe(image: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
    return dense_sift(
        image, settings["step"], settings["bin_size"], window=settings["window"], engine=settings["engine"]
    )


def sample_descriptors(path: str, settings: Mapping[str, Any], rng: np.random.Generator) -> np.ndarray:
    """The descriptors of a few frames, drawn evenly from the whole video, to train a codebook on."""
    kept: list[np.ndarray] = []
    for seen, frame in enumerate(sample_frames(path, SAMPLE_INTERVAL, size=FRAME_SIZE, gray=True)):
        if seen < SAMPLE_FRAMES:
            kept.append(frame.image)
        elif (place := rng.integers(seen + 1)) < SAMPLE_FRAMES:
            kept[place] = frame.image
    return np.concatenate([_describe(image, settings) for image in kept])


class Extractor:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self._settings, self._codebook = settings, Codebook(arrays["centres"])
        self.dimensions = len(arrays["centres"])

    def rows(self, path: str, coverage: Coverage) -> Iterator[FrameRow]:
        for frame in sample_frames(path, self._settings["interval"], size=FRAME_SIZE, gray=True, coverage=coverage):
            words, counts = self._codebook.count(_describe(frame.image, self._settings))
            yield FrameRow(frame.time, counts, words)
