"""Cache a pretrained encoder's vector for each keyframe of a bundle of videos. It knows nothing of the names."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from vidence.concepts.keyframes import read_keyframe
from vidence.datasets.concept_data import GivenSubshot
from vidence.features.encoders import Encoder
from vidence.fingerprint import code_digest, digest
from vidence.pipeline.described import describe_videos
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output
from vidence.pipeline.per_video import Source, read_entries, read_records
from vidence.video.frames import frames_at


def run(videos: list[Source], given: dict[str, list], shard: str, weights: str) -> Record:
    """`shard` is the output of the job that found these videos' subshots."""
    fetched, entries = read_output(weights).metadata, read_entries([shard])
    times = {video: record.arrays["keyframe_time"].tolist() for video, record in read_records([shard])}
    keys = {video: entries[video]["key"] for video in times}  # they cover the cuts and any keyframe files
    files = {keys[video]: [GivenSubshot(*subshot).keyframe for subshot in given.get(video, ())] for video in times}

    @cache
    def encoder() -> Encoder:
        return Encoder(fetched["local"]["folder"], digest=fetched["settings"]["weights"])

    def embed(path: str, key: str, moments: list[float]) -> np.ndarray:
        return encoder().encode(_images(path, moments, files[key] or [""] * len(moments), encoder().size))

    folder = f"{CACHE}/embeddings/{digest(fetched['settings'], code_digest(__name__))}"
    embedded = describe_videos(
        "keyframe embeddings, videos", videos, folder, embed, {v: (keys[v], times[v]) for v in times}
    )
    return output(**embedded.metadata, encoders=fetched["encoders"])


def _images(path: str, times: list[float], files: list[str], size: tuple[int, int]) -> Iterator[np.ndarray]:
    frames = frames_at(path, [time for time, file in zip(times, files, strict=True) if not file], size=size)
    return (read_keyframe(Path(file)) if file else next(frames).image for file in files)
