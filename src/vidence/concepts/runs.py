"""Runs: named scores for every subshot and concept, on which further runs can be built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidence.concepts.subshots import Subshots
from vidence.datasets.collection import TRAIN

FUSION = "fusion"


@dataclass(frozen=True, eq=False)
class Runs:
    """No score comes from a detector that saw its subshot: those of the train partition are out of fold.

    Released models are the exception, as they come without folds.
    """

    subshots: Subshots
    concepts: Sequence[str]
    labels: np.ndarray
    """Subshots x concepts: 1 positive, -1 negative, 0 unlabelled."""
    scores: Mapping[str, np.ndarray]
    """By run, subshots x concepts. A feature's run holds raw decision values, and FUSION values from 0 to 1."""

    def partition(self, name: str) -> np.ndarray:
        """The rows of a held-out partition, such as `fusion`. Where there is none, the train partition stands in."""
        rows = np.flatnonzero(self.subshots.split == name)
        return rows if len(rows) else np.flatnonzero(self.subshots.split == TRAIN)
