"""A trained bank, which scores and fuses. `ConceptBank`, the workflow and stored models all work through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from vidence.learn.bank_detector import Detector, TunedSvm
from vidence.learn.concept.fusion import check_fusion, fusion_term
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import score_detectors

_SHOTS_AT_ONCE = 4096
Svm = TypeVar("Svm", bound=TunedSvm, covariant=True)


class DetectorSet(NamedTuple, Generic[Svm]):
    """Detectors of one feature that share a scaler, and one copy of their support vectors."""

    feature: str
    scaler: Scaler
    vectors: np.ndarray
    """Standardised. The detectors' `support` refers to these rows."""
    detectors: Mapping[int, Svm]
    """By their concept's column."""


def trained_set(
    feature: str, scaler: Scaler, X: np.ndarray, detectors: Mapping[int, Detector]
) -> DetectorSet[Detector]:
    """From detectors that were trained on `scaler(X)`."""
    used = np.unique(np.concatenate([detector.support for detector in detectors.values()]))
    renumbered = {column: replace(d, support=np.searchsorted(used, d.support)) for column, d in detectors.items()}
    return DetectorSet(feature, scaler, scaler(X[used]), renumbered)


def out_of_fold(sets: Sequence[DetectorSet[Detector]]) -> dict[str, np.ndarray]:
    """By feature, training shots x detectors."""
    return {group.feature: np.column_stack([d.out_of_fold for d in group.detectors.values()]) for group in sets}


@dataclass(frozen=True, eq=False)
class DetectorBank:
    features: Sequence[str]
    sets: Sequence[DetectorSet[TunedSvm]]
    """One per feature, but for Columbia374's released models, whose scalers may differ."""
    fusion: str
    moments: np.ndarray
    """2 x features x concepts: the mean and deviation of out-of-fold scores, which `standardised` fusion uses."""

    def __post_init__(self) -> None:
        check_fusion(self.fusion)

    @classmethod
    def of(cls, sets: Sequence[DetectorSet[Detector]], concepts: int, fusion: str) -> "DetectorBank":
        moments = np.zeros((2, len(sets), concepts))
        for row, group in enumerate(sets):
            for column, detector in group.detectors.items():
                moments[:, row, column] = detector.mean, detector.deviation
        return cls([group.feature for group in sets], sets, fusion, moments)

    def feature_scores(self, features: Mapping[str, np.ndarray], threads: int = 1) -> dict[str, np.ndarray]:
        """Each feature's raw decision values, shots x concepts. They are NaN for a concept without a detector."""
        concepts = self.moments.shape[2]
        scores = {name: np.full((len(features[name]), concepts), np.nan, np.float32) for name in self.features}
        for name, scaler, vectors, detectors in self.sets:
            scored = score_detectors(list(detectors.values()), vectors, features[name], scaler, threads)
            scores[name][:, list(detectors)] = scored
        return scores

    def fuse(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """From `feature_scores` to scores from 0 to 1. They rank shots, and are not probabilities."""
        fused = np.zeros(scores[self.features[0]].shape)
        for first in range(0, len(fused), _SHOTS_AT_ONCE):
            rows = slice(first, first + _SHOTS_AT_ONCE)
            for name, mean, deviation in zip(self.features, *self.moments, strict=True):
                fused[rows] += fusion_term(self.fusion, scores[name][rows], mean, deviation)
        fused /= len(self.features)
        return fused
