"""What the tables say of a bank's detectors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # they load Numba, which the tables do not need
    from vidence.concepts.model import ConceptModel
    from vidence.learn.bank_detector import BankSettings
    from vidence.learn.concept.detector_bank import TrainedFeature


@dataclass(frozen=True)
class DetectorSummary:
    feature: str
    concept: str
    C: float
    gamma: float
    support_vectors: int
    train_positives: int | None = None
    """Unknown for released models, like the grid."""
    grid: Sequence[tuple[float, float, float]] = ()
    """Each cell's C, gamma and cross-validated AP."""


@dataclass(frozen=True)
class BankSummary:
    detectors: list[DetectorSummary]
    skipped: dict[str, str]
    """By concept, why it has no detector."""


def summarise_stored(model: "ConceptModel") -> list[DetectorSummary]:
    return [
        DetectorSummary(group.feature, model.concepts[column], float(C), svm.gamma, len(svm.support))
        for group in model.bank.sets
        for column, svm, C in zip(group.columns, group.svms, group.C, strict=True)
    ]


def summarise_trained(
    trained: Mapping[str, "TrainedFeature"], concepts: Sequence[str], labels: np.ndarray, settings: "BankSettings"
) -> Iterator[DetectorSummary]:
    positives = (labels > 0).sum(axis=0).tolist()
    for feature, (_, vectors, detectors) in trained.items():
        cells = list(product(*settings.grid(vectors.shape[1])))
        for column, d in detectors.items():
            grid = [(C, gamma, ap) for (C, gamma), ap in zip(cells, d.table.flat, strict=True)]
            yield DetectorSummary(feature, concepts[column], d.C, d.gamma, len(d.support), positives[column], grid)
