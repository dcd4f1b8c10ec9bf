"""What the tables say of a bank's detectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

from vidence.concepts.subshots import LabelledSubshots

if TYPE_CHECKING:  # they load Numba, which the tables do not need
    from vidence.learn.bank_detector import BankSettings, Detector, TunedSvm
    from vidence.learn.concept.detector_bank import DetectorSet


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


def summarise(feature: str, concept: str, svm: "TunedSvm") -> DetectorSummary:
    return DetectorSummary(feature, concept, svm.C, svm.gamma, len(svm.support))


def summarise_training(
    sets: Sequence["DetectorSet[Detector]"], training: LabelledSubshots, settings: "BankSettings"
) -> Iterator[DetectorSummary]:
    positives = (training.labels > 0).sum(axis=0).tolist()
    for feature, _, vectors, detectors in sets:
        cells = list(product(*settings.grid(vectors.shape[1])))
        for column, detector in detectors.items():
            grid = [(C, gamma, ap) for (C, gamma), ap in zip(cells, detector.table.flat, strict=True)]
            summary = summarise(feature, training.concepts[column], detector)
            yield replace(summary, train_positives=positives[column], grid=grid)
