"""Concept detectors whose kernel comes from any distance between shots: K = exp(-γ d), or K = 1 - d.

Such distances cost far more than the solver, so the concepts share them. A distance must have the same bits in either
direction and in any block; then no result depends on the memory budget, the threads or the other concepts.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from vidence.learn.bank_detector import BankSettings, Detector, checked_labels
from vidence.learn.bank_training import DEFAULT_MEMORY, train_in_space
from vidence.learn.concept.search import Fitter, SharedKernelFitter
from vidence.learn.kernel.rows import KernelRows, RowCache
from vidence.learn.kernel_scoring import Machine

_SHOTS_AT_ONCE = 256


@dataclass(frozen=True)
class PairwiseKernel:
    distances: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    """distances(A, rows, B, columns) gives those from A[rows] to B[columns], as float32 of about 1."""
    exponential: bool
    """Otherwise K = 1 - d, and γ plays no part."""

    def train(
        self,
        X: np.ndarray,
        Y: ArrayLike,
        settings: BankSettings,
        groups: ArrayLike | None = None,
        memory: int = DEFAULT_MEMORY,
        threads: int = 1,
    ) -> Iterator[tuple[int, Detector]]:
        """As `train_detectors`, with the same samples and folds."""
        settings = settings if self.exponential else replace(settings, gamma=[1.0])
        space = partial(_Pairs, self, X, threads)
        return train_in_space(space, checked_labels(Y, len(X)), settings, groups, memory, threads)

    def score(self, svms: Sequence[Machine], trained_on: np.ndarray, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """Raw decision values, shots x SVMs."""
        distances = partial(self.distances, trained_on)
        return _scores(self, svms, lambda rows, shots: distances(rows, X, shots), np.arange(len(X)), threads)


def _scores(
    kernel: PairwiseKernel,
    svms: Sequence[Machine],
    distances: Callable[[np.ndarray, np.ndarray], np.ndarray],
    shots: np.ndarray,
    threads: int,
) -> np.ndarray:
    support, places = np.unique(np.concatenate([svm.support for svm in svms]), return_inverse=True)
    starts = np.cumsum([0, *(len(svm.support) for svm in svms)])
    terms = np.concatenate([svm.coefficients for svm in svms]), places, starts
    weights = sparse.csr_array(terms, (len(svms), len(support)))  # sums each SVM's terms in its own order
    gammas, intercepts = np.array([(svm.gamma, svm.intercept) for svm in svms]).T
    by_gamma = {gamma: weights[np.flatnonzero(gammas == gamma)] for gamma in np.unique(gammas).tolist()}
    scores = np.empty((len(shots), len(svms)), np.float32)

    def score_block(first: int) -> None:
        rows = slice(first, first + _SHOTS_AT_ONCE)
        block = distances(support, shots[rows])
        for gamma, some in by_gamma.items():
            sums = some @ (np.exp(-gamma * block) if kernel.exponential else 1 - block)
            scores[rows, gammas == gamma] = sums.T + intercepts[gammas == gamma]

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(score_block, range(0, len(shots), _SHOTS_AT_ONCE)))
    return scores


class _Pairs:
    """Holds the distances from the most often sampled shots to all shots, as far as the memory allows."""

    dimensions = 1

    def __init__(
        self,
        kernel: PairwiseKernel,
        X: np.ndarray,
        threads: int,
        order: np.ndarray,
        samples: list[tuple[np.ndarray, np.ndarray]],
        memory: int,
    ) -> None:
        self._kernel, self._X, self._order = kernel, X, order
        uses = np.bincount(np.concatenate([members for members, _ in samples]), minlength=len(X))
        wanted = np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), memory // (4 * len(X)))]
        self._held, self._slots = np.empty((len(wanted), len(X)), np.float32), np.full(len(X), -1)
        self.held_bytes = self._held.nbytes
        with ThreadPoolExecutor(threads) as pool:
            for first in range(0, len(wanted), _SHOTS_AT_ONCE):
                rows = wanted[first : first + _SHOTS_AT_ONCE]
                blocks = pool.map(partial(self._between, rows), np.array_split(np.arange(len(X)), threads))
                self._held[first : first + len(rows)] = np.hstack(list(blocks))
                self._slots[rows] = first + np.arange(len(rows))

    def _between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        block = np.empty((len(rows), len(columns)), np.float32)
        held_rows, held_columns = self._slots[rows] >= 0, self._slots[columns] >= 0
        block[held_rows] = self._held[np.ix_(self._slots[rows[held_rows]], columns)]
        if len(rest := rows[~held_rows]):
            block[np.ix_(~held_rows, held_columns)] = self._held[np.ix_(self._slots[columns[held_columns]], rest)].T
            computed = self._kernel.distances(self._X, self._order[rest], self._X, self._order[columns[~held_columns]])
            block[np.ix_(~held_rows, ~held_columns)] = computed
        return block

    def fitter(self, members: np.ndarray, labels: np.ndarray, workspace: np.ndarray) -> Fitter:
        def fill(rows: np.ndarray, out: np.ndarray, slots: np.ndarray) -> None:
            out[slots, : len(members)] = self._between(members[rows], members)
            out[slots, len(members) :] = 0

        kind = SharedKernelFitter if self._kernel.exponential else _ComplementFitter
        return kind(lambda memory: RowCache(len(members), np.float32, memory, fill), 1, labels, workspace)

    def scores(self, svms: Sequence[Machine], shots: np.ndarray, threads: int) -> np.ndarray:
        return _scores(self._kernel, svms, self._between, shots, threads)


class _ComplementFitter(SharedKernelFitter):
    def _kernel(self, gamma: float, coarse: bool) -> KernelRows:
        def fill(rows: np.ndarray, out: np.ndarray, slots: np.ndarray) -> None:
            held = self._distances.hold(rows)
            out[slots] = 1 - self._distances.values[held]

        size = self._distances.size
        return KernelRows(RowCache(size, np.float32, self._kernel_memory, fill), np.ones(size, np.float32))
