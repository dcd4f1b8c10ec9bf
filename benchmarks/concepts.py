"""The concept bank (grid search, refit and scoring) against LIBSVM and scikit-learn-intelex, on synthetic shots.

The peers get our negative samples and folds, a cache that holds their whole kernel, and a loose tolerance while
searching. They are spared the out-of-fold scores of the unsampled shots, which our time includes.

Where cells nearly tie, solvers choose differently, and a concept's AP moves by up to 0.03 either way. The closest
comparison of quality is therefore the one on all concepts.

`python -m benchmarks.concepts` runs Columbia374's full size instead, in two processes.
"""

import importlib.util
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC

from benchmarks.generated_shots import Shots, generate
from benchmarks.timing import Comparison, timed
from vidence.learn.bank import ConceptBank
from vidence.learn.bank_detector import BankSettings
from vidence.learn.concept.fusion import sigmoid
from vidence.learn.concept.samples import number_groups, sample_shots, shot_order
from vidence.learn.concept.search import search_grid
from vidence.learn.folds import shot_folds
from vidence.learn.kernel.svm import TOLERANCE, Solution
from vidence.learn.kernel_scaling import Scaler
from vidence.metrics.ranking import average_precision

SETTINGS = BankSettings()
PEER_SEARCH_TOLERANCE = 0.03  # about where ours, a tenth of the scores' deviation, falls on these shots
MAX_MAP_DIFFERENCE = 0.005


