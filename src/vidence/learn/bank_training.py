"""Training of the detectors of one feature, as in Section 2.3 of Columbia374."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from vidence._native.simd import padded
from vidence.errors import InputError
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bank_detector import BankSettings, Detector, checked_labels, untrainable
from vidence.learn.concept.samples import number_groups, sample_shots, shot_order
from vidence.learn.concept.search import Fitter, Search, SharedKernelFitter, search_grid
from vidence.learn.folds import shot_folds
from vidence.learn.kernel.rbf import Points
from vidence.learn.kernel.rows import SharedDistances
from vidence.learn.kernel.svm import Solution
from vidence.learn.kernel_scaling import Scaler, checked_features
from vidence.learn.kernel_scoring import Machine, score_detectors

DEFAULT_MEMORY = 4 * 2**30
_CONCEPTS_AT_ONCE = 32  # they share the pass that scores the shots outside their samples


class Space(Protocol):
    """The training shots, numbered in the random order, as one kind of kernel sees them."""

    dimensions: int
    """The default values of γ are divided by it."""
    held_bytes: int

    def fitter(self, members: np.ndarray, labels: np.ndarray, workspace: np.ndarray) -> Fitter: ...

    def scores(self, svms: Sequence[Machine], shots: np.ndarray, threads: int) -> np.ndarray: ...


MakeSpace = Callable[[np.ndarray, list[tuple[np.ndarray, np.ndarray]], int], Space]
"""From the shots' order, each concept's sample with its labels, and the bytes that the concepts may share."""


def train_detectors(
    X: ArrayLike,
    Y: ArrayLike,
    settings: BankSettings,
    groups: ArrayLike | None = None,
    memory: int = DEFAULT_MEMORY,
    threads: int = 1,
) -> Iterator[tuple[int, Detector]]:
    """Yield (column of Y, detector) in column order, as each batch of concepts finishes.

    `X` is standardised already (see `Scaler`). In `Y`, shots x concepts, 1 is positive, -1 negative and 0 unlabelled.
    The columns that `untrainable` lists are passed over. A detector depends on X, its own column, the settings and the
    groups alone: not on other columns, on `threads`, or on `memory`, the bytes allowed for distances and kernels.
    """
    X = checked_features(X)
    space = partial(_Vectors, X, settings.engine)
    return train_in_space(space, checked_labels(Y, len(X)), settings, groups, memory, threads)


class Learner(NamedTuple):
    """A way to train and apply detectors, bound to its training shots."""

    key: str
    """A digest of the numbers that it trains on, and of the code that trains."""
    train: Callable[[np.ndarray, BankSettings, np.ndarray], Iterator[tuple[int, Detector]]]
    """From labels, settings and groups, as `train_detectors`."""
    score: Callable[[Sequence[Machine], Any], np.ndarray]
    """Raw decision values of further shots, shots x detectors."""


def rbf_learner(X: np.ndarray, memory: int, threads: int) -> Learner:
    scaler = Scaler.fit(X)
    scaled = scaler(X)
    return Learner(
        digest(array_digest(scaled), code_digest(__name__)),
        partial(train_detectors, scaled, memory=memory, threads=threads),
        lambda svms, shots: score_detectors(svms, scaled, shots, scaler, threads),
    )


def train_in_space(
    space: MakeSpace, Y: np.ndarray, settings: BankSettings, groups: ArrayLike | None, memory: int, threads: int
) -> Iterator[tuple[int, Detector]]:
    """`train_detectors` with any kernel."""
    groups = np.arange(len(Y)) if groups is None else np.asarray(groups)
    if groups.shape != (len(Y),):
        raise InputError(f"groups: one is needed for each of the {len(Y)} shots, but the shape is {groups.shape}")
    if not (memory >= 0 and threads >= 1):
        raise InputError(f"memory is a number of bytes and threads is 1 or more, but they are {memory} and {threads}")
    skipped = untrainable(Y, settings.min_positives)
    columns = [column for column in range(Y.shape[1]) if column not in skipped]
    return _Training(space, Y, settings, groups, columns, int(memory), threads).detectors() if columns else iter(())


class _Vectors:
    """The space of the RBF kernel."""

    def __init__(
        self, X: np.ndarray, engine: str, order: np.ndarray, samples: list[tuple[np.ndarray, np.ndarray]], memory: int
    ) -> None:
        self.points, self.dimensions, self.engine = Points(X[order]), X.shape[1], engine
        shared = 0
        if engine == "vidence" and len(samples) >= 3:  # as many of the first shots as most samples hold
            reaches = [members[labels < 0][-1] + 1 for members, labels in samples]
            shared = min(int(np.median(reaches)), math.isqrt(memory // 4))
        self.shared, self.held_bytes = SharedDistances(self.points, shared), 4 * shared**2

    def fitter(self, members: np.ndarray, labels: np.ndarray, workspace: np.ndarray) -> Fitter:
        if self.engine == "reference":
            from vidence.learn.concept.reference import LibsvmFitter

            return LibsvmFitter(self.points.vectors[members], labels, len(workspace))
        return SharedKernelFitter(partial(self.shared.among, members), self.dimensions, labels, workspace)

    def scores(self, svms: Sequence[Machine], shots: np.ndarray, threads: int) -> np.ndarray:
        return score_detectors(svms, self.points.vectors, self.points.vectors[shots], threads=threads)


@dataclass(frozen=True)
class _Concept:
    """Shots are numbered in the random order."""

    column: int
    members: np.ndarray
    folds: np.ndarray
    search: Search


class _Training:
    def __init__(
        self,
        space: MakeSpace,
        Y: np.ndarray,
        settings: BankSettings,
        groups: np.ndarray,
        columns: list[int],
        memory: int,
        threads: int,
    ) -> None:
        self.settings, self.columns, self.threads = settings, columns, threads
        self.order = shot_order(len(Y), settings.seed)
        self.labels = np.ascontiguousarray(Y[self.order].T)
        self.groups = number_groups(groups[self.order])
        self.samples = {column: sample_shots(self.labels[column], settings.negatives) for column in columns}

        samples = [(members, self.labels[column, members]) for column, members in self.samples.items()]
        self.space = space(self.order, samples, memory // 3)
        largest = padded(max(len(members) for members in self.samples.values()))
        self.workspaces: SimpleQueue[np.ndarray] = SimpleQueue()
        for _ in range(threads):  # room for a float32 distance matrix and kernel, if the budget allows
            self.workspaces.put(np.empty(min((memory - self.space.held_bytes) // threads, 8 * largest**2), np.uint8))

    def detectors(self) -> Iterator[tuple[int, Detector]]:
        for first in range(0, len(self.columns), _CONCEPTS_AT_ONCE):
            with ThreadPoolExecutor(self.threads) as pool:
                concepts = list(pool.map(self._search, self.columns[first : first + _CONCEPTS_AT_ONCE]))
            for concept, scores in zip(concepts, self._out_of_fold(concepts), strict=True):
                yield concept.column, self._detector(concept, scores)

    def _search(self, column: int) -> _Concept:
        members = self.samples[column]
        labels = self.labels[column, members]
        folds = shot_folds(self.labels[column], self.groups, self.settings.folds)
        held_out = folds[members] == np.arange(folds.max() + 1)[:, None]
        workspace = self.workspaces.get()
        try:
            fitter = self.space.fitter(members, labels, workspace)
            search = search_grid(fitter, labels, held_out, *self.settings.grid(self.space.dimensions))
        finally:
            self.workspaces.put(workspace)
        return _Concept(column, members, folds, search)

    def _out_of_fold(self, concepts: list[_Concept]) -> Iterator[np.ndarray]:
        """The search has scored each concept's sample. Its fold models score the other shots here."""
        shots = len(self.order)
        samples_holding = np.bincount(np.concatenate([concept.members for concept in concepts]), minlength=shots)
        others = np.flatnonzero(samples_holding < len(concepts))
        svms = [_svm(c.search.gamma, c.members, fold) for c in concepts for fold in c.search.folds]
        scored = self.space.scores(svms, others, self.threads)
        first = 0
        for concept in concepts:
            scores = np.empty(shots, np.float32)
            scores[others] = scored[np.arange(len(others)), first + concept.folds[others]]
            sampled = np.array([fold.scores for fold in concept.search.folds])
            scores[concept.members] = sampled[concept.folds[concept.members], np.arange(len(concept.members))]
            first += len(concept.search.folds)
            yield scores

    def _detector(self, concept: _Concept, scores: np.ndarray) -> Detector:
        search = concept.search
        svm = _svm(search.gamma, self.order[concept.members], search.final)
        labelled = scores[self.labels[concept.column] != 0].astype(np.float64)
        out_of_fold = np.empty_like(scores)
        out_of_fold[self.order] = scores
        return Detector(
            **vars(svm),
            C=search.C,
            table=search.table,
            out_of_fold=out_of_fold,
            mean=float(labelled.mean()),
            deviation=float(labelled.std()),
        )


def _svm(gamma: float, rows: np.ndarray, solution: Solution) -> Machine:
    support = np.flatnonzero(solution.coefficients)
    support = support[np.argsort(rows[support])]
    return Machine(gamma, rows[support], solution.coefficients[support], solution.intercept)
