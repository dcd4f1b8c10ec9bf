"""Describe the subshots of a bundle of videos once more, and gather such descriptions."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from vidence.concepts.subshots import Subshots
from vidence.errors import VidenceError
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Shard, Source, failures, process_videos, read_records


def describe_videos(
    name: str, videos: Sequence[Source], cache: str, work: Callable[..., np.ndarray], arguments: Mapping[str, tuple]
) -> Shard:
    """Cache `work(path, *arguments)`, a row per subshot, for the videos that have `arguments`."""
    readable = [source for source in videos if source.video in arguments]
    shard = process_videos(name, readable, cache, lambda *own: Record({}, {"rows": work(*own)}), arguments.__getitem__)
    if failed := failures(shard.videos):
        raise VidenceError("\n".join([f"{name}: these videos have subshots, but cannot be read now:", *failed[:10]]))
    return shard


def gather(shards: Iterable[Shard], subshots: Subshots) -> np.ndarray:
    """The rows of these subshots, of which there are some."""
    rows = {video: record.arrays["rows"] for video, record in read_records(shards)}
    return np.concatenate([rows[video] for video in dict.fromkeys(subshots.video.tolist())])
