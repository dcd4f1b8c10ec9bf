"""Cache a pretrained encoder's vector for each keyframe of a bundle of videos. It knows nothing of the names."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from vidence.concepts.keyframes import read_keyframe
from vidence.features.encoders import Encoder
from vidence.fingerprint import code_digest, digest
from vidence.pipeline.concepts.subshot_rows import describe_videos
from vidence.pipeline.engine.shards import Shard, Source, read_records
from vidence.pipeline.features.outputs import Preparation
from vidence.video.frames import frames_at


def run(shard: Shard, weights: Preparation, videos: list[Source], files: dict[str, list[str]]) -> Shard:
    """`shard` has these videos' subshots. Its keys cover the cuts and any keyframe `files`."""
    times = {video: record.arrays["keyframe_time"].tolist() for video, record in read_records([shard])}
    keys = {video: shard.videos[video].key for video in times}
    images = {keys[video]: files.get(video, [""] * len(times[video])) for video in times}

    @cache
    def encoder() -> Encoder:
        return Encoder(weights.folder, digest=weights.settings["weights"])

    def embed(path: str, key: str, moments: list[float]) -> np.ndarray:
        return encoder().encode(_images(path, moments, images[key], encoder().size))

    folder = f"embeddings/{digest(weights.settings, code_digest(__name__))}"
    return describe_videos("keyframe embeddings", videos, folder, embed, {v: (keys[v], times[v]) for v in times})


def _images(path: str, times: list[float], files: list[str], size: tuple[int, int]) -> Iterator[np.ndarray]:
    frames = frames_at(path, [time for time, file in zip(times, files, strict=True) if not file], size=size)
    return (read_keyframe(Path(file)) if file else next(frames).image for file in files)
