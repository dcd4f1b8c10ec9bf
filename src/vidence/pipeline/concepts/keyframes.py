"""Find or take the subshots of a bundle of videos, and cache the three features of their keyframes."""

import os
from pathlib import Path

from vidence.concepts.keyframes import detected_subshots, listed_subshots
from vidence.datasets.concept_data import ListedSubshot
from vidence.fingerprint import code_digest, digest, file_digest
from vidence.pipeline.concepts.outputs import KeyframeShard
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Source, process_videos
from vidence.video.shots import THRESHOLD
from vidence.video.source import Coverage


def run(videos: list[Source], listed: dict[str, list[ListedSubshot]], cuts: dict[str, float]) -> KeyframeShard:
    """`listed` has the subshots that the data set gives. A video without a file stands under its first keyframe."""
    cuts = {"threshold": THRESHOLD} | cuts
    arguments: dict[str, tuple] = {}
    for video, path, *_ in videos:
        subshots = listed.get(video, [])
        contents = [file_digest(subshot.keyframe) for subshot in subshots if subshot.keyframe]
        folder = Path(path).parent.resolve()
        movable = [s._replace(keyframe=s.keyframe and os.path.relpath(s.keyframe, folder)) for s in subshots]
        arguments[video] = (None if subshots else cuts), movable, contents

    cache = f"keyframes/{code_digest('vidence.concepts.keyframes')}"
    result = process_videos("keyframes", videos, cache, _describe, arguments.__getitem__)
    for video, entry in result.videos.items():
        if (contents := arguments[video][2]) and entry.digest:
            entry.digest = digest(entry.digest, contents)
    return KeyframeShard(**vars(result), cuts=cuts)


def _describe(path: str, cuts: dict[str, float], subshots: list[ListedSubshot], _contents: list[str]) -> Record:
    coverage = Coverage()
    arrays = listed_subshots(path, subshots, coverage) if subshots else detected_subshots(path, cuts, coverage)
    return Record({"problem": coverage.problem, "note": coverage.note}, arrays)
