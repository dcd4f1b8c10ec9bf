"""Cache the SIFT words of each keyframe of a bundle of videos."""

import numpy as np

from vidence.concepts.pictures import keyframe_descriptors, word_grids
from vidence.features.codebook import Codebook
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.pipeline.described import describe_videos
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.output import read_output
from vidence.pipeline.per_video import Source, read_entries, read_records


def run(videos: list[Source], files: dict[str, list[str]], shard: str, lexicons: str) -> Record:
    """`shard` is the output of the job that found these videos' subshots. Its keys cover any keyframe `files`."""
    centres, entries = list(read_output(lexicons).arrays.values()), read_entries([shard])
    codebooks = [Codebook(words) for words in centres]
    found = {v: (entries[v]["key"], record.arrays["keyframe_time"].tolist()) for v, record in read_records([shard])}
    images = {key: files.get(video, [""] * len(times)) for video, (key, times) in found.items()}

    def words(path: str, key: str, times: list[float]) -> np.ndarray:
        return word_grids(keyframe_descriptors(path, times, images[key]), codebooks)

    cache = f"{CACHE}/keyframe_words/{digest(array_digest(*centres), code_digest(__name__))}"
    return describe_videos("keyframe words, videos", videos, cache, words, found)
