"""Describe the subshots of a bundle of videos once more, and gather such descriptions."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from vidence.concepts.subshots import Subshots
from vidence.errors import VidenceError
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output
from vidence.pipeline.per_video import Source, process_videos, read_records


def describe_videos(
    what: str, videos: Sequence[Source], cache: str, work: Callable[..., np.ndarray], arguments: Mapping[str, tuple]
) -> Record:
    """Cache `work(path, *arguments)`, a row per subshot, for the videos that have `arguments`."""
    if not (readable := [source for source in videos if source[0] in arguments]):
        return output(cache=CACHE, slots=[0, 0], videos={})
    result = process_videos(what, readable, cache, lambda *given: output({"rows": work(*given)}), arguments.__getitem__)
    if failed := [f"  {v}: {entry['problem']}" for v, entry in result.metadata["videos"].items() if "key" not in entry]:
        raise VidenceError("\n".join([f"{what}: these have subshots, but cannot be read now:", *failed[:10]]))
    return result


def gather(shards: Iterable[str], subshots: Subshots) -> np.ndarray:
    """The rows of these subshots, of which there are some."""
    rows = {video: record.arrays["rows"] for video, record in read_records(shards)}
    return np.concatenate([rows[video] for video in dict.fromkeys(subshots.video.tolist())])
