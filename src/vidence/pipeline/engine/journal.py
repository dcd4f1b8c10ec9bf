"""Finished work, found again by key: the cache behind resuming and partial re-execution.

A journal is a folder of append-only files. Each process appends to a file of its own, so nodes that share a disk need
no locks, and a record counts only if its checksum holds, so a kill or a full disk costs the last record at most.

A job names a range of slots, and opens only the files that were written for an overlapping range. A video's slot comes
from its size, which survives moving, renaming and any change in how videos are bundled into jobs.

A file's name also holds the time at which it was begun. Of two records with one key, the later counts.
"""

import io
import json
import os
import re
import struct
import time
import uuid
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

SLOTS = 2**32
_HEAD = struct.Struct("<4s32sQI")  # format tag, key, length, CRC-32
_TAG = b"VDJ1"
_NAME = re.compile(r"([0-9a-f]{8})-([0-9a-f]{8})-([0-9a-f]{16})-[0-9a-f]+\.journal")


class Record(NamedTuple):
    metadata: dict[str, Any]
    arrays: dict[str, np.ndarray]


def slot_of(size: int) -> int:
    return zlib.crc32(str(size).encode())


class Journal:
    def __init__(
        self, folder: str | Path, first_slot: int = 0, last_slot: int = SLOTS - 1, not_before: int = 0
    ) -> None:
        """Files that were begun before the time `not_before`, in nanoseconds, are passed over."""
        self._folder, begun = Path(folder), max(time.time_ns(), not_before)  # a node's clock may be behind
        self._own = self._folder / f"{first_slot:08x}-{last_slot:08x}-{begun:016x}-{uuid.uuid4().hex[:8]}.journal"
        self._places: dict[str, list[tuple[Path, int, int, int]]] = {}
        self._open: tuple[Path, BinaryIO] | None = None
        # macOS and synchronising programs leave files of their own.
        names = filter(None, (_NAME.fullmatch(path.name) for path in self._folder.glob("*.journal")))
        for name in sorted(names, key=lambda name: name[3]):
            first, last, begun = (int(number, 16) for number in name.groups())
            if first <= last_slot and last >= first_slot and begun >= not_before:
                self._index(self._folder / name[0])

    def _index(self, path: Path) -> None:
        with path.open("rb", buffering=0) as file:
            size, position = os.fstat(file.fileno()).st_size, 0
            while position + _HEAD.size <= size:
                file.seek(position)
                tag, key, length, checksum = _HEAD.unpack(file.read(_HEAD.size))
                position += _HEAD.size + length
                if tag != _TAG or position > size:
                    break
                place = (path, position - length, length, checksum)
                self._places.setdefault(key.decode("ascii", "replace"), []).append(place)

    def get(self, key: str) -> Record | None:
        for path, start, length, checksum in reversed(self._places.get(key, ())):
            if self._open is None or self._open[0] != path:
                self.close()
                self._open = path, path.open("rb")
            self._open[1].seek(start)
            payload = self._open[1].read(length)
            if zlib.crc32(payload, zlib.crc32(key.encode())) == checksum:
                return _decode(payload)
        return None

    def put(self, key: str, metadata: Mapping[str, Any], arrays: Mapping[str, np.ndarray] | None = None) -> Record:
        """Returns the record as `get` will, so that fresh and reused work cannot differ."""
        payload = _encode(metadata, arrays or {})
        checksum = zlib.crc32(payload, zlib.crc32(key.encode()))
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._own.open("ab") as file:
            file.write(_HEAD.pack(_TAG, key.encode(), len(payload), checksum) + payload)
            self._places.setdefault(key, []).append((self._own, file.tell() - len(payload), len(payload), checksum))
        return _decode(payload)

    def files_of(self, keys: Iterable[str]) -> set[Path]:
        return {self._places[key][-1][0] for key in keys}

    def in_stored_order(self, keys: list[str]) -> list[int]:
        """Positions in `keys`, ordered so that reading them opens each file once."""
        return sorted(range(len(keys)), key=lambda n: self._places.get(keys[n], [])[-1:])

    def __len__(self) -> int:
        return sum(map(len, self._places.values()))

    def close(self) -> None:
        if self._open is not None:
            self._open[1].close()
            self._open = None

    def __del__(self) -> None:
        self.close()


def _encode(metadata: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    return b"".join([json.dumps([metadata, layout]).encode(), b"\n", *(array.tobytes() for array in arrays.values())])


def _decode(payload: bytes) -> Record:
    stream = io.BytesIO(payload)
    metadata, layout = json.loads(stream.readline())
    arrays = {name: np.empty(shape, dtype) for name, (dtype, shape) in layout.items()}
    for array in arrays.values():
        stream.readinto(array.reshape(-1).view(np.uint8).data)
    return Record(metadata, arrays)
