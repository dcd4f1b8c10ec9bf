"""The subshots of the videos of one role, with their features and labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidence.concepts.annotation import Annotation
from vidence.concepts.subshots import Subshots
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import Findings


@dataclass(frozen=True)
class LabelledSubshots:
    role: str
    """Training, held out, test or unlabelled."""
    subshots: Subshots
    features: dict[str, np.ndarray]
    concepts: list[str]
    labels: np.ndarray
    unscored: dict[str, int]
    """By concept, the positive shots of videos that could not be read."""
    cuts: dict[str, float] | None
    """How shots were found. None for released features."""

    def labels_of(self, concepts: Sequence[str]) -> np.ndarray:
        return self.labels[:, [self.concepts.index(concept) for concept in concepts]]


def label_subshots(
    role: str,
    videos: Mapping[str, tuple[str, str, Annotation]],
    keyframes: Mapping[str, dict[str, np.ndarray]],
    concepts: list[str],
    cuts: dict[str, float] | None,
) -> LabelledSubshots:
    """`videos` gives each one's split, group and annotation, and `keyframes` the arrays of those that were read."""
    tables, labels, findings = [], [np.empty((0, len(concepts)), np.int8)], Findings()
    unscored: Counter[str] = Counter()
    for video, (split, group, annotation) in videos.items():
        with findings.gathering():
            if video in keyframes:
                tables.append(_named(keyframes[video], video=video, split=split, group=group))
                labels.append(annotation.labels(tables[-1], concepts))
            else:
                unscored += annotation.positive_shots()
    findings.raise_problems()
    readable = [keyframes[video] for video in videos if video in keyframes]
    features = {
        name: np.concatenate([np.empty((0, size), np.float32), *(arrays[name] for arrays in readable)])
        for name, size in DIMENSIONS.items()
    }
    return LabelledSubshots(role, Subshots.join(tables), features, concepts, np.concatenate(labels), unscored, cuts)


def _named(arrays: dict[str, np.ndarray], **about: str) -> Subshots:
    names = {
        key: np.array([name.replace("{video}", about["video"]) for name in arrays[key].tolist()])
        for key in ("name", "shot")
    }
    return Subshots.restore(arrays | names | {key: np.full(len(names["name"]), text) for key, text in about.items()})
