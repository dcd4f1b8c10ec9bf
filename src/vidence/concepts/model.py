"""The stored concept bank: all that is needed to score a new video."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vidence.datasets.concept_data import DIMENSIONS
from vidence.errors import InputError
from vidence.learn.concept.fusion import FUSIONS, paper_fusion, standardised_fusion
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import RbfSvm, score_detectors
from vidence.storage import load_archive, save_archive

if TYPE_CHECKING:
    from vidence.video.shots import Subshot
    from vidence.video.source import Coverage

KIND, VERSION = "concept model", 1
_SUBSHOTS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class DetectorSet:
    """Detectors of one feature that share a scaler, and one copy of their support vectors."""

    feature: str
    scaler: Scaler
    vectors: np.ndarray
    """Standardised. The machines' `support` refers to these rows."""
    columns: Sequence[int]
    """Each machine's concept."""
    machines: Sequence[RbfSvm]
    C: Sequence[float]

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "mean": self.scaler.mean,
            "deviation": self.scaler.deviation,
            "vectors": self.vectors,
            "columns": np.array(self.columns),
            "C": np.array(self.C),
            "gamma": np.array([machine.gamma for machine in self.machines]),
            "intercept": np.array([machine.intercept for machine in self.machines]),
            "ends": np.cumsum([len(machine.support) for machine in self.machines]),
            "support": np.concatenate([machine.support for machine in self.machines]).astype(np.int32),
            "coefficients": np.concatenate([machine.coefficients for machine in self.machines]),
        }

    @classmethod
    def restore(cls, feature: str, arrays: Mapping[str, np.ndarray]) -> "DetectorSet":
        if {arrays["mean"].shape, arrays["deviation"].shape, arrays["vectors"].shape[1:]} != {(DIMENSIONS[feature],)}:
            raise ValueError(f"the detectors do not fit the feature {feature}")
        terms = (np.split(arrays[name], arrays["ends"][:-1]) for name in ("support", "coefficients"))
        machines = [RbfSvm(*m) for m in zip(arrays["gamma"].tolist(), *terms, arrays["intercept"], strict=True)]
        scaler = Scaler(arrays["mean"], arrays["deviation"])
        return cls(feature, scaler, arrays["vectors"], arrays["columns"].tolist(), machines, arrays["C"].tolist())


class ScoredShot(NamedTuple):
    number: int
    """Counted from 1."""
    start: float
    end: float
    scores: np.ndarray
    """By concept: the fused score of its best subshot."""
    keyframe_times: np.ndarray
    """By concept: the time of the frame that got this score."""


@dataclass(frozen=True, eq=False)
class ConceptModel:
    concepts: Sequence[str]
    sets: Sequence[DetectorSet]
    """Together, one detector for each concept and feature."""
    fusion: str
    moments: np.ndarray
    """2 x features x concepts: the mean and deviation of out-of-fold scores, which `standardised` fusion uses."""
    cuts: Mapping[str, float] | None
    """The `threshold` and `shortest_shot` for new videos. None where the features were released ones."""
    calibrations: Sequence[Mapping[str, float]] = ()
    """By concept, the `slope`, `offset` and `threshold` for fused scores of shots. Released models have none."""

    def feature_scores(self, features: Mapping[str, np.ndarray], threads: int = 1) -> dict[str, np.ndarray]:
        """Each feature's raw decision values, subshots x concepts."""
        scores = {name: np.empty((len(features[name]), len(self.concepts)), np.float32) for name in DIMENSIONS}
        for part in self.sets:
            scored = score_detectors(part.machines, part.vectors, features[part.feature], part.scaler, threads)
            scores[part.feature][:, part.columns] = scored
        return scores

    def fuse(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """From `feature_scores` to scores from 0 to 1. They rank shots, and are not probabilities."""
        raw = [scores[name] for name in DIMENSIONS]
        return paper_fusion(raw) if self.fusion == "paper" else standardised_fusion(raw, *map(list, self.moments))

    def score_video(self, path: str | Path, coverage: "Coverage | None" = None) -> Iterator[ScoredShot]:
        """A video's shots in order. One pass finds the cuts; keyframes are then scored a few hundred at a time."""
        for number, members in groupby(self._scored_subshots(path, coverage), lambda pair: pair[0].shot):
            subshots, rows = zip(*members, strict=True)
            scores, times = np.array(rows), np.array([subshot.keyframe_time for subshot in subshots])
            yield ScoredShot(number, subshots[0].start, subshots[-1].end, scores.max(0), times[scores.argmax(0)])

    def _scored_subshots(self, path: str | Path, coverage: "Coverage | None") -> Iterator[tuple["Subshot", np.ndarray]]:
        from vidence.concepts.keyframes import describe, keyframe_images  # the decoder is slow to import
        from vidence.video.shots import find_subshots

        if self.cuts is None:
            raise InputError(
                "this model was made from released features, which Vidence cannot compute for a new video. "
                "Train on the videos or keyframes themselves."
            )
        threshold, shortest_shot = self.cuts["threshold"], self.cuts["shortest_shot"]
        subshots = find_subshots(path, threshold=threshold, shortest_shot=shortest_shot, coverage=coverage)
        images = keyframe_images(path, subshots)
        for first in range(0, len(subshots), _SUBSHOTS_AT_ONCE):
            scores = self.fuse(self.feature_scores(describe(islice(images, _SUBSHOTS_AT_ONCE))))
            yield from zip(subshots[first : first + _SUBSHOTS_AT_ONCE], scores, strict=True)

    def save(self, path: str | Path) -> None:
        features = [part.feature for part in self.sets]
        metadata = {"concepts": list(self.concepts), "sets": features, "fusion": self.fusion, "cuts": self.cuts}
        arrays = {f"{n}/{name}": array for n, part in enumerate(self.sets) for name, array in part.arrays().items()}
        calibrations = {"calibrations": list(self.calibrations)}
        save_archive(path, KIND, VERSION, metadata | calibrations, arrays | {"moments": self.moments})

    @classmethod
    def load(cls, path: str | Path) -> "ConceptModel":
        metadata, arrays = load_archive(path, KIND, VERSION)
        try:
            members: list[dict[str, np.ndarray]] = [{} for _ in metadata["sets"]]
            for key, array in arrays.items():
                if "/" in key:
                    members[int(key.partition("/")[0])][key.partition("/")[2]] = array
            sets = [DetectorSet.restore(*pair) for pair in zip(metadata["sets"], members, strict=True)]
            rest = metadata["fusion"], arrays["moments"], metadata["cuts"], metadata["calibrations"]
            model = cls(metadata["concepts"], sets, *rest)
            held = sorted((part.feature, c) for part in sets for c, _ in zip(part.columns, part.machines, strict=True))
            if held != sorted((name, column) for name in DIMENSIONS for column in range(len(model.concepts))):
                raise ValueError("it lacks a detector for each concept and feature")
            if model.fusion not in FUSIONS or model.moments.shape != (2, len(DIMENSIONS), len(model.concepts)):
                raise ValueError("its fusion does not fit its detectors")
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged ({error})") from error
        return model
