"""Concept detectors on the words spoken around a shot: a linear SVM on tf-idf vectors.

    x_t = [the shot has word t] · log(1 + shots / shots with t),   scaled to unit length

Words that fewer than two training shots have are left out. Each class carries half of the total cost. A shot without
any known word is not trained on, and its score is NaN.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from vidence.learn.bags import Bags
from vidence.learn.bank_detector import BankSettings, Detector
from vidence.learn.concept.samples import number_groups
from vidence.learn.concept.search import search_grid
from vidence.learn.folds import shot_folds
from vidence.learn.kernel.svm import Solution
from vidence.learn.kernel_scoring import Machine
from vidence.learn.linear.flat_models import has_both_classes
from vidence.learn.linear.solver import LinearSolver
from vidence.learn.mil.instances import window_instances

_COSTS = np.array([0.03, 0.3, 3.0])


def word_weights(train: sparse.csr_array) -> np.ndarray:
    """From a matrix of 0 and 1, shots x words."""
    shots = train.sum(axis=0)
    return np.log1p(np.count_nonzero(np.diff(train.indptr)) / np.maximum(shots, 1)) * (shots >= 2)


def tf_idf(words: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """A column for each word that has a weight."""
    known = np.flatnonzero(weights)
    X = sparse.csr_array(words[:, known].multiply(weights[known]))
    X.data /= np.repeat(np.sqrt(X.power(2).sum(axis=1)), np.diff(X.indptr))
    return X.astype(np.float32).sorted_indices()


def train_text_detectors(
    X: sparse.csr_array, Y: np.ndarray, settings: BankSettings, groups: np.ndarray
) -> Iterator[tuple[int, Detector]]:
    """A detector for every column; its `support` lists words. Without two classes to tell apart, it scores 0."""
    spoken = np.flatnonzero(np.diff(X.indptr))
    solver = LinearSolver(window_instances(Bags.from_list([X[spoken]]), (1,))) if len(spoken) else None
    numbers = number_groups(groups[spoken])
    for column, labels in enumerate(Y[spoken].T):
        out_of_fold = np.full(X.shape[0], np.nan, np.float32)
        out_of_fold[spoken] = 0
        if solver is None or not has_both_classes(labels):
            nothing = np.empty(0, np.int64), np.empty(0), 0.0
            yield column, Detector(0.0, *nothing, np.nan, np.full((len(_COSTS), 1), np.nan), out_of_fold, 0.0, 0.0)
            continue
        folds = shot_folds(labels, numbers, settings.folds)
        held_out = (folds == np.arange(folds.max() + 1)[:, None]) & (labels != 0)
        search = search_grid(_Fitter(solver, labels), labels, held_out, _COSTS, np.zeros(1))
        out_of_fold[spoken] = np.array([fold.scores for fold in search.folds])[folds, np.arange(len(folds))]
        labelled, final = out_of_fold[spoken[labels != 0]].astype(np.float64), search.final
        used = np.flatnonzero(final.coefficients)
        svm = 0.0, used, final.coefficients[used], final.intercept
        yield column, Detector(*svm, search.C, search.table, out_of_fold, labelled.mean(), labelled.std())


def score_text(svms: Sequence[Machine], X: sparse.csr_array) -> np.ndarray:
    """Raw decision values, shots x SVMs."""
    weights = np.zeros((X.shape[1], len(svms)))
    for column, svm in enumerate(svms):
        weights[svm.support, column] = svm.coefficients
    scores = X @ weights + [svm.intercept for svm in svms]
    scores[np.diff(X.indptr) == 0] = np.nan
    return scores.astype(np.float32)


class _Fitter:
    """Its solutions' coefficients are those of the words."""

    def __init__(self, solver: LinearSolver, labels: np.ndarray) -> None:
        self._solver, self._labels = solver, labels

    def paths(self, gamma: float, Cs: np.ndarray, trained: np.ndarray) -> Iterator[list[Solution]]:
        return (list(self._path(Cs, self._labels * mask)) for mask in trained)

    def refit(self, gamma: float, C: float, folds: list[Solution]) -> Solution:
        return next(self._path(np.array([C]), self._labels))

    def _path(self, Cs: np.ndarray, labels: np.ndarray) -> Iterator[Solution]:
        positives, negatives, fit = (labels > 0).sum(), (labels < 0).sum(), None
        for C in Cs:
            if positives and negatives:
                costs = C * np.abs(labels) * (positives + negatives) / (2 * np.where(labels > 0, positives, negatives))
                fit = self._solver.solve(labels, costs, fit)
                yield Solution(fit.coef, fit.scores - fit.intercept, fit.intercept)
            else:
                yield Solution(np.empty(0), np.zeros(len(labels)), 0.0)
