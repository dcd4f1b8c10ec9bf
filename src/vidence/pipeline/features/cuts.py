"""Find the cuts of a bundle of videos, for the granularity `shot`."""

import numpy as np

from vidence.fingerprint import code_digest
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Shard, Source, process_videos
from vidence.video.shots import find_subshots


def run(videos: list[Source]) -> Shard:
    def find(path: str) -> Record:
        return Record({}, {"times": np.array([subshot.start for subshot in find_subshots(path)[1:]], np.float64)})

    return process_videos("cuts", videos, f"cuts/{code_digest(find_subshots.__module__)}", find)
