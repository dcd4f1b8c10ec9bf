"""Describe the subshots of a bundle of videos once more."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from vidence.errors import VidenceError
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Shard, Source, failures, process_videos


def describe_videos(
    name: str, videos: Sequence[Source], cache: str, work: Callable[..., np.ndarray], arguments: Mapping[str, tuple]
) -> Shard:
    """Cache `work(path, *arguments)`, a row per subshot, for the videos that have `arguments`."""
    readable = [source for source in videos if source.video in arguments]
    shard = process_videos(
        name, readable, cache, lambda *values: Record({}, {"rows": work(*values)}), arguments.__getitem__
    )
    if failed := failures(shard.videos):
        raise VidenceError("\n".join([f"{name}: these videos have subshots, but cannot be read now:", *failed[:10]]))
    return shard
