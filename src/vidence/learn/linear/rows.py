"""Vectors that are read where they lie, and the few operations that the linear learners need on them.

A row is `scale` times the sum of a run of consecutive frames. It holds addresses, so one table can mix frames in a
read-only map with means held elsewhere, a fold is a selection of rows, and each loop is compiled once for dense and
sparse frames alike. Whoever holds rows must also hold the arrays that they point to.
"""

from typing import Any

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import LANES, LINE, dot_blocks, pointer, weigh_lines
from vidence.errors import InputError
from vidence.learn.bags import Bags

ROW = np.dtype([("values", "i8"), ("columns", "i8"), ("length", "i8"), ("scale", "f4"), ("column_bytes", "i4")])
"""`column_bytes` is 0 for dense frames."""
_CACHE_LINE = 64


def frame_runs(bags: Bags, first: np.ndarray, counts: np.ndarray | int) -> np.ndarray:
    """A row for the mean of each run of `counts` frames from frame `first`."""
    offsets, ends = bags.row_starts[first].astype(np.int64), bags.row_starts[first + counts]
    _check_layout(bags, slice(offsets.min(initial=bags.values.size), ends.max(initial=0)))
    rows = np.zeros(len(first), ROW)
    rows["values"] = bags.values.ctypes.data + bags.values.itemsize * offsets
    rows["length"] = ends - offsets
    rows["scale"] = 1 / counts
    if bags.indices is not None:
        rows["columns"] = bags.indices.ctypes.data + bags.indices.itemsize * offsets
        rows["column_bytes"] = bags.indices.itemsize
    return rows


def matrix_rows(matrix: np.ndarray) -> np.ndarray:
    """A row for each line of a contiguous float32 matrix."""
    rows = np.zeros(len(matrix), ROW)
    rows["values"] = matrix.ctypes.data + matrix.strides[0] * np.arange(len(matrix))
    rows["length"], rows["scale"] = matrix.shape[1], 1
    return rows


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start at a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def _check_layout(bags: Bags, used: slice) -> None:
    """The compiled loops check no bounds."""
    values, indices = bags.values, bags.indices
    if values.dtype != np.float32 or not values.flags.c_contiguous or bags.row_starts[-1] > values.size:
        raise InputError("Bags.values must be a contiguous float32 array that reaches to the last row's end")
    if bags.row_starts[0] < 0 or (np.diff(bags.row_starts) < 0).any():
        raise InputError("Bags.row_starts must rise from 0")
    if indices is None:
        if (np.diff(bags.row_starts) != bags.dimensions).any():
            raise InputError(f"each dense frame must hold {bags.dimensions} values")
    elif indices.dtype not in (np.uint16, np.uint32) or not indices.flags.c_contiguous or indices.size != values.size:
        raise InputError("Bags.indices must be a contiguous uint16 or uint32 array with a column for each value")
    elif indices[used].max(initial=0) >= bags.dimensions:
        raise InputError(f"Bags.indices holds a column beyond the {bags.dimensions} dimensions")


@compiled(inline="always")
def column_of(row: Any, position: int) -> Any:
    """The column of a sparse row's value, or of a value in a dense row's first frame."""
    if row.column_bytes == 2:
        return np.int64(pointer(row.columns, np.uint16)[position])
    if row.column_bytes == 4:
        return np.int64(pointer(row.columns, np.uint32)[position])
    return position


