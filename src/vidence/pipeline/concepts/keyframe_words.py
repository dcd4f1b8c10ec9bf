"""Cache the SIFT words of each keyframe of a bundle of videos."""

import numpy as np

from vidence.concepts.table2.pictures import keyframe_descriptors, word_grids
from vidence.features.words.codebook import Codebook
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.pipeline.concepts.subshot_rows import describe_keyframes
from vidence.pipeline.engine.shards import Shard, Source


def run(shard: Shard, lexicons: dict[str, np.ndarray], videos: list[Source], files: dict[str, list[str]]) -> Shard:
    centres = list(lexicons.values())
    codebooks = [Codebook(words) for words in centres]

    def words(path: str, times: list[float], images: list[str]) -> np.ndarray:
        return word_grids(keyframe_descriptors(path, times, images), codebooks)

    cache = f"keyframe_words/{digest(array_digest(*centres), code_digest(word_grids.__module__))}"
    return describe_keyframes("keyframe words", videos, cache, words, shard, files)
