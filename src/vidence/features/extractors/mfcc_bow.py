"""Counts of MFCC words in the sound nearest to each sampled frame. A silent stretch gives an empty row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vidence.features.mfcc import DIMENSIONS, mfcc_descriptors
from vidence.features.rows import FrameRow
from vidence.features.words.codebook import Codebook
from vidence.features.words.nearest import LENGTH
from vidence.video.frames import sample_frames
from vidence.video.source import Coverage

SAMPLE_DESCRIPTORS = 5000


def _padded(descriptors: np.ndarray) -> np.ndarray:
    """Zeros change no distance, and let SIFT's k-means and word search serve."""
    return np.pad(descriptors, ((0, 0), (0, LENGTH - DIMENSIONS)))


def sample_descriptors(path: str, settings: Mapping[str, Any], rng: np.random.Generator) -> np.ndarray:
    """Descriptors drawn evenly from the whole sound, to train a codebook on."""
    kept, draws = np.empty((0, DIMENSIONS), np.uint8), np.empty(0)
    for _, descriptors in mfcc_descriptors(path):
        kept, draws = np.concatenate([kept, descriptors]), np.concatenate([draws, rng.random(len(descriptors))])
        lowest = np.argsort(draws, kind="stable")[:SAMPLE_DESCRIPTORS]
        kept, draws = kept[lowest], draws[lowest]
    return _padded(kept)


class Extractor:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self._interval, self._codebook = settings["interval"], Codebook(arrays["centres"])
        self.dimensions = len(arrays["centres"])

    def rows(self, path: str, coverage: Coverage) -> Iterator[FrameRow]:
        # The rows have the pictures' times, so that they line up with those of every other feature.
        frames = sample_frames(path, self._interval, size=(16, 16), gray=True, coverage=coverage)
        times = np.array([frame.time for frame in frames])
        blocks = mfcc_descriptors(path)
        heard, words = np.empty(0), np.empty(0, np.int64)
        for time, end in zip(times, [*(times[:-1] + times[1:]) / 2, np.inf], strict=True):
            while (not len(heard) or heard[-1] < end) and (block := next(blocks, None)):
                heard = np.concatenate([heard, block[0]])
                words = np.concatenate([words, self._codebook.assign(_padded(block[1]))])
            count = np.searchsorted(heard, end)
            distinct, counts = np.unique(words[:count], return_counts=True)
            heard, words = heard[count:], words[count:]
            yield FrameRow(float(time), counts, distinct)
