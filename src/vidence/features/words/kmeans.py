"""Lloyd's k-means on SIFT descriptors, with centres rounded to bytes.

Each round assigns every descriptor to its nearest centre and moves each centre to the rounded mean of its descriptors,
which is the best whole-numbered point for them, so Σ ‖x − c(x)‖² never rises. Rounding costs about 128 / 12 a
descriptor, of some 50,000. All is integer arithmetic, so a seed gives one codebook on every machine.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vidence._native.jit import compiled
from vidence.errors import InputError
from vidence.features.words.codebook import Codebook, as_bytes, checked_rows
from vidence.features.words.nearest import LENGTH, WordSearch

ITERATIONS = 15


def train_codebook(
    descriptors: np.ndarray, words: int = 5000, seed: int = 0, iterations: int = ITERATIONS, threads: int = 1
) -> Codebook:
    """A codebook of exactly `words` uint8 centres. About 40 descriptors a word are enough.

    With fewer distinct descriptors than words, each becomes a word, and the remaining words are repeats that are
    never assigned.
    """
    points = as_bytes(checked_rows(descriptors, "descriptors"))
    if points is None or points.shape[1] != LENGTH:
        raise InputError(f"a codebook is trained on SIFT descriptors: rows of {LENGTH} whole numbers from 0 to 255")
    if not len(points):
        raise InputError("there are no descriptors to train a codebook on")
    if words < 1:
        raise InputError(f"a codebook needs at least one word, not {words}")
    points = np.array(points, order="C")
    centres = _first_distinct(points, np.random.default_rng(seed).permutation(len(points)), words)
    if len(centres) < words:
        return Codebook(np.resize(centres, (words, LENGTH)))
    for _ in range(iterations):
        with ThreadPoolExecutor(threads) as pool:
            parts = pool.map(WordSearch(centres), np.array_split(points, threads))
        nearest, distances = map(np.concatenate, zip(*parts, strict=True))
        sizes = np.bincount(nearest, minlength=words)[:, None]
        sums = np.zeros((words, LENGTH), np.int64)
        _add_rows(points, nearest, sums)
        moved = ((2 * sums + sizes) // np.maximum(2 * sizes, 1)).astype(np.uint8)
        if len(unused := np.flatnonzero(sizes == 0)):
            moved[unused] = _first_distinct(points, np.argsort(-distances, kind="stable"), len(unused))
        if np.array_equal(moved, centres):
            break
        centres = moved
    return Codebook(centres)


def _first_distinct(points: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` different points. Flat picture areas give the same descriptor many times."""
    firsts: dict[bytes, int] = {}
    for index in order:
        firsts.setdefault(points[index].tobytes(), index)
        if len(firsts) == count:
            break
    return points[list(firsts.values())]


@compiled()
def _add_rows(points: np.ndarray, nearest: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(points)):
        total = sums[nearest[row]]
        for i in range(LENGTH):
            total[i] += points[row, i]
