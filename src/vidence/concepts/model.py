"""The stored concept bank: all that is needed to score a new video."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby, islice, starmap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vidence.console import counted
from vidence.datasets.concept_data import DIMENSIONS
from vidence.errors import InputError
from vidence.learn.bank_detector import Detector, TunedSvm
from vidence.learn.concept.detector_bank import DetectorBank, DetectorSet, out_of_fold
from vidence.learn.kernel_scaling import Scaler
from vidence.storage import load_archive, save_archive

if TYPE_CHECKING:
    from vidence.learn.bank import ConceptBank
    from vidence.video.shots import Subshot
    from vidence.video.source import Coverage

KIND, VERSION = "concept model", 1
_SUBSHOTS_AT_ONCE = 256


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
    bank: DetectorBank
    """One detector for each concept and feature."""
    cuts: Mapping[str, float] | None
    """The `threshold` and `shortest_shot` for new videos. None where the features were released ones."""
    calibrations: Sequence[Mapping[str, float]] = ()
    """By concept, the `slope`, `offset` and `threshold` for fused scores of shots. Released models have none."""

    @classmethod
    def assemble(
        cls,
        sets: Sequence[DetectorSet[Detector]],
        concepts: Sequence[str],
        labels: np.ndarray,
        shot_starts: np.ndarray,
        fusion: str,
        cuts: Mapping[str, float] | None,
    ) -> "ConceptModel":
        """The model of those `concepts` that have detectors, calibrated on the training shots' out-of-fold scores.

        `labels` is training subshots x concepts, and `shot_starts` the rows at which a shot starts.
        """
        from vidence.learn.calibration import calibrate  # SciPy is slow to import, and scoring needs none

        columns, calibrations = list(sets[0].detectors), []
        ordered = [group for name in DIMENSIONS for group in sets if group.feature == name]
        sets = [group._replace(detectors=dict(enumerate(group.detectors.values()))) for group in ordered]
        bank = DetectorBank.of(sets, len(columns), fusion)
        for column, subshot_scores in zip(columns, bank.fuse(out_of_fold(sets)).T, strict=True):
            truth, scores = (np.maximum.reduceat(values, shot_starts) for values in (labels[:, column], subshot_scores))
            calibrations.append(asdict(calibrate(truth[truth != 0] > 0, scores[truth != 0])))
        return cls([concepts[column] for column in columns], bank, cuts, calibrations)

    @classmethod
    def from_bank(
        cls,
        bank: "ConceptBank",
        concepts: Sequence[str] | None = None,
        shots: ArrayLike | None = None,
        *,
        cut_threshold: float | None = None,
        shortest_shot: float | None = None,
    ) -> "ConceptModel":
        """The model of a bank that was fitted on `vidence.keyframe_features`. Skipped concepts are left out.

        `concepts` names the columns of its labels, unless they were a data frame's. Neighbouring training rows with
        the same entry in `shots` are the subshots of one shot; by default each row is a shot. The last two say how
        new videos are cut, as in the config.
        """
        from vidence.video.shots import SHORTEST_SHOT, THRESHOLD  # the decoder is slow to import

        sets, labels = bank.detector_sets(), bank.labels_
        if labels is None:
            raise InputError("this bank comes from Vidence 0.1.0, and lacks the labels to calibrate on. Fit it again.")
        names = np.ravel(np.array(bank.concepts_ if concepts is None else concepts, object)).tolist()
        shots = np.arange(len(labels)) if shots is None else np.asarray(shots)
        threshold = THRESHOLD if cut_threshold is None else cut_threshold
        shortest_shot = SHORTEST_SHOT if shortest_shot is None else shortest_shot
        problems = [fault for group in sets if (fault := _not_computable(group.feature, group.scaler.mean))]
        if not len(names) == len({name for name in names if isinstance(name, str) and name}) == labels.shape[1]:
            problems.append(f"concepts: a different name is needed for each of the {labels.shape[1]} columns of labels")
        if shots.shape != (len(labels),):
            problems.append(f"shots: one is needed for each of the {len(labels)} rows, but the shape is {shots.shape}")
        if not (0 < threshold <= 1 and 0 <= shortest_shot < math.inf):
            problems.append("cut_threshold must be above 0, up to 1, and shortest_shot 0 seconds or more")
        if problems:
            raise InputError(problems)
        cuts = {"threshold": float(threshold), "shortest_shot": float(shortest_shot)}
        starts = np.flatnonzero(np.append(True, shots[1:] != shots[:-1]))
        return cls.assemble(sets, names, labels, starts, bank.fusion, cuts)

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
            scores = self.bank.fuse(self.bank.feature_scores(describe(islice(images, _SUBSHOTS_AT_ONCE))))
            yield from zip(subshots[first : first + _SUBSHOTS_AT_ONCE], scores, strict=True)

    def save(self, path: str | Path) -> None:
        sets = self.bank.sets
        metadata = {
            "concepts": list(self.concepts),
            "sets": [group.feature for group in sets],
            "fusion": self.bank.fusion,
            "cuts": self.cuts,
            "calibrations": list(self.calibrations),
        }
        arrays = {f"{n}/{name}": array for n, group in enumerate(sets) for name, array in _arrays_of(group).items()}
        save_archive(path, KIND, VERSION, metadata, arrays | {"moments": self.bank.moments})

    @classmethod
    def load(cls, path: str | Path) -> "ConceptModel":
        metadata, arrays = load_archive(path, KIND, VERSION)
        try:
            members: list[dict[str, np.ndarray]] = [{} for _ in metadata["sets"]]
            for key, array in arrays.items():
                if "/" in key:
                    members[int(key.partition("/")[0])][key.partition("/")[2]] = array
            sets = [_restore_set(*pair) for pair in zip(metadata["sets"], members, strict=True)]
            concepts, features = metadata["concepts"], [name for name in DIMENSIONS if name in metadata["sets"]]
            held = sorted((group.feature, column) for group in sets for column in group.detectors)
            if not held or held != sorted((name, column) for name in features for column in range(len(concepts))):
                raise ValueError("it lacks a detector for each concept and feature")
            if arrays["moments"].shape != (2, len(features), len(concepts)):
                raise ValueError("its fusion does not fit its detectors")
            bank = DetectorBank(features, sets, metadata["fusion"], arrays["moments"])
            return cls(concepts, bank, metadata["cuts"], metadata["calibrations"])
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged ({error})") from error


def _not_computable(feature: str, mean: np.ndarray) -> str:
    """Why detectors would misread a video, if their feature's name or its mean in training shows that they would."""
    remedy = "Fit the bank on `vidence.keyframe_features` as they come, or keep it with pickle."
    if DIMENSIONS.get(feature) != len(mean):
        known = ", ".join(f"{name} ({size})" for name, size in DIMENSIONS.items())
        return f"{feature} ({counted(len(mean), 'dimension')}): for a video, Vidence computes only {known}. {remedy}"
    # edh is a histogram and a share, and gbr holds magnitudes. Nothing so simple holds for gcm.
    if (feature != "gcm" and mean.min() < 0) or (feature == "edh" and max(mean[:-1].sum(), mean[-1]) > 1.001):
        return f"{feature}: its values were scaled, or computed otherwise than Vidence would for a video. {remedy}"
    return ""


