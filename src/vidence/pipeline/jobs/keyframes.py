"""Find or take the subshots of a bundle of videos, and cache the three features of their keyframes."""

import os
from pathlib import Path

from vidence.concepts.keyframes import detected_subshots, given_subshots
from vidence.datasets.concept_data import GivenSubshot
from vidence.fingerprint import code_digest, digest, file_digest
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output
from vidence.pipeline.per_video import Source, process_videos
from vidence.video.shots import THRESHOLD
from vidence.video.source import Coverage


def run(videos: list[Source], given: dict[str, list], stamp: str, cuts: dict[str, float]) -> Record:
    """`stamp` changes with the keyframe files. A video without a file of its own stands under its first keyframe."""
    cuts = {"threshold": THRESHOLD} | cuts
    arguments: dict[str, tuple] = {}
    for video, path, *_ in videos:
        subshots = [GivenSubshot(*subshot) for subshot in given.get(video, ())]
        contents = [file_digest(subshot.keyframe) for subshot in subshots if subshot.keyframe]
        folder = Path(path).parent.resolve()
        movable = [s._replace(keyframe=s.keyframe and os.path.relpath(s.keyframe, folder)) for s in subshots]
        arguments[video] = (None if subshots else cuts), movable, contents

    cache = f"{CACHE}/keyframes/{code_digest('vidence.concepts.keyframes')}"
    result = process_videos("keyframes, videos", videos, cache, _describe, arguments.__getitem__)
    for video, entry in result.metadata["videos"].items():
        if (contents := arguments[video][2]) and "digest" in entry:
            entry["digest"] = digest(entry["digest"], contents)
    return output(**result.metadata, cuts=cuts)


def _describe(path: str, cuts: dict[str, float], subshots: list[GivenSubshot], _contents: list[str]) -> Record:
    coverage = Coverage()
    arrays = given_subshots(path, subshots, coverage) if subshots else detected_subshots(path, cuts, coverage)
    return output(arrays, subshots=len(arrays["name"]), problem=coverage.problem, note=coverage.note)
