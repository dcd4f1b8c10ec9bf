"""Cache the SIFT words of each keyframe of a bundle of videos."""

import numpy as np

from vidence.concepts.table2.pictures import keyframe_descriptors, word_grids
from vidence.features.words.codebook import Codebook
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.pipeline.concepts.subshot_rows import describe_videos
from vidence.pipeline.engine.shards import Shard, Source, read_records


def run(shard: Shard, lexicons: dict[str, np.ndarray], videos: list[Source], files: dict[str, list[str]]) -> Shard:
    """`shard` has these videos' subshots. Its keys cover any keyframe `files`."""
    centres = list(lexicons.values())
    codebooks = [Codebook(words) for words in centres]
    found = {v: (shard.videos[v].key, record.arrays["keyframe_time"].tolist()) for v, record in read_records([shard])}
    images = {key: files.get(video, [""] * len(times)) for video, (key, times) in found.items()}

    def words(path: str, key: str, times: list[float]) -> np.ndarray:
        return word_grids(keyframe_descriptors(path, times, images[key]), codebooks)

    cache = f"keyframe_words/{digest(array_digest(*centres), code_digest(word_grids.__module__))}"
    return describe_videos("keyframe words", videos, cache, words, found)
