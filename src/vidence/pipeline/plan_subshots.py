"""Plan the jobs from video files, keyframes or released features to labelled subshots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from vidence.datasets.collection import HELD_OUT, TEST, TRAIN, UNLABELLED, Collection, Video
from vidence.datasets.concept_data import DIMENSIONS, NEGATIVE
from vidence.datasets.reading import file_state
from vidence.fingerprint import digest
from vidence.pipeline.per_video import Source
from vidence.pipeline.plan import Job, Plan, Resources
from vidence.pipeline.plan_segments import plan_segment_check
from vidence.pipeline.study import Study, source_of

PARTS = {TRAIN: (TRAIN,), "held_out": HELD_OUT, TEST: (TEST,), UNLABELLED: (UNLABELLED,)}
# Subshots are not known before they are detected. Broadcast MPEG-1 has one in about 700 kB, and small H.264 in 100 kB.
_VIDEO_BYTES_PER_SUBSHOT, _TEXT_BYTES_PER_NUMBER = 300_000, 8
_WHOLE_VIDEO = 0.0, float("inf")


@dataclass
class Planner:
    """Data sets with the same training data, such as TRECVID's two test years, share the jobs that are the same."""

    plan: Plan
    _planned: dict[str, Job] = field(default_factory=dict)

    def add(self, rule: str, dataset: str, name: str, resources: Resources, /, **arguments: Any) -> Job:
        key = digest(rule, repr(arguments))
        if key not in self._planned:
            self._planned[key] = self.plan.add(rule, dataset, name, resources, **arguments)
        return self._planned[key]


@dataclass(frozen=True)
class Part:
    shards: list[Job]
    subshots: Job
    size: int
    """About how many subshots it has."""


def concepts_of(collection: Collection) -> list[str]:
    data = collection.concepts
    named = {segment.label for segment in collection.segments}
    named |= {mark.concept for marks in data.marks.values() for mark in marks}
    named |= {concept for files in data.annotation.values() for concept in files}
    return sorted(data.models or named or collection.events)


def plan_parts(planner: Planner, study: Study, concepts: Sequence[str]) -> dict[str, Part]:
    """The parts that have videos. Each is gathered apart, so that a new test video changes no job of training."""
    annotations, parts = _annotations(study.collection, concepts), {}
    for part, splits in PARTS.items():
        if not (videos := [video for video in study.collection.videos if video.split in splits]):
            continue
        sources = [_source(study, video) for video in videos if not video.missing]
        shards = [_plan_shard(planner, study, f"{part}.{n}", bundle) for n, bundle in study.bundle(sources).items()]
        size, files = _size(study, sources), [path for v in videos for path in annotations[v.id]["files"].values()]
        job = planner.add(
            "subshots",
            study.name,
            part,
            Resources(500 + size * (4000 + 3 * len(concepts)) / 1e6, 5 + len(files) / 2000),
            shards=shards,
            videos={v.id: {"split": v.split, "group": v.group, "annotation": annotations[v.id]} for v in videos},
            concepts=concepts,
            stamp=stamp_of(files),
            max_failed_share=study.config.jobs.max_failed_share,
        )
        if not study.collection.concepts.features:
            whole = {
                video.id for video in videos
            } - study.collection.concepts.subshots.keys()  # given ones may end early
            plan_segment_check(planner.plan, study, f"concepts.{part}", whole, shards, [job])
        parts[part] = Part(shards, job, size)
    return parts


def stamp_of(paths: Iterable[str]) -> str:
    return digest([file_state(path) for path in paths])


def _source(study: Study, video: Video) -> Source:
    """The file under which the video's subshots are cached."""
    data = study.collection.concepts
    keyframes = [subshot.keyframe for subshot in data.subshots.get(video.id, ())]
    if video.id in data.features:
        path = data.features[video.id]["gcm"]
    elif keyframes and all(keyframes):
        path = keyframes[0]
    else:
        return source_of(video)
    return video.id, path, *file_state(path), True


def _size(study: Study, sources: Iterable[Source]) -> int:
    data = study.collection.concepts
    per_subshot = _TEXT_BYTES_PER_NUMBER * DIMENSIONS["gcm"] if data.features else _VIDEO_BYTES_PER_SUBSHOT
    return sum(len(data.subshots.get(video, ())) or 4 + size // per_subshot for video, _, size, _, _ in sources)


def _plan_shard(planner: Planner, study: Study, name: str, videos: list[Source]) -> Job:
    data, config = study.collection.concepts, study.config.concepts
    given = {video: data.subshots[video] for video, *_ in videos if video in data.subshots}
    resources = Resources(1000, 5 + sum(source[2] for source in videos) / 50e6 + _size(study, videos) / 2000)
    if data.features:
        files = {video: data.features[video] for video, *_ in videos}
        stamp = stamp_of(path for paths in files.values() for path in paths.values())
        arguments = {"videos": videos, "files": files, "given": given, "stamp": stamp}
        return planner.add("released_features", study.name, name, resources, **arguments)
    stamp = stamp_of(subshot.keyframe for subshots in given.values() for subshot in subshots if subshot.keyframe)
    cuts = {"shortest_shot": config.shortest_shot} | (
        {"threshold": config.cut_threshold} if config.cut_threshold else {}
    )
    return planner.add("keyframes", study.name, name, resources, videos=videos, given=given, stamp=stamp, cuts=cuts)


def _annotations(collection: Collection, concepts: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By video, the arguments of its `Annotation`."""
    data, wanted, segments = collection.concepts, set(concepts), defaultdict(list)
    for segment in collection.segments:
        segments[segment.video].append((segment.label, segment.start, segment.end))
    by_video_label = not (collection.segments or data.marks or data.annotation or data.models)
    only_positives = not any(mark.label == NEGATIVE for marks in data.marks.values() for mark in marks)
    not_events = sorted(wanted - set(collection.events))
    annotations = {}
    for video in collection.videos:
        own, marks = segments.get(video.id, []), data.marks.get(video.id, ())
        unknown: Sequence[str] | None = None
        if video.split == UNLABELLED:
            own, marks = [], ()
        elif by_video_label:
            own, unknown = [(label, *_WHOLE_VIDEO) for label in video.labels], video.ignored_for
        elif own or (marks and only_positives):
            unknown = ()
        elif collection.events and not video.labels and not marks:
            unknown = not_events  # `none` rules out the events, and says nothing of other concepts
        annotations[video.id] = {
            "unknown": unknown,
            "segments": [segment for segment in own if segment[0] in wanted],
            "marks": [mark for mark in marks if mark.concept in wanted],
            "files": {
                concept: path for concept, path in data.annotation.get(video.id, {}).items() if concept in wanted
            },
        }
    return annotations
