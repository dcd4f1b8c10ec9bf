"""Runs: named scores for every subshot and concept, on which further runs can be built."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from vidence.concepts.subshots import LabelledSubshots, Subshots
from vidence.datasets.collection import TEST

if TYPE_CHECKING:
    from vidence.concepts.model import ConceptModel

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
    unscored: Mapping[str, int] = field(default_factory=dict)
    """By concept, the positive shots of test videos that could not be read."""

    @classmethod
    def of_model(
        cls, model: "ConceptModel", roles: Iterable[LabelledSubshots], scores: Mapping[str, dict[str, np.ndarray]]
    ) -> "Runs":
        """A run per feature, and their fusion. The raw `scores`, by role and feature, are taken out to save memory."""
        tables, labels, unscored = [], [], {}
        for labelled in roles:
            tables.append(labelled.subshots)
            labels.append(labelled.labels_of(model.concepts))
            unscored[labelled.role] = labelled.unscored
        raw = {name: np.concatenate([scores[role].pop(name) for role in unscored]) for name in model.bank.features}
        runs = raw | {FUSION: model.bank.fuse(raw)}
        return cls(Subshots.join(tables), model.concepts, np.concatenate(labels), runs, unscored.get(TEST, {}))

    def with_runs(self, further: Mapping[str, np.ndarray] | None) -> "Runs":
        return replace(self, scores={**self.scores, **(further or {})})
