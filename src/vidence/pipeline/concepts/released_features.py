"""Read a bundle of videos' Columbia374 feature files into the cache."""

from collections.abc import Mapping, Sequence

import numpy as np

from vidence.datasets.concept_data import DIMENSIONS, GivenSubshot, shot_of
from vidence.datasets.formats.columbia374_rows import read_rows
from vidence.errors import VideoError
from vidence.fingerprint import code_digest, file_digest
from vidence.pipeline.concepts.outputs import (
    KeyframeShard,
)
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Source, process_videos


def run(videos: list[Source], files: dict[str, dict[str, str]], listed: dict[str, list[GivenSubshot]]) -> KeyframeShard:
    """A video stands under its .gcm file. `listed` has the subshots of its .prg."""
    beside = {path: files[video] for video, path, *_ in videos}

    def arguments(video: str) -> tuple:
        return [name for name, *_ in listed.get(video, ())], [file_digest(path) for path in files[video].values()]

    cache = f"keyframes/{code_digest(__name__)}"
    result = process_videos(
        "feature files", videos, cache, lambda path, names, _: _read(beside[path], names), arguments
    )
    return KeyframeShard(**vars(result))


def _read(paths: Mapping[str, str], listed: Sequence[str]) -> Record:
    files = {feature: read_rows(paths[feature], size) for feature, size in DIMENSIONS.items()}
    names, origin = (listed, "its .prg list") if listed else (files["gcm"].names, paths["gcm"])
    for rows in files.values():
        rows.check_names(names, origin)
    if not names:
        raise VideoError("its feature files are empty")
    arrays = {feature: rows.values.astype(np.float32) for feature, rows in files.items()}
    arrays |= {"name": np.array(names), "shot": np.array([shot_of(name) for name in names])}
    arrays |= dict.fromkeys(("start", "end", "keyframe_time"), np.full(len(names), np.nan))
    return Record({}, arrays)
