"""Columbia374's three features, per frame."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vidence.features.colour import grid_colour_moments
from vidence.features.edges import edge_directions
from vidence.features.gabor import gabor_texture
from vidence.features.rows import FRAME_SIZE, FrameRow
from vidence.video.frames import sample_frames
from vidence.video.source import Coverage

DESCRIBE = {"gcm": grid_colour_moments, "edh": edge_directions, "gbr": gabor_texture}


class Extractor:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self._describe, self._interval = DESCRIBE[settings["name"]], settings["interval"]
        self.dimensions = 0

    def rows(self, path: str, coverage: Coverage) -> Iterator[FrameRow]:
        for frame in sample_frames(path, self._interval, size=FRAME_SIZE, coverage=coverage):
            values = self._describe(frame.image)
            self.dimensions = len(values)
            yield FrameRow(frame.time, values)
