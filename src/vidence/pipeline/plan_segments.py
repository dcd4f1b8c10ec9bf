"""Plan the check that segments lie within their videos, whose lengths are known only once they have been read."""

from collections.abc import Container, Iterable

from vidence.datasets.collection import UNLABELLED
from vidence.pipeline.plan import Job, Plan
from vidence.pipeline.study import Study


def plan_segment_check(
    plan: Plan, study: Study, name: str, videos: Container[str], shards: Iterable[Job], users: Iterable[Job]
) -> None:
    """`shards` read the `videos`. The `users` of their segments wait for the check."""
    ends: dict[str, float] = {}
    for segment in study.collection.segments if study.settings.segments else ():
        if segment.video in videos:
            ends[segment.video] = max(segment.end, ends.get(segment.video, 0))
    shards = [shard for shard in shards if UNLABELLED not in shard.name.split(".")]
    if ends and shards:
        paths = {video.id: video.path for video in study.collection.videos if video.id in ends}
        arguments = {"table": study.settings.segments, "ends": ends, "paths": paths, "shards": shards}
        check = plan.add("check_segments", study.name, name, **arguments)
        for user in users:
            plan.jobs[user.rule][f"{user.dataset}/{user.name}"]["inputs"].append(check.output)
