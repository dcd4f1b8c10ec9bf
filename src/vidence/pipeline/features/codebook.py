"""Train the codebook of a feature made of words, unless the stored one still holds."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from vidence.console import say
from vidence.console.progress import Progress
from vidence.errors import VidenceError, VideoError
from vidence.features.registry import FEATURES
from vidence.fingerprint import digest
from vidence.pipeline.engine import current_job
from vidence.pipeline.features.outputs import Preparation
from vidence.pipeline.features.stored_codebook import KIND, VERSION
from vidence.storage import load_archive, note_file, save_archive
from vidence.video.worker import Worker


def run(stored: Path, identity: dict[str, Any], paths: dict[str, str], engine: str) -> Preparation:
    """The videos' `paths` and the `engine` may change without making the codebook stale."""
    metadata, arrays = load_archive(stored, KIND, VERSION) if stored.exists() else ({}, {})
    if {"contents": identity["contents"]} | metadata != identity:  # 0.1.0 stored no contents
        arrays = {"centres": _train(identity["settings"], paths, engine)}
    if metadata != identity:
        save_archive(stored, KIND, VERSION, identity, arrays)
    note_file(stored)
    return Preparation(arrays=arrays)


def _train(settings: dict[str, Any], paths: dict[str, str], engine: str) -> np.ndarray:
    from vidence.features.words.kmeans import train_codebook

    sample_descriptors = importlib.import_module(FEATURES[settings["name"]].module).sample_descriptors
    each = -(-settings["samples"] // len(paths))

    def sample(path: str, video: str) -> np.ndarray:
        rng = np.random.default_rng(int(digest(video, settings["seed"]), 16))
        descriptors = sample_descriptors(path, settings | {"engine": engine}, rng)
        return np.asarray(descriptors[rng.permutation(len(descriptors))[:each]])

    samples, cause = [], "they hold nothing to describe"
    progress = Progress(f"{settings['name']} codebook, videos sampled", len(paths))
    with Worker(sample) as worker:
        for video, path in paths.items():
            try:
                samples.append(worker(path, video))
            except VideoError as error:  # extraction lists it
                cause = f"{path}: {error}"
            progress.advance()
    if not sum(map(len, samples)):
        raise VidenceError(f"no training video gives descriptors for the {settings['name']} codebook ({cause})")
    say(f"{settings['name']} codebook: {settings['words']} words from {sum(map(len, samples))} descriptors")
    threads = current_job.threads
    return train_codebook(np.concatenate(samples), settings["words"], settings["seed"], threads=threads).centres
