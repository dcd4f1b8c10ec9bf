"""A trained bank, which scores and fuses. `ConceptBank`, the workflow and stored models all work through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vidence.learn.bank_detector import Detector
from vidence.learn.concept.fusion import check_fusion, fusion_term
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import RbfSvm, score_detectors

_SHOTS_AT_ONCE = 4096


class TrainedFeature(NamedTuple):
    """One feature's detectors, by their concept's column, with all that training found out."""

    scaler: Scaler
    vectors: np.ndarray
    """The standardised training shots that some detector needs. The detectors' `support` refers to these rows."""
    detectors: dict[int, Detector]

    @classmethod
    def of(cls, scaler: Scaler, X: np.ndarray, detectors: Mapping[int, Detector]) -> "TrainedFeature":
        """From detectors that were trained on `scaler(X)`."""
        used = np.unique(np.concatenate([detector.support for detector in detectors.values()]))
        renumbered = {column: replace(d, support=np.searchsorted(used, d.support)) for column, d in detectors.items()}
        return cls(scaler, scaler(X[used]), renumbered)

    def out_of_fold(self) -> np.ndarray:
        """Training shots x detectors."""
        return np.column_stack([detector.out_of_fold for detector in self.detectors.values()])


@dataclass(frozen=True, eq=False)
class DetectorSet:
    """SVMs of one feature that share a scaler, and one copy of their support vectors."""

    feature: str
    scaler: Scaler
    vectors: np.ndarray
    columns: Sequence[int]
    """Each SVM's concept."""
    svms: Sequence[RbfSvm]
    C: Sequence[float]


@dataclass(frozen=True, eq=False)
class DetectorBank:
    features: Sequence[str]
    sets: Sequence[DetectorSet]
    """One per feature, but for Columbia374's released models, whose scalers may differ."""
    fusion: str
    moments: np.ndarray
    """2 x features x concepts: the mean and deviation of out-of-fold scores, which `standardised` fusion uses."""

    def __post_init__(self) -> None:
        check_fusion(self.fusion)

    @classmethod
    def of(cls, trained: Mapping[str, TrainedFeature], concepts: int, fusion: str) -> "DetectorBank":
        sets, moments = [], np.zeros((2, len(trained), concepts))
        for row, (feature, (scaler, vectors, by_column)) in enumerate(trained.items()):
            columns, detectors = list(by_column), list(by_column.values())
            sets.append(DetectorSet(feature, scaler, vectors, columns, detectors, [d.C for d in detectors]))
            moments[:, row, columns] = [d.mean for d in detectors], [d.deviation for d in detectors]
        return cls(list(trained), sets, fusion, moments)

    def feature_scores(self, features: Mapping[str, np.ndarray], threads: int = 1) -> dict[str, np.ndarray]:
        """Each feature's raw decision values, shots x concepts. They are NaN for a concept without a detector."""
        concepts = self.moments.shape[2]
        scores = {name: np.full((len(features[name]), concepts), np.nan, np.float32) for name in self.features}
        for group in self.sets:
            scored = score_detectors(group.svms, group.vectors, features[group.feature], group.scaler, threads)
            scores[group.feature][:, group.columns] = scored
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
