"""The paper's own engine, LIBSVM as scikit-learn ships it, on the same samples and folds as ours."""

from collections.abc import Iterator

import numpy as np
from sklearn.svm import SVC

from vidence.learn.kernel.svm import Solution
from vidence.learn.linear.flat_models import has_both_classes


class LibsvmFitter:
    def __init__(self, vectors: np.ndarray, labels: np.ndarray, memory: int) -> None:
        self._vectors, self._labels, self._cache_megabytes = vectors, labels, max(memory / 2**20, 1)

    def paths(self, gamma: float, Cs: np.ndarray, trained: np.ndarray) -> Iterator[list[Solution]]:
        return ([self._fit(gamma, C, mask) for C in Cs] for mask in trained)

    def refit(self, gamma: float, C: float, folds: list[Solution]) -> Solution:
        return self._fit(gamma, C, np.ones(len(self._labels), bool))

    def _fit(self, gamma: float, C: float, trained: np.ndarray) -> Solution:
        labels = self._labels[trained]
        coefficients, sums = np.zeros((2, len(trained)))
        if not has_both_classes(labels):
            return Solution(coefficients, sums, float(np.sign(labels.sum())))
        svc = SVC(C=C, gamma=gamma, cache_size=self._cache_megabytes).fit(self._vectors[trained], labels)
        coefficients[np.flatnonzero(trained)[svc.support_]] = svc.dual_coef_[0]
        if not trained.all():
            sums[~trained] = svc.decision_function(self._vectors[~trained]) - svc.intercept_[0]
        return Solution(coefficients, sums, float(svc.intercept_[0]))
