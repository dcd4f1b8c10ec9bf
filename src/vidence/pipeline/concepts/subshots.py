"""Gather the subshots of one role's videos, with their features and labels."""

from vidence.concepts.annotation import Annotation, label_subshots
from vidence.concepts.subshots import LabelledSubshots
from vidence.pipeline.concepts.outputs import KeyframeShard
from vidence.pipeline.engine.shards import check_failures, read_entries, read_records


def run(
    shards: list[KeyframeShard],
    role: str,
    videos: dict[str, tuple[str, str, Annotation]],
    concepts: list[str],
    max_failed_share: float,
) -> LabelledSubshots:
    check_failures(read_entries(shards), max_failed_share)
    keyframes = {video: record.arrays for video, record in read_records(shards)}
    return label_subshots(role, videos, keyframes, concepts, shards[0].cuts if shards else None)
