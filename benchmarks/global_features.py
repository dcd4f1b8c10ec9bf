"""Colour moments, Gabor texture and edge directions against plain OpenCV calls."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks import plain_opencv
from benchmarks.timing import Comparison, timed
from vidence.features.colour import grid_colour_moments
from vidence.features.edges import edge_directions
from vidence.features.gabor import gabor_texture
from vidence.video.frames import sample_frames

SIZE = (320, 240)
TOLERANCE = 1e-3
FEATURES = {
    "Colour moments": (grid_colour_moments, plain_opencv.grid_colour_moments),
    "Gabor texture": (gabor_texture, plain_opencv.gabor_texture),
    "Edge directions": (edge_directions, plain_opencv.edge_directions),
}


def generated_frame(seed: int, size: tuple[int, int] = SIZE) -> np.ndarray:
    """Coloured blobs at three scales."""
    random = np.random.default_rng(seed)
    layers = (random.uniform(0, 85, (side, side, 3)) for side in (4, 16, 64))
    return sum(cv2.resize(layer, size) for layer in layers).astype(np.uint8)


def real_frames(data: Path, per_clip: int) -> list[np.ndarray]:
    clips = sorted(path for path in (data / "clips").glob("*/*") if path.suffix in (".mp4", ".webm"))
    return [frame.image for clip in clips for frame in islice(sample_frames(clip, size=SIZE, gray=False), per_clip)]


def _describe(feature: Callable[[np.ndarray], np.ndarray], frames: list[np.ndarray]) -> list[np.ndarray]:
    return [feature(frame) for frame in frames]


def run(quick: bool) -> Iterator[Comparison]:
    if data := os.environ.get("VIDENCE_DATA"):
        kind, frames = "real", real_frames(Path(data), per_clip=1 if quick else 10)
    else:
        kind, frames = "generated", [generated_frame(seed) for seed in range(5 if quick else 50)]

    def row(work: str, peer_seconds: float, our_seconds: float, error: float, target: float | None) -> Comparison:
        work = f"{work}, {len(frames)} {kind} frames"
        quality = f"largest relative error {error:.1e}"
        return Comparison(work, "plain OpenCV calls", peer_seconds, our_seconds, target, quality, error <= TOLERANCE)

    measured = []
    for name, (ours, plain) in FEATURES.items():
        ours(frames[0])
        plain(frames[0])
        peer_seconds, expected = timed(partial(_describe, plain, frames), repeats=3)
        our_seconds, found = timed(partial(_describe, ours, frames), repeats=3)
        measured.append((peer_seconds, our_seconds, max(map(plain_opencv.relative_error, found, expected))))
        yield row(name, *measured[-1], target=None)
    peer_times, our_times, errors = zip(*measured, strict=True)
    yield row("The three together", sum(peer_times), sum(our_times), max(errors), target=3)
