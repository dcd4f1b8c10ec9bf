"""Join the trained detectors into the stored model, and hand on their out-of-fold scores."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from vidence.concepts.evaluation import Truth
from vidence.concepts.model import ConceptModel, DetectorSet
from vidence.concepts.subshots import Subshots
from vidence.datasets.concept_data import DIMENSIONS
from vidence.errors import InputError
from vidence.learn.bank_detector import Detector
from vidence.learn.calibration import calibrate
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import RbfSvm
from vidence.pipeline.concepts.outputs import (
    BankSummary,
    LabelledSubshots,
)
from vidence.pipeline.concepts.train_concepts import TrainedBundle


def run(training: LabelledSubshots, bundles: list[TrainedBundle], fusion: str, output: dict[str, Path]) -> BankSummary:
    detectors: dict[str, dict[str, Detector]] = {feature: {} for feature in DIMENSIONS}
    skipped: dict[str, str] = {}
    for bundle in bundles:
        skipped |= bundle.skipped
        detectors[bundle.feature] |= bundle.detectors
    concepts = [concept for concept in training.concepts if concept not in skipped]
    if not concepts:
        causes = [f"{concept}: {cause}" for concept, cause in skipped.items()]
        raise InputError(["no concept can be trained (see `concepts.min_positives`)", *causes])

    ordered = {feature: [detectors[feature][concept] for concept in concepts] for feature in DIMENSIONS}
    sets = [_shared(feature, training.features[feature], members) for feature, members in ordered.items()]
    moments = np.array([[[getattr(d, key) for d in own] for own in ordered.values()] for key in ("mean", "deviation")])
    model, labels = ConceptModel(concepts, sets, fusion, moments, training.cuts), training.labels_of(concepts)
    scores = {feature: np.column_stack([d.out_of_fold for d in members]) for feature, members in ordered.items()}
    replace(model, calibrations=_calibrations(training.subshots, labels, model.fuse(scores))).save(output["model"])

    cells = {bundle.feature: bundle.cells for bundle in bundles}
    summaries = [
        {"feature": feature, "concept": concept, "train_positives": positives, "support_vectors": len(d.support)}
        | {"C": d.C, "gamma": d.gamma, "grid": [(*c, ap) for c, ap in zip(cells[feature], d.table.flat, strict=True)]}
        for feature, members in ordered.items()
        for concept, d, positives in zip(concepts, members, (labels > 0).sum(axis=0), strict=True)
    ]
    return BankSummary(summaries, skipped, scores)


def _calibrations(subshots: Subshots, labels: np.ndarray, out_of_fold: np.ndarray) -> list[dict[str, float]]:
    calibrations = []
    for own, scores in zip(labels.T, out_of_fold.T, strict=True):
        judgements = Truth.of_labels(subshots, own, 0).judgements
        judged = judgements >= 0
        calibrations.append(asdict(calibrate(judgements[judged] > 0, subshots.shot_maxima(scores)[judged])))
    return calibrations


def _shared(feature: str, X: np.ndarray, detectors: list[Detector]) -> DetectorSet:
    scaler, used = Scaler.fit(X), np.unique(np.concatenate([detector.support for detector in detectors]))
    machines = [RbfSvm(d.gamma, np.searchsorted(used, d.support), d.coefficients, d.intercept) for d in detectors]
    return DetectorSet(feature, scaler, scaler(X[used]), range(len(machines)), machines, [d.C for d in detectors])
