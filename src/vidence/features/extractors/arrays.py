"""The user's own vectors, read from an .npy or .npz file in place of a video."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vidence.errors import InputError, VideoError
from vidence.features.precomputed import read_arrays
from vidence.features.rows import FrameRow
from vidence.video.source import Coverage


class Extractor:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self._interval, self._key, self.dimensions = settings["interval"], settings["key"], 0

    def rows(self, path: str, coverage: Coverage) -> Iterator[FrameRow]:
        try:
            times, vectors = read_arrays(path, self._interval, self._key)
        except InputError as error:
            raise VideoError("; ".join(problem.removeprefix(f"{path}: ") for problem in error.problems)) from error
        self.dimensions = vectors.shape[1]
        coverage.duration = float(times[-1] + (times[-1] - times[-2] if len(times) > 1 else self._interval) / 2)
        yield from map(FrameRow, times.tolist(), vectors)
