"""Cache a pretrained encoder's vector for each keyframe of a bundle of videos. It knows nothing of the names."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from vidence.concepts.keyframes import read_keyframe
from vidence.features.encoders import Encoder
from vidence.fingerprint import code_digest, digest
from vidence.pipeline.concepts.subshot_rows import describe_keyframes
from vidence.pipeline.engine.shards import Shard, Source
from vidence.pipeline.features.outputs import Preparation
from vidence.video.frames import frames_at


def run(shard: Shard, weights: Preparation, videos: list[Source], files: dict[str, list[str]]) -> Shard:
    @cache
    def encoder() -> Encoder:
        return Encoder(weights.folder, digest=weights.settings["weights"])

    def embed(path: str, times: list[float], images: list[str]) -> np.ndarray:
        return encoder().encode(_images(path, times, images, encoder().size))

    code = code_digest("vidence.features.encoders", read_keyframe.__module__)
    folder = f"embeddings/{digest(weights.settings, code)}"
    return describe_keyframes("keyframe embeddings", videos, folder, embed, shard, files)


def _images(path: str, times: list[float], files: list[str], size: tuple[int, int]) -> Iterator[np.ndarray]:
    frames = frames_at(path, [time for time, file in zip(times, files, strict=True) if not file], size=size)
    return (read_keyframe(Path(file)) if file else next(frames).image for file in files)
