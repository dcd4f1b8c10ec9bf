"""Describe the subshots of a bundle of videos once more."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from vidence.errors import VidenceError
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Shard, Source, failures, process_videos, read_records


def describe_videos(
    name: str, videos: Sequence[Source], cache: str, work: Callable[..., np.ndarray], arguments: Mapping[str, tuple]
) -> Shard:
    """Cache `work(path, *arguments)`, a row per subshot, for the videos that have `arguments`."""
    readable = [source for source in videos if source.video in arguments]
    shard = process_videos(name, readable, cache, lambda *a: Record({}, {"rows": work(*a)}), arguments.__getitem__)
    if failed := failures(shard.videos):
        raise VidenceError("\n".join([f"{name}: these videos have subshots, but cannot be read now:", *failed[:10]]))
    return shard


def describe_keyframes(
    name: str,
    videos: Sequence[Source],
    cache: str,
    work: Callable[[str, list[float], list[str]], np.ndarray],
    shard: Shard,
    files: Mapping[str, list[str]],
) -> Shard:
    """Cache `work(path, times, files)` for the keyframes in `shard`, whose keys cover the cuts and any `files`."""
    found = {v: (shard.videos[v].key, record.arrays["keyframe_time"].tolist()) for v, record in read_records([shard])}
    images = {key: files.get(video, []) for video, (key, times) in found.items()}
    return describe_videos(name, videos, cache, lambda path, key, times: work(path, times, images[key]), found)