def _arrays_of(group: DetectorSet[TunedSvm]) -> dict[str, np.ndarray]:
    svms = group.detectors.values()
    return {
        "mean": group.scaler.mean,
        "deviation": group.scaler.deviation,
        "vectors": group.vectors,
        "columns": np.array(list(group.detectors)),
        "C": np.array([svm.C for svm in svms]),
        "gamma": np.array([svm.gamma for svm in svms]),
        "intercept": np.array([svm.intercept for svm in svms]),
        "ends": np.cumsum([len(svm.support) for svm in svms]),
        "support": np.concatenate([svm.support for svm in svms]).astype(np.int32),
        "coefficients": np.concatenate([svm.coefficients for svm in svms]),
    }


def _restore_set(feature: str, arrays: Mapping[str, np.ndarray]) -> DetectorSet[TunedSvm]:
    if {arrays["mean"].shape, arrays["deviation"].shape, arrays["vectors"].shape[1:]} != {(DIMENSIONS[feature],)}:
        raise ValueError(f"the detectors do not fit the feature {feature}")
    terms = (np.split(arrays[name], arrays["ends"][:-1]) for name in ("support", "coefficients"))
    fields = zip(arrays["gamma"].tolist(), *terms, arrays["intercept"], arrays["C"].tolist(), strict=True)
    detectors = dict(zip(arrays["columns"].tolist(), starmap(TunedSvm, fields), strict=True))
    return DetectorSet(feature, Scaler(arrays["mean"], arrays["deviation"]), arrays["vectors"], detectors)
