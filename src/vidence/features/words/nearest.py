"""Exact search for the nearest of many 128-byte words: a cheap lower bound for all, the true distance for a few.

Let p be the first 31 principal components of x − mean, and r the length of the rest. The sketch

    e(x) = (p, √(r² + a²))

never lengthens a distance: ‖e(x) − e(c)‖ ≤ ‖x − c‖. Neither does clipping it to a box. Scaled by k and rounded to bytes
ẽ, with a rounding error of length δ, it gives

    ‖ẽ(x) − ẽ(c)‖ ≤ k ‖x − c‖ + δ(x) + δ(c).

So once some word is known at distance D, only those whose left side is within k D + δ(x) + max δ(c) can be as near:
about 1 in 100 for SIFT. The left side costs a quarter of the dimensions, in bytes, with 16-bit sums. A sum that
overflows comes out too small, which admits a word too many and never one too few. The constant a keeps the root away
from zero, where it would magnify float32's errors; these are counted into δ.
"""

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import (
    at_most,
    byte_products,
    lane_sum,
    lowest_bit,
    minimum,
    squared_distance,
    store,
    vector_makers,
)

LENGTH = 128
_SKETCH = 32
_PAIRS = _SKETCH // 2
_FLOOR = 64.0  # a
_TILE = 4  # descriptors that share one pass over the words' sketches
_BATCH = 1024
f32, u16 = np.float32, np.uint16
load, splat, splat_at = vector_makers(256)


