"""What the features have in common that are a function of one picture."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vidence.errors import VidenceError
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
            self.dimensions = self.dimensions or values.size
            if values.shape != (self.dimensions,) or not np.isfinite(values).all():
                raise VidenceError(
                    f"the feature {self.settings['name']} must give {self.dimensions} finite numbers in one dimension, "
                    f"but does not for {path} at {frame.time:g} s"
                )
            yield FrameRow(frame.time, values)
