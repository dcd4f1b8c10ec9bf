"""Decision values of many RBF SVMs, f(x) = Σ βᵢ exp(-γ |xᵢ - x|²) + b, in one pass over their support vectors.

The distance from a support vector to a shot is computed once, and its exponential once per γ. An SVM's terms are
added in its own order, so its scores depend neither on the other SVMs nor on the other shots.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import LANES, load, multiply_add, splat_at, store
from vidence.errors import InputError
from vidence.learn.kernel.rbf import Columns, Points, base_two_rate, kernel_shift, write_distances, write_kernel
from vidence.learn.kernel_scaling import Scaler, checked_features

_SHOTS = 4 * LANES
_VECTORS = 768  # the distances and kernel values of this many support vectors and shots stay in the CPU's cache
_SHOTS_PER_TASK = 8 * _SHOTS
_FLOAT32_WEIGHT = 512  # a sum moves to float64 before its coefficients can add up to more


@dataclass(frozen=True, eq=False)
class Machine:
    """One trained support vector machine with an RBF kernel."""

    gamma: float
    support: np.ndarray
    """Row numbers of the support vectors."""
    coefficients: np.ndarray
    """β: each support vector's multiplier times its label. A positive score means the concept."""
    intercept: float


def score_detectors(
    detectors: Sequence[Machine], vectors: np.ndarray, X: np.ndarray, scaler: Scaler | None = None, threads: int = 1
) -> np.ndarray:
    """Raw decision values, shots x detectors, as float32.

    `vectors` holds the standardised rows that the detectors' `support` refers to. `X` may be a memory map of any
    length; `scaler` standardises it piece by piece.
    """
    X = checked_features(X, dimensions=vectors.shape[1])
    scores = np.empty((len(X), len(detectors)), np.float32)
    if not len(detectors):
        return scores
    terms = _Terms(detectors, vectors)

    def score_piece(first: int) -> None:
        piece = X[first : first + _SHOTS_PER_TASK]
        scores[first : first + len(piece)] = terms.scores(Points(scaler(piece) if scaler else piece))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(score_piece, range(0, len(X), _SHOTS_PER_TASK)))
    return scores