class WordSearch:
    def __init__(self, words: np.ndarray) -> None:
        # Repeating the last word fills the last block of 64, and a repeat loses every tie.
        self._words = _aligned(np.pad(words, ((0, -len(words) % 64), (0, 0)), mode="edge"))
        self._mean = words.mean(axis=0).astype(np.float32)
        centred = words - self._mean.astype(np.float64)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
        # Pairs join a wide axis with a narrow one, so that a large k fits. The last column is left for the root.
        order = np.stack([np.arange(_PAIRS), np.arange(_SKETCH - 1, _PAIRS - 1, -1)], axis=1)[::-1].ravel()
        self._axes = _aligned(np.ascontiguousarray(axes[:, order] * (order < _SKETCH - 1), np.float32))

        points, _ = self._sketch(self._words)
        self._middle = (points.min(axis=0) + points.max(axis=0)) / 2
        # |s0| + |s1| ≤ 128 keeps the sum of two products with bytes inside an int16.
        widest = np.abs(points - self._middle).reshape(-1, 2).sum(axis=1).max()
        self._scale = float(126 / max(widest, 1))
        rounded, slack = self._rounded(self._words)
        self._slack = float(slack.max())
        signed = rounded.astype(np.int64) - 128
        # ‖ẽ(x) − ẽ(c)‖² / 2 = ‖ẽ(x)‖² / 2 + (‖ẽ(c)‖² / 2 + 128 Σ ẽ(c)) − (ẽ(x) + 128) · ẽ(c), halves rounded up.
        self._offsets = _aligned((((signed**2).sum(axis=1) + 1) // 2 + 128 * signed.sum(axis=1)).astype(np.uint16))
        pairs = signed.astype(np.int8).view(np.uint16)
        self._blocks = _aligned(pairs.reshape(-1, 32, _PAIRS).transpose(0, 2, 1))

    def __call__(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For uint8 descriptors: the nearest word of each, the lowest in a tie, and its squared distance."""
        found = np.empty(len(descriptors), np.int64)
        bounds = _aligned(np.empty((_TILE, len(self._words)), np.uint16))
        for start in range(0, len(descriptors), _BATCH):
            batch = np.array(descriptors[start : start + _BATCH], order="C")
            rounded, slack = self._rounded(batch)
            _search(
                batch, rounded, slack + self._slack, self._scale,
                self._words, self._blocks, self._offsets, bounds, found[start : start + _BATCH],
            )  # fmt: skip
        return found & 0xFFFFFFFF, found >> 32

    def _sketch(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, errors = np.empty((len(vectors), _SKETCH), np.float32), np.empty(len(vectors), np.float32)
        _project(vectors, self._mean, self._axes, points, errors)
        return points, errors

    def _rounded(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ẽ + 128 and δ."""
        points, errors = self._sketch(vectors)
        scaled = np.clip((points - self._middle) * f32(self._scale), -127, 127)
        rounded = np.rint(scaled)
        gaps = scaled - rounded
        return (rounded + 128).astype(np.uint8), np.sqrt(np.einsum("ij,ij->i", gaps, gaps)) + self._scale * errors


def _aligned(array: np.ndarray) -> np.ndarray:
    """A C-contiguous copy that starts a cache line, so that no vector straddles two."""
    buffer = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, buffer, -buffer.ctypes.data % 64)
    copy[...] = array
    return copy


@compiled()
def _project(vectors: np.ndarray, mean: np.ndarray, axes: np.ndarray, points: np.ndarray, errors: np.ndarray) -> None:
    """e(x), and a bound on its floating-point error."""
    centred = np.empty(LENGTH, np.float32)
    for row in range(len(vectors)):
        for i in range(LENGTH):
            centred[i] = f32(vectors[row, i]) - mean[i]
        a = b = c = d = squares = splat(f32(0))
        for i in range(0, LENGTH, 8):
            squares = squares + load(centred, i) * load(centred, i)
        for i in range(LENGTH):
            value = splat_at(centred, i)
            a = a + value * load(axes, _SKETCH * i)
            b = b + value * load(axes, _SKETCH * i + 8)
            c = c + value * load(axes, _SKETCH * i + 16)
            d = d + value * load(axes, _SKETCH * i + 24)
        store(points, _SKETCH * row, a)
        store(points, _SKETCH * row + 8, b)
        store(points, _SKETCH * row + 16, c)
        store(points, _SKETCH * row + 24, d)
        whole = lane_sum(squares)
        points[row, _SKETCH - 1] = np.sqrt(whole - lane_sum(a * a + b * b + c * c + d * d) + _FLOOR**2)
        # With n = ‖x − mean‖ < 2885, sums of 128 products put p within 5e-5 n, and so r² within 1e-4 n².
        errors[row] = 0.2 + 1e-4 * whole / _FLOOR


@compiled()
def _search(
    descriptors: np.ndarray,
    sketches: np.ndarray,
    slack: np.ndarray,
    scale: float,
    words: np.ndarray,
    blocks: np.ndarray,
    offsets: np.ndarray,
    bounds: np.ndarray,
    found: np.ndarray,
) -> None:
    """found = squared distance · 2³² + word, which orders ties as they should be."""
    pairs, halves = np.empty((_PAIRS, _TILE), np.uint32), np.empty(_TILE, np.uint16)
    least = np.empty((_TILE, 16), np.uint16)
    pending = np.empty((2, len(words) // 64), np.int64)
    for start in range(0, len(descriptors), _TILE):
        for t in range(_TILE):
            row, squares = min(start + t, len(descriptors) - 1), np.int64(0)
            for pair in range(_PAIRS):
                low, high = np.int64(sketches[row, 2 * pair]), np.int64(sketches[row, 2 * pair + 1])
                pairs[pair, t] = (low + (high << 8)) * 0x10001  # twice, as 32 bits are cheaper to broadcast
                squares += (low - 128) * (low - 128) + (high - 128) * (high - 128)
            halves[t] = (squares + 1) // 2
        _bound_all(pairs, halves, blocks, offsets, bounds, least)
        for t in range(min(_TILE, len(descriptors) - start)):
            row = start + t
            # The word with the least bound in each lane: the best of these 16 is seldom far from the best of all.
            best = _nearest_within(descriptors, row, words, bounds, t, load(least, 16 * t), pending)
            reach = scale * np.sqrt(best >> 32) + slack[row]
            limit = splat(u16(min(reach * reach / 2 + 2, 0xFFFF)))
            found[row] = _nearest_within(descriptors, row, words, bounds, t, limit, pending)


@compiled()
def _bound_all(
    pairs: np.ndarray,
    halves: np.ndarray,
    blocks: np.ndarray,
    offsets: np.ndarray,
    bounds: np.ndarray,
    least: np.ndarray,
) -> None:
    """‖ẽ(x) − ẽ(c)‖² / 2 for 4 descriptors and all words, 32 words at a time, and its least value in each lane."""
    count = len(offsets)
    for t in range(_TILE):
        store(least, 16 * t, splat(u16(0xFFFF)))
    for first in range(0, count, 32):
        a0 = b0 = c0 = d0 = load(offsets, first)
        a1 = b1 = c1 = d1 = load(offsets, first + 16)
        for pair in range(blocks.shape[1]):
            at = first * _PAIRS + 32 * pair
            words0, words1 = load(blocks, at), load(blocks, at + 16)
            x = splat_at(pairs, _TILE * pair)
            a0, a1 = a0 - byte_products(x, words0), a1 - byte_products(x, words1)
            x = splat_at(pairs, _TILE * pair + 1)
            b0, b1 = b0 - byte_products(x, words0), b1 - byte_products(x, words1)
            x = splat_at(pairs, _TILE * pair + 2)
            c0, c1 = c0 - byte_products(x, words0), c1 - byte_products(x, words1)
            x = splat_at(pairs, _TILE * pair + 3)
            d0, d1 = d0 - byte_products(x, words0), d1 - byte_products(x, words1)
        sums = ((a0, a1), (b0, b1), (c0, c1), (d0, d1))
        for t in range(_TILE):
            bounds0, bounds1 = sums[t][0] + splat_at(halves, t), sums[t][1] + splat_at(halves, t)
            store(bounds, t * count + first, bounds0)
            store(bounds, t * count + first + 16, bounds1)
            store(least, 16 * t, minimum(load(least, 16 * t), minimum(bounds0, bounds1)))


@compiled()
def _nearest_within(
    descriptors: np.ndarray,
    row: int,
    words: np.ndarray,
    bounds: np.ndarray,
    t: int,
    limits: object,
    pending: np.ndarray,
) -> np.int64:
    """The nearest of the words whose bound is within the limits."""
    blocks = np.uint64(0)
    for first in range(0, len(words), 64):  # without a branch, which would often be mispredicted
        bits = at_most(bounds, t * len(words) + first, limits)
        pending[0, blocks], pending[1, blocks] = first, bits
        blocks += np.uint64(bits != 0)
    best = np.int64(2**62)
    for block in range(blocks):
        first, bits = pending[0, block], pending[1, block]
        while bits:
            word = first + lowest_bit(bits)
            best = min(best, (np.int64(squared_distance(descriptors, row, words, word)) << 32) + word)
            bits &= bits - 1
    return best
