"""Train the SIFT lexicons of pyramid matching on keyframes of training videos."""

import numpy as np

from vidence.concepts.table2.pictures import LEXICON_SIZES, keyframe_descriptors
from vidence.errors import VidenceError
from vidence.features.words.kmeans import train_codebook
from vidence.pipeline.engine.shards import Shard, read_records
from vidence.video.worker import Worker

_KEYFRAMES, _DESCRIPTORS = 320, 30_000


def run(shards: list[Shard], paths: dict[str, str], files: dict[str, list[str]], seed: int) -> dict[str, np.ndarray]:
    """`paths` are those of the videos to sample, and `files` their subshots' keyframe files, where they have any."""
    times = {video: record.arrays["keyframe_time"] for video, record in read_records(shards) if video in paths}
    if not times:
        raise VidenceError("none of the training videos that feed the SIFT lexicons can be read")
    rng, samples = np.random.default_rng(seed), []
    with Worker(lambda *keyframes: np.concatenate(list(keyframe_descriptors(*keyframes)))) as describe:
        for video in sorted(times):
            rows = np.sort(rng.permutation(len(times[video]))[: -(-_KEYFRAMES // len(times))])
            images = [files[video][row] for row in rows] if video in files else []
            descriptors = describe(paths[video], times[video][rows].tolist(), images)
            samples.append(rng.permutation(descriptors)[: _DESCRIPTORS // len(times)])
    points = np.concatenate(samples)
    return {str(size): train_codebook(points, size, seed).centres for size in LEXICON_SIZES}
