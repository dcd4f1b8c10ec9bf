"""Pack the training and test videos' frame vectors, with the feature that the training videos settled."""

from pathlib import Path

from vidence.events.packs import Pack, common_dimensions, write_pack
from vidence.pipeline.engine.shards import Shard
from vidence.pipeline.features.pack_training import readable, rows_of
from vidence.storage import note_file


def run(shards: list[Shard], training: Pack, max_failed_share: float, output: dict[str, Path]) -> Pack:
    videos = readable(shards, max_failed_share)
    common_dimensions(videos)
    if list(videos) != training.videos:
        return write_pack(output["pack"].with_suffix(""), training.feature, videos, rows_of(shards))
    for file in training.files.values():
        note_file(file)
    return training
