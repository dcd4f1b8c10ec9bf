"""Cache a pretrained encoder's vector for each keyframe of a bundle of videos. It knows nothing of the names."""

from functools import cache

import numpy as np

from vidence.features.encoders import Encoder
from vidence.fingerprint import code_digest, digest
from vidence.pipeline.concepts.subshot_rows import describe_keyframes
from vidence.pipeline.engine.shards import Shard, Source
from vidence.pipeline.features.outputs import Preparation
from vidence.video.keyframes import read_keyframes


def run(shard: Shard, weights: Preparation, videos: list[Source], files: dict[str, list[str]]) -> Shard:
    @cache
    def encoder() -> Encoder:
        return Encoder(weights.folder, digest=weights.settings["weights"])

    def embed(path: str, times: list[float], images: list[str]) -> np.ndarray:
        return encoder().encode(image for _, image in read_keyframes(path, times, images, encoder().size))

    code = code_digest("vidence.features.encoders", read_keyframes.__module__)
    folder = f"embeddings/{digest(weights.settings, code)}"
    return describe_keyframes("keyframe embeddings", videos, folder, embed, shard, files)
