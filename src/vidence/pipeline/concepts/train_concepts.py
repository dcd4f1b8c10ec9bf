"""Train a bundle of concepts on one feature. They share distances, and each is cached by its own labels."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bank_detector import BankSettings, Detector, untrainable
from vidence.learn.bank_training import train_detectors
from vidence.learn.kernel_scaling import Scaler
from vidence.pipeline.concepts.detector_cache import cached_detectors
from vidence.pipeline.concepts.outputs import (
    LabelledSubshots,
)
from vidence.pipeline.engine import current_job


@dataclass(frozen=True)
class TrainedBundle:
    feature: str
    cells: list[tuple[float, float]]
    """The (C, gamma) of each entry of the detectors' tables."""
    detectors: dict[str, Detector]
    skipped: dict[str, str]


def run(
    training: LabelledSubshots, feature: str, concepts: list[str], settings: dict[str, Any], memory_mb: int
) -> TrainedBundle:
    bank, X, groups = BankSettings(**settings), training.features[feature], training.subshots.group
    Y = training.labels_of(concepts)
    skipped = untrainable(Y, bank.min_positives)
    columns = [column for column in range(len(concepts)) if column not in skipped]
    shaping = {key: value for key, value in settings.items() if key != "min_positives"}
    cache = digest(
        array_digest(X), groups.tolist(), shaping, code_digest(train_detectors.__module__, Scaler.__module__)
    )
    limits = memory_mb * 2**20, current_job.threads
    detectors = cached_detectors(
        feature, cache, Y, columns, lambda labels: train_detectors(Scaler.fit(X)(X), labels, bank, groups, *limits)
    )
    Cs, gammas = bank.grid(X.shape[1])
    return TrainedBundle(
        feature,
        list(product(Cs.tolist(), gammas.tolist())),
        {concepts[column]: detector for column, detector in detectors.items()},
        {concepts[column]: cause for column, cause in skipped.items()},
    )
