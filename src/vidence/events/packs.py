"""A set of videos' frame vectors in flat files, which the jobs on a node map and so share."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vidence.console import counted
from vidence.errors import DamagedWorkError, InputError
from vidence.features.feature import Feature
from vidence.features.vectors import frame_vectors
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bags import Bags
from vidence.storage import atomic_path

_TYPES: dict[str, np.dtype] = {"values": np.dtype(np.float32), "indices": np.dtype(np.uint16)}
RowSummaries = Mapping[str, Mapping[str, Any]]
"""By video, what `describe_rows` says of it."""


@dataclass
class Pack:
    key: str
    """A digest of all that it holds."""
    feature: Feature
    videos: list[str]
    bag_starts: np.ndarray
    row_starts: np.ndarray
    times: np.ndarray
    durations: np.ndarray
    files: dict[str, str]
    """Of the `values` and, for sparse frames, the `indices`."""
    checksums: dict[str, tuple[int, int]]

    @property
    def name(self) -> str:
        return str(self.feature.settings["name"])

    @cached_property
    def bags(self) -> Bags:
        mapped = {}
        for part, name in self.files.items():
            if not Path(name).exists() or checksum_of(name) != self.checksums[part]:
                raise DamagedWorkError(f"{name} is damaged or gone. Run again to rebuild it.")
            kind = _TYPES[part]
            mapped[part] = np.asarray(np.memmap(name, kind, "r")) if self.row_starts[-1] else np.zeros(0, kind)
        return Bags(mapped["values"], mapped.get("indices"), self.row_starts, self.bag_starts, self.feature.dimensions)


def checksum_of(file: str) -> tuple[int, int]:
    """Its size and CRC-32. A fit on damaged frames would be cached under the key of the whole ones."""
    size = crc = 0
    with Path(file).open("rb", buffering=0) as opened:
        while block := opened.read(2**18):
            size, crc = size + len(block), zlib.crc32(block, crc)
    return size, crc


def common_dimensions(videos: RowSummaries) -> int:
    usual: int = Counter(about["dimensions"] for about in videos.values()).most_common(1)[0][0]
    if odd := {video: about["dimensions"] for video, about in videos.items() if about["dimensions"] != usual}:
        raise InputError(
            f"{video}: its frames have {counted(n, 'dimension')}, the others' have {usual}" for video, n in odd.items()
        )
    return usual


def write_pack(
    folder: Path, feature: Feature, videos: RowSummaries, rows: Iterable[tuple[str, Mapping[str, np.ndarray]]]
) -> Pack:
    """It replaces what `folder` holds. The videos' `rows` may come in any order."""
    contents = [(video, about["content"]) for video, about in videos.items()]
    key = digest(contents, feature.normalise, array_digest(*feature.arrays.values()), code_digest(__name__))
    parts = ("values", "indices") if next(iter(videos.values()))["sparse"] else ("values",)
    files = {part: str(folder / f"{key}.{part}") for part in parts}
    for old in folder.glob("*"):
        old.unlink()
    position = {video: n for n, video in enumerate(videos)}
    bag_starts, entry_starts = (np.cumsum([0, *(v[count] for v in videos.values())]) for count in ("frames", "entries"))
    times, row_starts = np.empty(bag_starts[-1]), np.zeros(bag_starts[-1] + 1, np.int64)
    with ExitStack() as stack:
        opened = {p: stack.enter_context(stack.enter_context(atomic_path(f)).open("wb")) for p, f in files.items()}
        for video, arrays in rows:
            n = position[video]
            frames = slice(bag_starts[n], bag_starts[n + 1])
            times[frames], row_starts[1:][frames] = arrays["times"], entry_starts[n] + np.cumsum(arrays["lengths"])
            vectors = {**arrays, "values": frame_vectors(arrays, feature.normalise, feature.arrays)}
            for part, file in opened.items():
                file.seek(entry_starts[n] * _TYPES[part].itemsize)
                file.write(vectors[part].astype(_TYPES[part], casting="safe", copy=False).data)
    durations = np.array([about["duration"] for about in videos.values()], np.float64)
    checksums = {part: checksum_of(file) for part, file in files.items()}
    return Pack(key, feature, list(videos), bag_starts, row_starts, times, durations, files, checksums)
