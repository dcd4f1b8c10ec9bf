"""Know a file by what it holds, whatever its name, without reading whole videos at the start of every run."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Protocol

from vidence.fingerprint import file_digest
from vidence.storage import write_text

_BLOCKS, _BLOCK_BYTES = 8, 8192
_READERS, _FILES_PER_TURN = 8, 64  # a shared disk is slow to answer, but answers many at once


class File(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def size(self) -> int: ...
    @property
    def stamp(self) -> int: ...


class Contents:
    """What files hold. The file `cache` remembers it for as long as their stamps stay; only `save` writes."""

    def __init__(self, cache: Path | None = None) -> None:
        self._cache = cache
        self._known: dict[str, str] = {}
        self._used: dict[str, str] = {}
        if cache:
            with suppress(OSError, ValueError):
                self._known = json.loads(cache.read_bytes())

    def fingerprints(self, files: Sequence[File]) -> list[str]:
        """A digest of each file's size and of blocks from all over it. Blank for an empty or unreadable file."""
        return self._look_up("sampled", _sampled_digest, files)

    def copies(self, files: Sequence[File]) -> list[list[int]]:
        """The positions of each set of two or more files that agree in every byte."""
        alike = list(chain.from_iterable(_repeated(self.fingerprints(files))))
        digests = self._look_up("whole", lambda file: file_digest(file.path), [files[n] for n in alike])
        return [[alike[n] for n in same] for same in _repeated(digests)]

    def save(self) -> None:
        if self._cache and self._used != self._known:
            write_text(self._cache, json.dumps(self._used))

    def _look_up(self, kind: str, compute: Callable[[File], str], files: Sequence[File]) -> list[str]:
        keys = [f"{kind} {file.size} {file.stamp} {file.path}" for file in files]
        used, known = self._used, self._known
        used.update((key, known[key]) for key in keys if key in known)
        new = list({key: file for key, file in zip(keys, files, strict=True) if file.size and key not in used}.items())

        def read(first: int) -> None:
            for key, file in new[first : first + _FILES_PER_TURN]:
                with suppress(OSError):  # extraction lists it with its cause
                    used[key] = compute(file)

        with ThreadPoolExecutor(_READERS) as readers:
            list(readers.map(read, range(0, len(new), _FILES_PER_TURN)))
        return [used.get(key, "") for key in keys]


def _repeated(values: Sequence[str]) -> list[list[int]]:
    positions = defaultdict(list)
    for position, value in enumerate(values):
        positions[value].append(position)
    return [same for value, same in positions.items() if value and len(same) > 1]


def _sampled_digest(file: File) -> str:
    """Stored splits and codebooks hold these, so the recipe must never change.

    The letter in front keeps a spreadsheet from taking one for a number.
    """
    descriptor = os.open(file.path, os.O_RDONLY)
    try:
        if file.size <= _BLOCKS * _BLOCK_BYTES:
            blocks = [os.pread(descriptor, file.size, 0)]
        else:
            offsets = (n * (file.size - _BLOCK_BYTES) // (_BLOCKS - 1) for n in range(_BLOCKS))
            blocks = [os.pread(descriptor, _BLOCK_BYTES, offset) for offset in offsets]
    finally:
        os.close(descriptor)
    return "f" + hashlib.sha256(b"".join([b"%d\n" % file.size, *blocks])).hexdigest()[:19]
