"""Spatial pyramid matching (Lazebnik, Schmid and Ponce 2006), over several lexicons at once.

Level l cuts the picture into 2^l x 2^l cells. With I_l the number of words that two pictures share, cell by cell,

    K = mean over lexicons of (I_0 / 4 + I_1 / 4 + I_2 / 2) / words in a picture

so a match counts more, the finer the level at which it is first found, and K(x, x) = 1. All sums are whole numbers.
"""

from collections.abc import Sequence

import numpy as np

from vidence._native.jit import compiled
from vidence.errors import InputError

_WEIGHTS = (1, 1, 2)
_ROWS_IN_CACHE = 16


def spatial_pyramids(words: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """From words, pictures x lexicons x rows x columns, to a row of weighted counts for each picture."""
    _, lexicons, height, width = words.shape
    if sum(_WEIGHTS) * lexicons * height * width >= 2**16:
        raise InputError(f"a pyramid holds fewer than {2**16 // sum(_WEIGHTS):,} words, over all its lexicons")
    firsts = np.cumsum([0, *sizes])
    pyramids = np.empty((len(words), firsts[-1] * sum(4**level for level in range(len(_WEIGHTS)))), np.uint16)
    bins, cells = [], 0
    for side in (2**level for level in range(len(_WEIGHTS))):
        cell = (np.arange(height) * side // height * side)[:, None] + np.arange(width) * side // width
        bins.append((cells + cell) * firsts[-1] + firsts[:-1, None, None])
        cells += side**2
    repeated = np.repeat(bins, _WEIGHTS, axis=0)
    for pyramid, picture in zip(pyramids, words, strict=True):
        pyramid[:] = np.bincount((repeated + picture).ravel(), minlength=len(pyramid))
    return pyramids


def pyramid_distances(A: np.ndarray, rows: np.ndarray, B: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """1 - K between the pyramids A[rows] and B[columns], which are of equally many words."""
    shared = np.empty((len(rows), len(columns)), np.float32)
    _intersect(A, np.ascontiguousarray(rows, np.int64), B, np.ascontiguousarray(columns, np.int64), shared)
    return 1 - shared / np.float32(A[0].sum())


@compiled()
def _intersect(A: np.ndarray, rows: np.ndarray, B: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    last = len(rows) - 1
    for block in range(0, len(rows), _ROWS_IN_CACHE):
        for c in range(len(columns)):
            b = B[columns[c]]
            for r0 in range(block, min(block + _ROWS_IN_CACHE, len(rows)), 4):
                r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
                a0, a1, a2, a3 = A[rows[r0]], A[rows[r1]], A[rows[r2]], A[rows[r3]]
                s0 = s1 = s2 = s3 = np.uint16(0)
                for k in range(len(b)):  # 16-bit sums fill a vector with twice as many terms
                    s0, s1 = np.uint16(s0 + min(a0[k], b[k])), np.uint16(s1 + min(a1[k], b[k]))
                    s2, s3 = np.uint16(s2 + min(a2[k], b[k])), np.uint16(s3 + min(a3[k], b[k]))
                out[r0, c], out[r1, c], out[r2, c], out[r3, c] = s0, s1, s2, s3
