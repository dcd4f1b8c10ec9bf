"""Rows of distance and kernel matrices, computed when first needed and kept while a memory budget allows.

A row has the same bits whether it was kept, computed again or copied from a shared block, so budgets change no result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import LANES, padded
from vidence.learn.kernel.rbf import Columns, Points, base_two_rate, write_kernel

MAX_ROWS_HELD = 1024
"""The most rows that are needed at once. A cache holds this many whatever its budget."""

COARSE_UNIT = 1 / 65535

Fill = Callable[[np.ndarray, np.ndarray, np.ndarray], None]
"""fill(rows, out, slots) writes the given rows of a matrix to out[slots]."""


class RowCache:
    """The recently used rows of a square matrix, stored in `memory`, a uint8 array that successive caches can reuse."""

    def __init__(self, size: int, dtype: type, memory: np.ndarray, fill: Fill) -> None:
        row_bytes = padded(size) * np.dtype(dtype).itemsize
        capacity = min(size, max(len(memory) // row_bytes, MAX_ROWS_HELD))
        if capacity * row_bytes > len(memory):
            memory = np.zeros(capacity * row_bytes, np.uint8)
        self.values: np.ndarray = memory[: capacity * row_bytes].view(dtype).reshape(capacity, -1)
        self.size, self._fill = size, fill
        self._slot_of_row = np.full(size, -1)
        self._row_in_slot = np.full(capacity, -1)
        self._last_use = np.zeros(capacity, np.int64)
        self._clock = self._used = 0

    def hold(self, rows: np.ndarray) -> np.ndarray:
        """Where in `values` these distinct rows lie, until the next call."""
        slots = self._slot_of_row[rows]
        absent = np.flatnonzero(slots < 0)
        self._clock += 1
        if len(absent):
            self._last_use[slots[slots >= 0]] = self._clock
            slots[absent] = free = self._vacate(len(absent))
            missing = rows[absent]
            self._slot_of_row[missing], self._row_in_slot[free] = free, missing
            self._fill(missing, self.values, free)
        self._last_use[slots] = self._clock
        return slots

    def _vacate(self, count: int) -> np.ndarray:
        self._used += count
        if self._used <= len(self.values):
            return np.arange(self._used - count, self._used)
        oldest = np.argpartition(self._last_use, count - 1)[:count]
        evicted = self._row_in_slot[oldest]
        self._slot_of_row[evicted[evicted >= 0]] = -1
        return oldest


@dataclass(frozen=True)
class KernelRows:
    """All that the solver knows of a kernel: K[i, j] = unit · rows.values[slot of i, j], and K[i, i].

    K may be less any constant.
    """

    rows: RowCache
    diagonal: np.ndarray
    unit: float = 1.0


class SharedDistances:
    """The squared distances among the first `count` points, which many training sets have in common."""

    def __init__(self, points: Points, count: int) -> None:
        self.points = points
        first = np.arange(count)
        self._block = np.empty((count, padded(count)), np.float32)
        Columns(points, first).write_distances(points, first, self._block, first)

    def among(self, members: np.ndarray, memory: np.ndarray) -> RowCache:
        """The squared distances among the points that `members` lists in rising order."""
        columns = Columns(self.points, members)
        shared_rows = int(np.searchsorted(members, len(self._block)))
        shared_columns = members[: shared_rows // LANES * LANES].astype(np.uint32)

        def fill(rows: np.ndarray, out: np.ndarray, slots: np.ndarray) -> None:
            shared = rows < shared_rows
            _copy_columns(self._block, members[rows[shared]], shared_columns, out, slots[shared])
            columns.write_distances(self.points, members[rows[shared]], out, slots[shared], len(shared_columns))
            columns.write_distances(self.points, members[rows[~shared]], out, slots[~shared])

        return RowCache(len(members), np.float32, memory, fill)


def rbf_rows(
    distances: RowCache, gamma: float, memory: np.ndarray, shift: float = 0, coarse: bool = False
) -> KernelRows:
    """The RBF kernel less `kernel_shift`. A coarse one holds multiples of `COARSE_UNIT`, in half the memory."""
    dtype, unit = (np.uint16, (1 - 2 * shift) * COARSE_UNIT) if coarse else (np.float32, 1.0)

    def fill(rows: np.ndarray, out: np.ndarray, slots: np.ndarray) -> None:
        write_kernel(distances.values, distances.hold(rows), base_two_rate(gamma), float(shift), 1 / unit, out, slots)

    return KernelRows(
        RowCache(distances.size, dtype, memory, fill), np.full(distances.size, 1 - shift, np.float32), unit
    )


@compiled()
def _copy_columns(block: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray, slots: np.ndarray) -> None:
    for r in range(len(rows)):
        source, target = block[rows[r]], out[slots[r]]
        for k in range(len(columns)):
            target[k] = source[columns[k]]
