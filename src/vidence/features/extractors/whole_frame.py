"""What the features have in common that are a function of one picture."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vidence.features.rows import FrameRow
from vidence.video.frames import FRAME_SIZE, sample_frames
from vidence.video.source import Coverage


class WholeFrame:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.settings, self.dimensions = settings, 0

    def describe(self, image: np.ndarray, /) -> np.ndarray:
        """The float32 vector of an upright uint8 RGB image of FRAME_SIZE."""
        raise NotImplementedError

    def rows(self, path: str, coverage: Coverage) -> Iterator[FrameRow]:
        for frame in sample_frames(path, self.settings["interval"], size=FRAME_SIZE, coverage=coverage):
            values = self.describe(frame.image)
            self.dimensions = len(values)
            yield FrameRow(frame.time, values)
