"""A user's own vectors for one video: a (frames, dimensions) array in an .npy, or in an .npz beside its `times`."""

import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from vidence.console import counted
from vidence.errors import InputError

MAX_VALUES = 2**28
"""In one array: 1 GiB as float32."""
FEATURES, TIMES = "features", "times"


class _Stored(NamedTuple):
    """An array of which only the header has been read."""

    shape: tuple[int, ...]
    dtype: np.dtype
    open: Callable[[], IO[bytes]]


def read_arrays(path: str | Path, interval: float, key: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Rising float64 times in seconds, and a finite float32 row for each.

    Without `times` in the file, row i lies at i * `interval`. `key` names the array to take from an .npz.
    """
    try:
        with _stored_arrays(Path(path)) as arrays:
            stored_times = arrays.pop(TIMES, None)
            stored = _choose(arrays, key, has_times=stored_times is not None)
            _refuse(_header_problems(stored, stored_times))
            with np.errstate(over="ignore"):
                vectors = np.ascontiguousarray(_read(stored), np.float32)
            times = np.arange(len(vectors)) * float(interval) if stored_times is None else _read(stored_times)
        times = times.astype(np.float64)
        _refuse(_value_problems(vectors, times))
    except InputError as error:
        raise InputError(f"{path}: {problem}" for problem in error.problems) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (ValueError, EOFError, SyntaxError, TokenError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged, or not written by numpy.save or numpy.savez ({error})") from error
    return times, vectors


@contextmanager
def _stored_arrays(path: Path) -> Iterator[dict[str, _Stored]]:
    if not path.is_file():
        raise InputError("no such file")
    if path.suffix.lower() != ".npz":
        yield {"": _header(lambda: path.open("rb"))}
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        yield {name.removesuffix(".npy"): _header(partial(archive.open, name)) for name in names}


def _header(open_file: Callable[[], IO[bytes]]) -> _Stored:
    with open_file() as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    return _Stored(shape, dtype, open_file)


def _read(stored: _Stored) -> np.ndarray:
    with stored.open() as file:
        return npy.read_array(file, allow_pickle=False)


def _choose(arrays: dict[str, _Stored], key: str | None, has_times: bool) -> _Stored:
    names = ", ".join(f"`{name}`" for name in arrays)
    if not arrays:
        raise InputError("holds no array of features")
    if key is None or "" in arrays:
        key = next(iter(arrays)) if len(arrays) == 1 else FEATURES
        if key not in arrays:
            raise InputError(f"holds {names}: call the vectors `{FEATURES}`, and their seconds, if any, `{TIMES}`")
    elif key not in arrays:
        raise InputError(f"has no array `{key}`, only {names}")
    if not has_times:
        _refuse(
            f"`{name}` has a number for each frame: if these are seconds, call it `{TIMES}`; if not, add `{TIMES}`"
            for name, other in arrays.items()
            if name != key and other.shape == arrays[key].shape[:1] and other.dtype.kind in "iuf"
        )
    return arrays[key]


def _header_problems(vectors: _Stored, times: _Stored | None) -> Iterator[str]:
    for what, stored in (("features", vectors), ("times", times)):
        if stored is not None and stored.dtype.hasobject:
            yield f"the {what} are pickled Python objects, which could run code: save an array of numbers"
        elif stored is not None and stored.dtype.kind not in "biuf":
            yield f"the {what} are {stored.dtype}, not real numbers"
    if len(vectors.shape) != 2 or min(vectors.shape) < 1:
        yield f"the features have shape {vectors.shape}, but need (frames, dimensions), with at least one of each"
    elif math.prod(vectors.shape) > MAX_VALUES:
        yield f"the features, of shape {vectors.shape}, pass the limit of {MAX_VALUES:,} values a video"
    elif times is not None and times.shape != vectors.shape[:1]:
        rows = counted(len(vectors), "row")
        yield f"the times have shape {times.shape}, but the features have {rows}: give one time a row"


def _value_problems(vectors: np.ndarray, times: np.ndarray) -> Iterator[str]:
    faults = {
        "holds NaN, infinity or a number too large for float32": ~np.isfinite(vectors).all(axis=1),
        "has a time that is negative or not finite": ~np.isfinite(times) | (times < 0),
        "has a time that is not after the one before": np.append(False, times[1:] <= times[:-1]),
    }
    for fault, faulty in faults.items():
        if count := np.count_nonzero(faulty):
            yield f"row {faulty.argmax()} (from 0) {fault}" + (f", as do {count - 1} more" if count > 1 else "")


def _refuse(problems: Iterator[str]) -> None:
    if found := list(problems):
        raise InputError(found)
