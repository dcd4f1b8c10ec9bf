"""Plan the check that segments lie within their videos, whose lengths are known only once they have been read."""

from collections.abc import Container

from vidence.pipeline.engine.plan import Plan
from vidence.pipeline.study import Study


def plan_segment_check(plan: Plan, study: Study, task: str, role: str, videos: Container[str]) -> None:
    ends: dict[str, float] = {}
    for segment in study.collection.segments if study.settings.segments else ():
        if segment.video in videos:
            ends[segment.video] = max(segment.end, ends.get(segment.video, 0))
    if ends:
        paths = {video.id: video.path for video in study.collection.videos if video.id in ends}
        wildcards = study.wildcards(task=task, role=role)
        plan.add("check_segments", wildcards, table=study.settings.segments, ends=ends, paths=paths)
