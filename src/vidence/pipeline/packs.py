"""A set of videos' frame vectors in flat files, which the jobs on a node map and so share."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from vidence.errors import VidenceError
from vidence.features.feature import Feature
from vidence.learn.bags import Bags
from vidence.pipeline.output import read_output
from vidence.pipeline.receipts import distrust

FEATURE_PREFIX = "feature/"
TYPES: dict[str, np.dtype] = {"values": np.dtype(np.float32), "indices": np.dtype(np.uint16)}


def checksum_of(file: Path) -> list[int]:
    """Its size and CRC-32. A fit on damaged frames would be cached under the key of the whole ones."""
    size = crc = 0
    with file.open("rb", buffering=0) as opened:
        while block := opened.read(2**18):
            size, crc = size + len(block), zlib.crc32(block, crc)
    return [size, crc]


@dataclass
class Pack:
    path: str
    """The output of a `pack` job."""

    def __post_init__(self) -> None:
        self._metadata, self._arrays = read_output(self.path)
        self.key: str = self._metadata["key"]
        self.videos: list[str] = self._metadata["videos"]
        self.feature = Feature.restore(self._metadata["feature"], self._arrays, FEATURE_PREFIX)
        self.bag_starts, self.times, self.durations = (self._arrays[n] for n in ("bag_starts", "times", "durations"))

    @cached_property
    def bags(self) -> Bags:
        row_starts, mapped = self._arrays["row_starts"], {}
        for part, name in self._metadata["files"].items():
            file = Path(name)
            if not file.exists() or checksum_of(file) != self._metadata["checksums"][part]:
                distrust(self.path)
                raise VidenceError(f"{file} is damaged or gone. Run again to rebuild it.")
            mapped[part] = np.asarray(np.memmap(file, TYPES[part], "r")) if row_starts[-1] else np.zeros(0, TYPES[part])
        return Bags(mapped["values"], mapped.get("indices"), row_starts, self.bag_starts, self.feature.dimensions)

    def labels(self, positive: list[str], ignored: list[str]) -> np.ndarray:
        """1, -1, or 0 for a video that takes no part."""
        sign = dict.fromkeys(ignored, 0) | dict.fromkeys(positive, 1)
        return np.array([sign.get(video, -1) for video in self.videos], np.int8)
