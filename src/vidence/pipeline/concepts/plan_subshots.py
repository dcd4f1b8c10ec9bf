"""Plan the jobs from video files, keyframes or released features to labelled subshots."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from vidence.concepts.annotation import annotations_of
from vidence.datasets.collection import HELD_OUT, TEST, TRAIN, UNLABELLED, Video
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import file_state
from vidence.fingerprint import digest
from vidence.pipeline.engine.plan import Job, Plan, Resources, file_states
from vidence.pipeline.engine.shards import Source
from vidence.pipeline.features.plan_segments import plan_segment_check
from vidence.pipeline.study import Study, source_of

ROLES = {TRAIN: (TRAIN,), "held_out": HELD_OUT, TEST: (TEST,), UNLABELLED: (UNLABELLED,)}
# Subshots are not known before they are detected. Broadcast MPEG-1 has one in about 700 kB, and small H.264 in 100 kB.
_VIDEO_BYTES_PER_SUBSHOT, _TEXT_BYTES_PER_NUMBER = 300_000, 8


@dataclass(frozen=True)
class RolePlan:
    """The videos of one role."""

    role: str
    bundles: dict[str, list[Source]]
    size: int
    """About how many subshots it has."""
    owner: str
    """The data set under whose name its jobs run."""
    dataset: str

    def add(self, plan: Plan, rule: str, wildcards: dict[str, str], resources: Resources, /, **settings: Any) -> Job:
        """Plan a job that depends on this role's videos and the training videos alone."""
        job = plan.add(rule, {"dataset": self.owner, **wildcards}, resources, **settings)
        job.serves.setdefault("dataset", []).append(self.dataset)
        return job


def plan_roles(plan: Plan, study: Study) -> dict[str, RolePlan]:
    """The roles that have videos. Each is gathered apart, so that a new test video changes no job of training."""
    data, concepts = study.collection.concepts, study.concepts
    annotations, roles, work = annotations_of(study.collection, concepts), {}, ""
    for role, splits in ROLES.items():
        if not (videos := [video for video in study.collection.videos if video.split in splits]):
            continue
        sources = [_source(study, video) for video in videos if not video.missing]
        annotated = {video.id: (video.split, video.group, vars(annotations[video.id])) for video in videos}
        listed = [(data.subshots.get(video.id), data.features.get(video.id)) for video in videos]
        # A role is shared only along with those before it, so that every data set's jobs find their roles in order.
        work = digest(work, role, concepts, sources, annotated, listed)
        size, owner = _size(study, sources), plan.owner(work, study.name)
        roles[role] = role_plan = RolePlan(role, study.bundle(sources), size, owner, study.name)
        for bundle in role_plan.bundles:
            _plan_keyframes(plan, study, role_plan, bundle)
        if not data.features:  # listed subshots may end before their video does
            plan_segment_check(plan, study, "concepts", role, {s.video for s in sources} - data.subshots.keys())
        files = [path for video in videos for path in annotations[video.id].files.values()]
        resources = Resources(500 + size * (4000 + 3 * len(concepts)) / 1e6, 5 + len(files) / 2000)
        settings = {"videos": annotated, "concepts": concepts, "max_failed_share": study.config.jobs.max_failed_share}
        role_plan.add(plan, "subshots", {"role": role}, resources, role=role, **settings).watches = file_states(files)
    return roles


def bundles_of(roles: Mapping[str, RolePlan]) -> Iterator[tuple[RolePlan, dict[str, str], list[Source], float]]:
    """Each bundle's role, wildcards and videos, and about how many subshots it has."""
    for name, role in roles.items():
        for bundle, videos in role.bundles.items():
            yield role, {"role": name, "bundle": bundle}, videos, role.size / len(role.bundles)


def keyframe_files(study: Study, videos: Iterable[str]) -> dict[str, list[str]]:
    listed = study.collection.concepts.subshots
    return {video: [subshot.keyframe for subshot in listed[video]] for video in videos if video in listed}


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
    return Source(video.id, path, *file_state(path))


def _size(study: Study, sources: Iterable[Source]) -> int:
    data = study.collection.concepts
    per_subshot = _TEXT_BYTES_PER_NUMBER * DIMENSIONS["gcm"] if data.features else _VIDEO_BYTES_PER_SUBSHOT
    return sum(len(data.subshots.get(video, ())) or 4 + size // per_subshot for video, _, size, _, _ in sources)


def _plan_keyframes(plan: Plan, study: Study, role_plan: RolePlan, bundle: str) -> None:
    data, config, videos = study.collection.concepts, study.config.concepts, role_plan.bundles[bundle]
    listed = {video: data.subshots[video] for video, *_ in videos if video in data.subshots}
    resources = Resources(1000, 5 + sum(source.size for source in videos) / 50e6 + _size(study, videos) / 2000)
    wildcards = {"role": role_plan.role, "bundle": bundle}
    if data.features:
        files = {video: data.features[video] for video, *_ in videos}
        job = role_plan.add(plan, "released_features", wildcards, resources, videos=videos, files=files, listed=listed)
        job.watches = file_states(path for paths in files.values() for path in paths.values())
        return
    cuts = {"shortest_shot": config.shortest_shot}
    if config.cut_threshold:
        cuts["threshold"] = config.cut_threshold
    job = role_plan.add(plan, "keyframes", wildcards, resources, videos=videos, listed=listed, cuts=cuts)
    job.watches = file_states(s.keyframe for subshots in listed.values() for s in subshots if s.keyframe)
    job.serves["task"] = ["concepts"]