@compiled(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
def dot(row: Any, vector: np.ndarray, following: Any) -> float:
    """row · vector in float32, while the `following` row is fetched into the cache."""
    total = np.float32(0)
    ahead, columns_ahead = following["values"], following.columns
    width = max(row.length, 1) if row.column_bytes else len(vector)
    blocks = width // LANES
    for start in range(0, row.length, width):
        values = pointer(row["values"] + 4 * start, np.float32)
        if row.column_bytes == 0:
            total += dot_blocks(values, None, blocks, vector, ahead + 4 * start, 0)
        elif row.column_bytes == 2:
            total += dot_blocks(values, pointer(row.columns, np.uint16), blocks, vector, ahead, columns_ahead)
        else:
            total += dot_blocks(values, pointer(row.columns, np.uint32), blocks, vector, ahead, columns_ahead)
        for position in range(LANES * blocks, width):
            total += values[position] * vector[np.uint64(column_of(row, position))]
    return total * row.scale


@compiled(inline="always")
def _scatter(values: Any, columns: Any, length: int, factor: float, vector: np.ndarray) -> None:
    for position in range(length):
        vector[columns[position]] += factor * values[position]


@compiled(_nrt=False, fastmath={"contract"})
def add(row: Any, amount: float, vector: np.ndarray) -> None:
    """vector += amount · row"""
    factor = np.float32(amount * row.scale)
    if row.column_bytes == 0:
        for start in range(0, row.length, len(vector)):
            frame = pointer(row["values"] + 4 * start, np.float32)
            for position in range(len(vector)):
                vector[position] += factor * frame[position]
    elif row.column_bytes == 2:
        _scatter(pointer(row["values"], np.float32), pointer(row.columns, np.uint16), row.length, factor, vector)
    else:
        _scatter(pointer(row["values"], np.float32), pointer(row.columns, np.uint32), row.length, factor, vector)


def dots(rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    result = np.empty(len(rows))
    _fill_dots(rows, vector, result)
    return result


@compiled(_nrt=False)
def _fill_dots(rows: np.ndarray, vector: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(rows)):
        result[i] = dot(rows[i], vector, rows[min(i + 1, len(rows) - 1)])


@compiled(_nrt=False)
def add_rows(rows: np.ndarray, amounts: np.ndarray, vector: np.ndarray) -> None:
    for i in range(len(rows)):
        add(rows[i], amounts[i], vector)


def dense_matrix(rows: np.ndarray, dimensions: int) -> np.ndarray:
    matrix = np.zeros((len(rows), dimensions), np.float32)
    _fill_matrix(rows, matrix)
    return matrix


@compiled(_nrt=False)
def _fill_matrix(rows: np.ndarray, matrix: np.ndarray) -> None:
    for i in range(len(rows)):
        add(rows[i], np.float64(1), matrix[i])


def squared_norms(rows: np.ndarray, dimensions: int) -> np.ndarray:
    norms = np.empty(len(rows), np.float32)
    _fill_squared_norms(rows, np.zeros(dimensions, np.float32), norms)
    return norms


@compiled(_nrt=False, fastmath={"reassoc", "contract"})
def _fill_squared_norms(rows: np.ndarray, zeros: np.ndarray, norms: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]
        if row.scale == 1:
            values, total = pointer(row["values"], np.float32), np.float32(0)
            for position in range(row.length):
                total += values[position] * values[position]
            norms[i] = total
            continue
        # A run of frames names a column more than once, so it is summed first.
        add(row, np.float64(1), zeros)
        norms[i] = dot(row, zeros, rows[min(i + 1, len(rows) - 1)])
        if len(zeros) < LANES * row.length:
            for position in range(len(zeros)):
                zeros[position] = 0
        else:
            for position in range(row.length):
                zeros[column_of(row, position)] = 0


def products(frames: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """frames @ vectors.T in float64, for rows of one frame. No entry depends on the other frames or vectors."""
    result = np.empty((len(frames), len(vectors)))
    for first in range(0, len(vectors), LINE):
        some = vectors[first : first + LINE]
        table, sums = aligned_zeros((vectors.shape[1], LINE), np.float64), np.empty((len(frames), LINE))
        table[:, : len(some)] = some.T
        _fill_products(frames, table, sums)
        result[:, first : first + len(some)] = sums[:, : len(some)]
    return result


@compiled(_nrt=False)
def _fill_products(frames: np.ndarray, table: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(frames)):
        row = frames[i]
        values = pointer(row["values"], np.float32)
        if row.column_bytes == 0:
            weigh_lines(values, None, row.length, table, result[i])
        elif row.column_bytes == 2:
            weigh_lines(values, pointer(row.columns, np.uint16), row.length, table, result[i])
        else:
            weigh_lines(values, pointer(row.columns, np.uint32), row.length, table, result[i])