class _Terms:
    """All SVMs' terms, ordered by block of support vectors, then γ, then SVM, then support vector."""

    def __init__(self, svms: Sequence[Machine], vectors: np.ndarray) -> None:
        support = np.concatenate([svm.support for svm in svms]).astype(np.int64)
        weights = np.concatenate([svm.coefficients for svm in svms]).astype(np.float32)
        counts = [len(svm.support) for svm in svms]
        if counts != [len(m.coefficients) for m in svms] or ((support < 0) | (support >= len(vectors))).any():
            raise InputError(f"the detectors do not belong to these {len(vectors)} support vectors")
        used = np.bincount(support, minlength=len(vectors)) > 0
        self.points = Points(vectors[used])
        gammas, gamma_of = np.unique([svm.gamma for svm in svms], return_inverse=True)
        self.rates = np.array([base_two_rate(gamma) for gamma in gammas])
        self.shifts = np.array([kernel_shift(gamma, vectors.shape[1]) for gamma in gammas])
        totals = np.array([np.sum(svm.coefficients, dtype=np.float64) for svm in svms])
        self.intercepts = np.array([svm.intercept for svm in svms]) + self.shifts[gamma_of] * totals
        self.by_gamma = np.argsort(gamma_of, kind="stable")
        self.gamma_starts = np.searchsorted(gamma_of[self.by_gamma], np.arange(len(gammas) + 1))
        largest = np.array([np.abs(svms[m].coefficients).max(initial=1) for m in self.by_gamma])
        self.float32_terms = np.clip(_FLOAT32_WEIGHT / largest, 2, 128).astype(np.int64)

        blocks, rows = np.divmod((np.cumsum(used) - 1)[support], _VECTORS)
        runs = blocks * len(svms) + np.repeat(np.argsort(self.by_gamma), counts)
        order = np.argsort(runs * _VECTORS + rows, kind="stable")
        self.rows, self.weights = rows[order].astype(np.uint16), weights[order]
        self.run_starts = np.searchsorted(runs[order], np.arange(-(-len(self.points) // _VECTORS) * len(svms) + 1))

    def scores(self, shots: Points) -> np.ndarray:
        columns = Columns(shots, np.resize(np.arange(len(shots)), -(-len(shots) // _SHOTS) * _SHOTS))
        sums = _sum_terms(
            self.points.vectors, self.points.norms, columns.panels, columns.norms,
            self.rates, self.shifts, self.gamma_starts, self.run_starts, self.rows, self.weights, self.float32_terms,
        )  # fmt: skip
        scores = np.empty((len(shots), len(self.intercepts)))
        scores[:, self.by_gamma] = sums.transpose(0, 2, 1).reshape(-1, len(self.intercepts))[: len(shots)]
        return scores + self.intercepts


@compiled()
def _sum_terms(
    vectors: np.ndarray,
    norms: np.ndarray,
    panels: np.ndarray,
    panel_norms: np.ndarray,
    rates: np.ndarray,
    shifts: np.ndarray,
    gamma_starts: np.ndarray,
    run_starts: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    float32_terms: np.ndarray,
) -> np.ndarray:
    svms, tiles = gamma_starts[-1], len(panel_norms) // _SHOTS
    sums, partial = np.zeros((tiles, svms, _SHOTS)), np.zeros((tiles, svms, _SHOTS), np.float32)
    pending = np.zeros((tiles, svms), np.int64)
    distances, values = np.empty((_VECTORS, _SHOTS), np.float32), np.empty((_VECTORS, _SHOTS), np.float32)
    for block in range((len(vectors) + _VECTORS - 1) // _VECTORS):
        members = np.arange(block * _VECTORS, min((block + 1) * _VECTORS, len(vectors)))
        slots = np.arange(len(members))
        for tile in range(tiles):
            tile_panels, tile_norms = panels[4 * tile : 4 * tile + 4], panel_norms[tile * _SHOTS :]
            write_distances(vectors, norms, members, tile_panels, tile_norms, distances, slots, np.int64(0))
            for g in range(len(rates)):
                runs = block * svms
                if run_starts[runs + gamma_starts[g]] < run_starts[runs + gamma_starts[g + 1]]:
                    write_kernel(distances, slots, rates[g], shifts[g], 1.0, values, slots)
                for m in range(gamma_starts[g], gamma_starts[g + 1]):
                    first, end, at = run_starts[runs + m], run_starts[runs + m + 1], (tile * svms + m) * _SHOTS
                    while first < end:
                        last = min(end, first + float32_terms[m] - pending[tile, m])
                        _add_terms(values, rows, weights, first, last, partial, at)
                        pending[tile, m] += last - first
                        first = last
                        if pending[tile, m] == float32_terms[m]:
                            pending[tile, m] = 0
                            for k in range(_SHOTS):
                                sums[tile, m, k] += partial[tile, m, k]
                                partial[tile, m, k] = 0
    for tile in range(tiles):
        for m in range(svms):
            for k in range(_SHOTS):
                sums[tile, m, k] += partial[tile, m, k]
    return sums


@compiled(inline="always")
def _add_terms(
    values: np.ndarray, rows: np.ndarray, weights: np.ndarray, first: int, last: int, partial: np.ndarray, at: int
) -> None:
    s0, s1 = load(partial, at), load(partial, at + LANES)
    s2, s3 = load(partial, at + 2 * LANES), load(partial, at + 3 * LANES)
    for term in range(first, last):
        weight, row = splat_at(weights, term), np.int64(rows[np.uintp(term)]) * _SHOTS
        s0 = multiply_add(weight, load(values, row), s0)
        s1 = multiply_add(weight, load(values, row + LANES), s1)
        s2 = multiply_add(weight, load(values, row + 2 * LANES), s2)
        s3 = multiply_add(weight, load(values, row + 3 * LANES), s3)
    store(partial, at, s0)
    store(partial, at + LANES, s1)
    store(partial, at + 2 * LANES, s2)
    store(partial, at + 3 * LANES, s3)
