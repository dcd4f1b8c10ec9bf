"""A pretrained encoder's vector per frame."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from vidence.features.encoders import GPU_BATCH, Encoder
from vidence.features.rows import FrameRow
from vidence.video.frames import sample_frames
from vidence.video.source import Coverage


class Extractor:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        """`folder`, where given, holds a copy of `model`. Weights without the digest `weights` are refused."""
        name = settings.get("folder") or settings["model"]
        self._encoder = Encoder(name, digest=settings["weights"], revision=settings.get("revision"))
        self._interval, self.dimensions = settings["interval"], self._encoder.dimensions

    def rows(self, path: str, coverage: Coverage) -> Iterator[FrameRow]:
        frames = iter(sample_frames(path, self._interval, size=self._encoder.size, coverage=coverage))
        while batch := list(islice(frames, GPU_BATCH)):
            yield from map(
                FrameRow, (frame.time for frame in batch), self._encoder.encode(frame.image for frame in batch)
            )
