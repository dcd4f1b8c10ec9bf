"""Find the cuts of a bundle of videos, for the granularity `shot`."""

import numpy as np

from vidence.fingerprint import code_digest
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output
from vidence.pipeline.per_video import Source, process_videos
from vidence.video.shots import find_subshots


def run(videos: list[Source]) -> Record:
    def find(path: str) -> Record:
        return output({"times": np.array([subshot.start for subshot in find_subshots(path)[1:]], np.float64)})

    return process_videos("cuts, videos", videos, f"{CACHE}/cuts/{code_digest('vidence.video.shots')}", find)
