"""A video's annotation, in any of its forms, as labels of its subshots: 1 positive, -1 negative, 0 unlabelled.

Verdicts merge by OR: one positive makes a subshot positive, and otherwise one negative makes it negative.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from vidence.concepts.subshots import LabelledSubshots, Subshots
from vidence.datasets.collection import UNLABELLED, Collection
from vidence.datasets.concept_data import DIMENSIONS, NEGATIVE, POSITIVE, UNKNOWN, Mark, shot_of
from vidence.datasets.formats.columbia374_rows import read_annotation
from vidence.datasets.reading import Findings, some
from vidence.errors import InputError

_WHOLE_VIDEO = 0.0, float("inf")


@dataclass(frozen=True)
class Annotation:
    unknown: Sequence[str] | None = None
    """The concepts on which silence means unlabelled, and not negative. None: all."""
    segments: Sequence[tuple[str, float, float]] = ()
    """A concept with its start and end. It marks the subshots whose keyframes it holds."""
    marks: Sequence[Mark] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The .ann file of each concept."""

    def labels(self, subshots: Subshots, concepts: Sequence[str]) -> np.ndarray:
        """Subshots x concepts, for the subshots of this one video."""
        column = {concept: number for number, concept in enumerate(concepts)}
        positive, negative = np.zeros((2, len(subshots), len(concepts)), bool)
        if self.unknown is not None:
            negative[:] = ~np.isin(concepts, self.unknown)
        for concept, start, end in self.segments:
            positive[:, column[concept]] |= (start <= subshots.keyframe_time) & (subshots.keyframe_time < end)

        names, video, problems = subshots.name.tolist(), str(subshots.video[0]), []
        rows = defaultdict(list)
        for row, aliases in enumerate(zip(names, subshots.shot.tolist(), strict=True)):
            for name in aliases:
                rows[name].append(row)
        for place, name, concept, label in self.marks:
            if name not in rows:
                problems.append(f"{place}: {video} has no subshot {name!r}. Its subshots are {some(names)}.")
            elif label != UNKNOWN:
                (positive if label == POSITIVE else negative)[rows[name], column[concept]] = True
        for concept, path in self.files.items():
            try:
                verdicts = read_annotation(path)
                verdicts.check_names(names, f"the list of {video}'s features")
                positive[:, column[concept]] |= verdicts.values[:, 0] == POSITIVE
                negative[:, column[concept]] |= verdicts.values[:, 0] == NEGATIVE
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(problems)
        return np.where(positive, POSITIVE, np.where(negative, NEGATIVE, UNKNOWN)).astype(np.int8)

    def positive_shots(self) -> Counter[str]:
        """By concept, for a video that cannot be read. Its shots are unknown, so a segment counts as one."""
        shots = {(concept, shot_of(name)) for _, name, concept, label in self.marks if label == POSITIVE}
        for concept, path in self.files.items():
            verdicts = read_annotation(path)
            shots |= {(concept, shot_of(verdicts.names[row])) for row in np.flatnonzero(verdicts.values == POSITIVE)}
        return Counter(concept for concept, _ in shots) + Counter(concept for concept, _, _ in self.segments)


def concepts_of(collection: Collection) -> list[str]:
    data = collection.concepts
    named = {segment.label for segment in collection.segments}
    named |= {mark.concept for marks in data.marks.values() for mark in marks}
    named |= {concept for files in data.annotation.values() for concept in files}
    return sorted(data.models or named or collection.events)


def annotations_of(collection: Collection, concepts: Sequence[str]) -> dict[str, Annotation]:
    """By video, what a data set says of these concepts."""
    data, wanted, segments = collection.concepts, set(concepts), defaultdict(list)
    for segment in collection.segments:
        segments[segment.video].append((segment.label, segment.start, segment.end))
    by_video_label = not (collection.segments or data.marks or data.annotation or data.models)
    only_positives = not any(mark.label == NEGATIVE for marks in data.marks.values() for mark in marks)
    not_events = sorted(wanted - set(collection.events))
    annotations = {}
    for video in collection.videos:
        spans, marks = segments.get(video.id, []), data.marks.get(video.id, ())
        unknown: Sequence[str] | None = None
        if video.split == UNLABELLED:
            spans, marks = [], ()
        elif by_video_label:
            spans, unknown = [(label, *_WHOLE_VIDEO) for label in video.labels], video.ignored_for
        elif spans or (marks and only_positives):
            unknown = ()
        elif collection.events and not video.labels and not marks:
            unknown = not_events  # `none` rules out the events, and says nothing of other concepts
        annotations[video.id] = Annotation(
            unknown,
            [span for span in spans if span[0] in wanted],
            [mark for mark in marks if mark.concept in wanted],
            {concept: path for concept, path in data.annotation.get(video.id, {}).items() if concept in wanted},
        )
    return annotations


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
