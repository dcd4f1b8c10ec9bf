"""The multi-granular ∝SVM beside a LIBLINEAR refit loop, on generated bags.

The peer runs the same loop and label step, with the hinge loss, instance weights and tolerance 0.1. The time to build
its matrix is left out, and all of our set-up is counted. It is too slow for the whole grid, so it runs the five cells
of SAMPLE, which hold each C and each Cp once.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.generated_bags import generate_bags, generate_labels
from benchmarks.timing import Comparison, timed
from vidence.learn.bags import Bags, starts_of
from vidence.learn.linear.liblinear import LiblinearSolver
from vidence.learn.mil.pooling import frame_scores, pool
from vidence.learn.trainer import Cell, Fit, Trainer, linear_scores

VALUES = (0.01, 0.1, 1.0, 10.0, 100.0)
GRID = [(C, Cp) for C in VALUES for Cp in VALUES]
SAMPLE = [(0.01, 1.0), (0.1, 100.0), (1.0, 0.1), (10.0, 10.0), (100.0, 0.01)]
EVENTS = FOLDS = 3
METHOD = "multi_psvm"
PEER = "LIBLINEAR refit loop"


@dataclass(frozen=True)
class Study:
    name: str
    train: Bags
    test: Bags
    train_labels: np.ndarray
    test_labels: np.ndarray

    def without_fold(self, event: int, fold: int) -> np.ndarray:
        labels = self.train_labels[event].copy()
        labels[np.argsort(labels, kind="stable")[fold::FOLDS]] = 0
        return labels

    def test_ap(self, event: int, fit: Fit) -> float:
        return _average_precisions(self.test, self.test_labels[event], np.arange(len(self.test)), [fit])[0]


def run(quick: bool = False) -> Iterator[Comparison]:
    _warm_up()
    videos, frames = (150, 10) if quick else (500, 79)
    for dense in (False, True):
        study = _study(videos, frames, dense)
        peer = Trainer(study.train, METHOD, engine="reference")
        yield _one_fit(study, peer)
        yield _whole_grid(study, peer)


def _study(videos: int, frames: int, dense: bool) -> Study:
    labels = [generate_labels(videos, EVENTS, seed=0), generate_labels(2 * videos, EVENTS, seed=1)]
    train, test = (generate_bags(part, dense, frames, seed) for seed, part in enumerate(labels))
    name = f"{train.bag_starts[-1]:,} generated {'dense 384-d' if dense else 'sparse'} frames"
    return Study(name, train, test, *labels)


def _warm_up() -> None:
    bags = Bags.from_list([np.eye(2), -np.eye(2)])
    for engine in ("fast", "reference"):
        fit = _fit(Trainer(bags, METHOD, engine=engine), np.array([1, -1]), (1.0, 1.0))
    frame_scores(bags, fit.coef[None], np.zeros(1))


def _fit(trainer: Trainer, labels: np.ndarray, cell: Cell) -> Fit:
    return dict(trainer.fit_cells(labels, [cell]))[cell]


def _timed_peer(peer: Trainer, labels: np.ndarray, cell: Cell) -> tuple[float, Fit]:
    set_up, _ = timed(lambda: LiblinearSolver(peer.instances.of_bags(np.flatnonzero(labels))).matrix.shape)
    seconds, fit = timed(lambda: _fit(peer, labels, cell))
    return seconds - set_up, fit


def _average_precisions(bags: Bags, labels: np.ndarray, which: np.ndarray, fits: list[Fit]) -> list[float]:
    scores = linear_scores(bags, fits, which)
    pooled = pool(scores, starts_of(bags.lengths[which]), "mean")
    return [average_precision_score(labels[which], column) for column in pooled.T]


def _one_fit(study: Study, peer: Trainer) -> Comparison:
    def measure(event: int, cell: Cell) -> list[tuple[float, ...]]:
        labels = study.train_labels[event]
        runs = _timed_peer(peer, labels, cell), timed(lambda: _fit(Trainer(study.train, METHOD), labels, cell))
        return [(seconds, fit.objective, study.test_ap(event, fit), fit.collapsed) for seconds, fit in runs]

    seconds, objectives, aps, collapses = np.array([measure(n % EVENTS, cell) for n, cell in enumerate(SAMPLE)]).T
    excess = objectives[1] / objectives[0] - 1
    (peer_ap, ap), (peer_collapses, our_collapses) = aps.mean(axis=1), collapses.sum(axis=1)
    quality = (
        f"objective {excess.min():+.1%} to {excess.max():+.1%}; test AP {ap:.3f} against {peer_ap:.3f}; "
        f"{our_collapses:.0f} collapses against {peer_collapses:.0f}"
    )
    same = excess.max() <= 0.01 and ap >= peer_ap - 0.01 and our_collapses <= peer_collapses
    work = f"One multi-granular fit, median of {len(SAMPLE)} cells, {study.name}"
    return Comparison(work, PEER, *np.median(seconds, axis=1), 10, quality, bool(same))


def _cross_validate(study: Study) -> list[Cell]:
    """The best cell of each event, among those that never collapse."""
    trainer, chosen = Trainer(study.train, METHOD), []
    for event in range(EVENTS):
        precision = np.zeros(len(GRID))
        for fold in range(FOLDS):
            labels = study.without_fold(event, fold)
            by_cell = dict(trainer.fit_cells(labels, GRID))
            fits = [by_cell[cell] for cell in GRID]
            precision += _average_precisions(study.train, study.train_labels[event], np.flatnonzero(labels == 0), fits)
            precision[[fit.collapsed for fit in fits]] = -np.inf
        chosen.append(GRID[precision.argmax()])
    return chosen


def _whole_grid(study: Study, peer: Trainer) -> Comparison:
    seconds, chosen = timed(lambda: _cross_validate(study))
    sample = [_timed_peer(peer, study.without_fold(n % EVENTS, n % FOLDS), cell)[0] for n, cell in enumerate(SAMPLE)]
    peer_map, our_map = (
        np.mean([study.test_ap(e, _fit(trainer, study.train_labels[e], cell)) for e, cell in enumerate(chosen)])
        for trainer in (peer, Trainer(study.train, METHOD))
    )
    fits = EVENTS * FOLDS * len(GRID)
    return Comparison(
        f"5x5 grid, {FOLDS} folds, {EVENTS} events, {study.name}",
        f"{PEER}, scaled from {len(SAMPLE)} of the {fits} fits",
        np.mean(sample) * fits,
        seconds,
        30,
        f"test mAP {our_map:.3f} against {peer_map:.3f}, both refitted at the cells that our search chose",
        bool(our_map >= peer_map - 0.01),
    )