class Peer:
    """An SVC class as a `Fitter` that can also score new shots."""

    def __init__(self, svc: Callable[..., Any], vectors: np.ndarray, labels: np.ndarray) -> None:
        self.svc, self.vectors, self.labels = partial(svc, cache_size=2000), vectors, labels

    def paths(self, gamma: float, Cs: np.ndarray, trained: np.ndarray) -> Iterator[list[Solution]]:
        for mask, (inside, outside) in zip(trained, self.inputs(gamma, trained), strict=True):
            scores = np.zeros((len(Cs), len(mask)))
            for row, C in zip(scores, Cs, strict=True):
                model = self.svc(C=C, gamma=gamma, tol=PEER_SEARCH_TOLERANCE).fit(inside, self.labels[mask])
                row[~mask] = model.decision_function(outside)
            yield [Solution(np.empty(0), row, 0.0) for row in scores]

    def refit(self, gamma: float, C: float, folds: list[Solution]) -> Solution:
        ((inside, _),) = self.inputs(gamma, np.ones((1, len(self.labels)), bool))
        self.model = self.svc(C=C, gamma=gamma, tol=TOLERANCE).fit(inside, self.labels)
        return folds[0]

    def inputs(self, gamma: float, trained: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((self.vectors[mask], self.vectors[~mask]) for mask in trained)

    def scores(self, shots: np.ndarray) -> np.ndarray:
        return self.model.decision_function(shots)


class PrecomputedPeer(Peer):
    """LIBSVM with the kernel taken out of its hands: one matrix product serves the whole grid."""

    def __init__(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        super().__init__(partial(SVC, kernel="precomputed"), vectors, labels)
        self.distances = euclidean_distances(vectors.astype(np.float64), squared=True)

    def inputs(self, gamma: float, trained: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        kernel = np.exp(-gamma * self.distances)
        return ((kernel[np.ix_(mask, mask)], kernel[np.ix_(~mask, mask)]) for mask in trained)

    def scores(self, shots: np.ndarray) -> np.ndarray:
        kernel = rbf_kernel(shots, self.vectors[self.model.support_], float(self.model.gamma))
        return kernel @ self.model.dual_coef_[0].astype(np.float32) + self.model.intercept_[0]


def peer_scores(make_peer: Callable[..., Peer], train: Shots, test: Shots, concepts: np.ndarray) -> np.ndarray:
    order = shot_order(len(train.labels), SETTINGS.seed)
    groups = number_groups(train.videos[order])
    scores = np.empty((len(train.features), len(test.labels), len(concepts)))
    for row, (name, matrix) in enumerate(train.features.items()):
        scaler = Scaler.fit(matrix)
        vectors, shots = scaler(matrix[order]), scaler(test.features[name])
        for column, labels in enumerate(train.labels[order][:, concepts].T):
            members = sample_shots(labels, SETTINGS.negatives)
            held_out = shot_folds(labels, groups, SETTINGS.folds)[members] == np.arange(SETTINGS.folds)[:, None]
            peer = make_peer(vectors[members], labels[members])
            search_grid(peer, labels[members], held_out, *SETTINGS.grid(matrix.shape[1]))
            scores[row, :, column] = peer.scores(shots)
    return sigmoid(scores).mean(axis=0)


def our_scores(train: Shots, test: Shots, concepts: slice = slice(None)) -> tuple[ConceptBank, np.ndarray]:
    bank = ConceptBank(fusion="paper").fit(train.features, train.labels[:, concepts], train.videos)
    return bank, bank.decision_function(test.features)


def mean_ap(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(np.mean([average_precision(*pair) for pair in zip(labels.T, scores.T, strict=True)]))


def support_share(bank: ConceptBank, labels: np.ndarray) -> float:
    """The mean share of a detector's training sample that ends as support vectors."""
    sizes = [len(sample_shots(column, SETTINGS.negatives)) for column in labels.T]
    return float(np.mean([len(d.support) / sizes[c] for ds in bank.detectors_.values() for c, d in ds.items()]))


def spread_by_frequency(labels: np.ndarray, count: int) -> np.ndarray:
    """The middle concept of each of `count` bands of frequency."""
    bands = np.array_split(np.argsort((labels > 0).sum(axis=0), kind="stable"), count)
    return np.array([band[len(band) // 2] for band in bands])


def run(quick: bool) -> Iterator[Comparison]:
    shots, concepts = (2_500, 4) if quick else (10_000, 20)
    peers: list[tuple[str, Callable[..., Peer], float | None, int]] = [
        ("LIBSVM", partial(Peer, SVC), 30, concepts // 4),
        ("LIBSVM on a precomputed kernel", PrecomputedPeer, None, concepts // 4),
    ]
    if importlib.util.find_spec("sklearnex"):
        from sklearnex.svm import SVC as IntelSVC

        peers.append(("scikit-learn-intelex", partial(Peer, partial(IntelSVC, n_jobs=1)), 10, concepts))

    small = generate(1_000, 100, 1)
    our_scores(*small)
    train, test = generate(shots, shots, concepts)
    our_seconds, (bank, ours) = timed(lambda: our_scores(train, test))
    for name, make_peer, target, count in peers:
        peer_scores(make_peer, *small, np.arange(1))
        sample = spread_by_frequency(train.labels, count)
        seconds, theirs = timed(partial(peer_scores, make_peer, train, test, sample))
        our_map, their_map = (mean_ap(test.labels[:, sample], scores) for scores in (ours[:, sample], theirs))
        yield Comparison(
            work=f"Concept bank: {concepts} concepts, 3 features, {shots:,} synthetic shots each to train and score",
            peer=name if count == concepts else f"{name}, scaled from {count} of the concepts, spread by frequency",
            peer_seconds=seconds * concepts / count,
            our_seconds=our_seconds,
            target=target,
            quality=f"test mAP {our_map:.4f} against {their_map:.4f} on those concepts, "
            f"{mean_ap(test.labels, ours):.3f} on all; {support_share(bank, train.labels):.0%} support vectors",
            same_quality=abs(our_map - their_map) <= MAX_MAP_DIFFERENCE,
        )


def _half_of_full_size(half: int) -> tuple[float, float, float]:
    train, test = generate(40_000, 150_000, 374)
    concepts = slice(half, None, 2)
    bank, scores = our_scores(train, test, concepts)
    peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    return mean_ap(test.labels[:, concepts], scores), support_share(bank, train.labels[:, concepts]), peak_gigabytes


def full_size() -> None:
    start = time.perf_counter()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        precisions, shares, peaks = zip(*pool.map(_half_of_full_size, (0, 1)), strict=True)
    print(
        "374 concepts, 3 features, 40,000 synthetic shots to train and 150,000 to score, 2 processes: "
        f"{(time.perf_counter() - start) / 60:.1f} minutes, peak memory {sum(peaks):.1f} GB in all, "
        f"test mAP {np.mean(precisions):.3f}, {np.mean(shares):.0%} support vectors"
    )


if __name__ == "__main__":
    full_size()
