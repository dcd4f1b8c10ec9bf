"""Gather the subshots of one part of the data, with their features and labels."""

from collections import Counter

import numpy as np

from vidence.concepts.annotation import Annotation
from vidence.concepts.subshots import Subshots
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import Findings
from vidence.pipeline.concepts.outputs import (
    KeyframeShard,
    LabelledSubshots,
)
from vidence.pipeline.engine.shards import check_failures, read_entries, read_records


def run(
    shards: list[KeyframeShard],
    role: str,
    videos: dict[str, tuple[str, str, Annotation]],
    concepts: list[str],
    max_failed_share: float,
) -> LabelledSubshots:
    """`videos` gives each one's split, group and annotation."""
    check_failures(read_entries(shards), max_failed_share)
    records = {video: record.arrays for video, record in read_records(shards)}
    tables, labels, findings = [], [np.empty((0, len(concepts)), np.int8)], Findings()
    unscored: Counter[str] = Counter()
    for video, (split, group, annotation) in videos.items():
        with findings.gathering():
            if video in records:
                tables.append(_named(records[video], video=video, split=split, group=group))
                labels.append(annotation.labels(tables[-1], concepts))
            else:
                unscored += annotation.positive_shots()
    findings.raise_problems()
    features = {
        name: np.concatenate([np.empty((0, size), np.float32), *(records[v][name] for v in videos if v in records)])
        for name, size in DIMENSIONS.items()
    }
    cuts = shards[0].cuts if shards else None
    return LabelledSubshots(role, Subshots.join(tables), features, concepts, np.concatenate(labels), unscored, cuts)


def _named(arrays: dict[str, np.ndarray], **about: str) -> Subshots:
    names = {
        key: np.array([name.replace("{video}", about["video"]) for name in arrays[key].tolist()])
        for key in ("name", "shot")
    }
    return Subshots.restore(arrays | names | {key: np.full(len(names["name"]), text) for key, text in about.items()})
