"""A codebook of visual words, and the exact assignment of descriptors to them."""

from functools import cached_property

import numpy as np

from vidence.errors import InputError
from vidence.features.words.nearest import LENGTH, WordSearch

_BLOCK_ENTRIES = 2**21


class Codebook:
    """`centres` has a word in each row. Words and descriptors of 128 whole numbers from 0 to 255 are the fast case."""

    def __init__(self, centres: np.ndarray) -> None:
        self.centres = checked_rows(centres, "a codebook's centres").copy()
        if not self.centres.size:
            raise InputError("a codebook needs at least one word")
        self.centres.flags.writeable = False

    def __len__(self) -> int:
        return len(self.centres)

    def assign(self, descriptors: np.ndarray) -> np.ndarray:
        """The index of each descriptor's nearest word by Euclidean distance. The lowest wins a tie."""
        descriptors = checked_rows(descriptors, "descriptors")
        if descriptors.shape[1] != self.centres.shape[1]:
            raise InputError(
                f"the descriptors have {descriptors.shape[1]} entries, but the words have {self.centres.shape[1]}"
            )
        if self._search and (whole := as_bytes(descriptors)) is not None:
            return self._search(whole)[0]
        return _nearest_in_floats(descriptors, self.centres.astype(np.float64))

    def count(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words that occur, in rising order, and how often each does."""
        return np.unique(self.assign(descriptors), return_counts=True)

    @cached_property
    def _search(self) -> WordSearch | None:
        words = as_bytes(self.centres) if self.centres.shape[1] == LENGTH else None
        return None if words is None else WordSearch(words)


def checked_rows(values: np.ndarray, name: str) -> np.ndarray:
    rows = np.asarray(values)
    if rows.ndim != 2 or rows.dtype.kind not in "buif":
        raise InputError(f"{name} must be a two-dimensional array of numbers, not {rows.dtype} of shape {rows.shape}")
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        raise InputError(f"{name} hold NaN or infinity")
    return rows


def as_bytes(rows: np.ndarray) -> np.ndarray | None:
    """The same values as uint8, if they fit."""
    if rows.dtype == np.uint8:
        return rows
    with np.errstate(invalid="ignore"):
        whole = rows.astype(np.uint8)
    return whole if np.array_equal(whole, rows) else None


def _nearest_in_floats(descriptors: np.ndarray, words: np.ndarray) -> np.ndarray:
    """A matrix product settles all but close calls; those are measured directly, which does not cancel."""
    half_norms = np.einsum("ij,ij->i", words, words) / 2
    rounding = 4 * (words.shape[1] + 4) * np.finfo(np.float64).eps
    nearest = np.empty(len(descriptors), np.int64)
    size = max(1, _BLOCK_ENTRIES // len(words))
    for start in range(0, len(descriptors), size):
        block = descriptors[start : start + size].astype(np.float64)
        scores = half_norms - block @ words.T
        margins = rounding * (np.einsum("ij,ij->i", block, block) + 2 * half_norms.max())
        close = scores <= (scores.min(axis=1) + margins)[:, None]
        nearest[start : start + size] = close.argmax(axis=1)
        for row in np.flatnonzero(close.sum(axis=1) > 1):
            rivals = np.flatnonzero(close[row])
            nearest[start + row] = rivals[((words[rivals] - block[row]) ** 2).sum(axis=1).argmin()]
    return nearest
