"""The reference engine: LIBLINEAR's dual solver for the hinge loss, started afresh for each set of labels.

It is scikit-learn's copy of LIBLINEAR, which takes a weight per instance. It copies the instances in float64.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from vidence.learn.linear.rows import dense_matrix
from vidence.learn.linear.solver import LinearSolution
from vidence.learn.mil.instances import Instances

TOLERANCE = 0.1
"""LIBLINEAR's default. It bounds the projected gradient."""
MAX_EPOCHS = 1000
_BLOCK_ENTRIES = 2**22


class LiblinearSolver:
    def __init__(self, instances: Instances, tolerance: float = TOLERANCE, max_epochs: int = MAX_EPOCHS) -> None:
        self.matrix = _matrix_with_bias(instances)
        self.svm = LinearSVC(loss="hinge", tol=tolerance, fit_intercept=False, max_iter=max_epochs, random_state=0)

    def solve(self, labels: np.ndarray, costs: np.ndarray, start: LinearSolution | None) -> LinearSolution:
        used = np.flatnonzero(labels)
        matrix, classes = self.matrix if len(used) == len(labels) else self.matrix[used], labels[used]
        if (classes == classes[0]).all():
            # LIBLINEAR wants two classes, and (−x, −y) has the same loss as (x, y).
            matrix = matrix.copy()
            (matrix.data[: matrix.indptr[1]] if sparse.issparse(matrix) else matrix[0])[:] *= -1
            classes[0] *= -1
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            vector = self.svm.fit(matrix, classes, sample_weight=costs[used]).coef_[0].copy()
        converged = self.svm.n_iter_ < self.svm.max_iter
        return LinearSolution(vector[:-1], float(vector[-1]), self.matrix @ vector, converged)


def _matrix_with_bias(instances: Instances) -> Any:
    dense = not instances.rows["column_bytes"].any()
    height = max(1, _BLOCK_ENTRIES // instances.dimensions)
    blocks = []
    for first in range(0, len(instances), height):
        rows = instances.rows[first : first + height]
        block = np.column_stack([dense_matrix(rows, instances.dimensions), np.ones(len(rows), np.float32)])
        blocks.append(block if dense else sparse.csr_matrix(block))
    return np.concatenate(blocks, dtype=np.float64) if dense else sparse.vstack(blocks, "csr", np.float64)
