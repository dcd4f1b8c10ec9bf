"""Cache one of CCV's released features, as videos of one frame each."""

from pathlib import Path

from vidence.datasets.formats.ccv import read_ccv_features
from vidence.errors import InputError
from vidence.features.rows import FrameRow, describe_rows, stack_rows
from vidence.pipeline.engine.current_job import open_cache
from vidence.pipeline.engine.shards import Entry, Shard
from vidence.storage import note_file


def run(folder: Path, name: str, videos: set[str]) -> Shard:
    shard = Shard(f"ccv_{name}", f"features/ccv_{name}", {})
    journal = open_cache(shard.cache)
    for video, vector in read_ccv_features(folder, name):
        if vector.min() < 0:
            raise InputError(f"{folder}: the {name.upper()} histogram of {video} has a negative count")
        if video in videos:
            rows = stack_rows([FrameRow(0.0, vector)])
            about = describe_rows(rows, len(vector), duration=0.0)
            if journal.get(key := about["content"]) is None:
                journal.put(key, about, rows)
            shard.videos[video] = Entry(key, key, about=about)
    for file in journal.files_of(entry.key for entry in shard.videos.values()):
        note_file(file)
    return shard
