"""Synthetic videos with events in known intervals, for the demo and the tests.

A video is a run of scenes. In each, a patterned object drifts over a cluttered backdrop. A few patterns are the events,
and the others are distractors that resemble them. An event fills only a part of its video, which is what a detector has
to find out from the video's label alone.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from vidence.storage import atomic_path
from vidence.tables.sheets import write_table

EVENTS = ("chequers", "rings", "spokes")
DISTRACTORS = ("stripes", "dots", "waves", "bricks")
WIDTH, HEIGHT, RATE = 160, 120, 4
Scene = tuple[str, float]
"""A pattern and its length in seconds."""


def write_demo(folder: Path, videos: int = 120, seed: int = 0) -> None:
    """Write `videos.csv`, `segments.csv` and the videos. Two thirds are for training, and a quarter hold no event."""
    rng = np.random.default_rng(seed)
    rows, segments = [], []
    for number in range(videos):
        name, label = f"synthetic{number:03d}", (*EVENTS, "none")[number % 4]
        patterns = [str(pattern) for pattern in rng.choice(DISTRACTORS, rng.integers(3, 6))]
        if label != "none":
            patterns[rng.integers(len(patterns))] = label
        scenes = [(pattern, int(rng.integers(2 * RATE, 4 * RATE + 1)) / RATE) for pattern in patterns]
        write_video(folder / "videos" / f"{name}.mp4", scenes, int(rng.integers(2**32)))
        rows.append((name, f"videos/{name}.mp4", "test" if number % 3 == 2 else "train", label))
        ends = np.cumsum([seconds for _, seconds in scenes]).tolist()
        segments += [(name, pattern, end - seconds, end) for (pattern, seconds), end in zip(scenes, ends, strict=True)]
    write_table(folder / "segments.csv", ("video", "label", "start", "end"), segments)
    write_table(folder / "videos.csv", ("video", "path", "split", "labels"), rows)


def write_video(path: Path, scenes: Sequence[Scene], seed: int) -> None:
    rng = np.random.default_rng(seed)
    encode(path, (image for pattern, seconds in scenes for image in _scene(pattern, round(seconds * RATE), rng)))


def encode(path: Path, images: Iterable[np.ndarray]) -> None:
    with atomic_path(path) as temporary, av.open(str(temporary), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "26", "threads": "1"})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())


def _scene(pattern: str, frames: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    backdrop = cv2.resize(rng.integers(40, 216, (4, 5, 3), np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    for _ in range(14):
        start, size = rng.integers(0, (WIDTH, HEIGHT)).tolist(), int(rng.integers(4, 22))
        colour = rng.integers(0, 256, 3).tolist()
        if rng.random() < 0.5:
            cv2.circle(backdrop, start, size, colour, int(rng.choice([-1, 2])), cv2.LINE_AA)
        else:
            cv2.line(backdrop, start, rng.integers(0, (WIDTH, HEIGHT)).tolist(), colour, 2, cv2.LINE_AA)
    radius, period, angle = int(rng.integers(17, 32)), rng.uniform(8, 14), rng.uniform(0, np.pi)
    y, x = np.mgrid[-radius:radius, -radius:radius] + 0.5
    u, v = (x * np.cos(angle) + y * np.sin(angle)) / period, (y * np.cos(angle) - x * np.sin(angle)) / period
    shade = np.clip(0.5 + 1.5 * _pattern(pattern, 2 * np.pi * u, 2 * np.pi * v), 0, 1)[..., None]
    sprite = (shade * rng.integers(150, 256, 3) + (1 - shade) * rng.integers(0, 106, 3)).astype(np.uint8)
    inside = np.hypot(x, y) < radius
    first, last = rng.integers(0, (HEIGHT - 2 * radius, WIDTH - 2 * radius), (2, 2))
    for top, left in np.linspace(first, (first + last) / 2, frames).astype(int):
        image = backdrop.copy()
        image[top : top + 2 * radius, left : left + 2 * radius][inside] = sprite[inside]
        yield image


def _pattern(name: str, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Positive where the pattern is light."""
    patterns = {
        "chequers": lambda: np.sin(u) * np.sin(v),
        "rings": lambda: np.sin(np.hypot(u, v)),
        "spokes": lambda: np.sin(9 * np.arctan2(v, u)),
        "stripes": lambda: np.sin(u),
        "dots": lambda: np.cos(u) + np.cos(v) - 0.8,
        "waves": lambda: np.sin(u + 2 * np.sin(v / 2)),
        "bricks": lambda: np.minimum(np.cos(u), np.cos(v / 2 + np.pi * np.round(u / (2 * np.pi)))) + 0.6,
    }
    return np.asarray(patterns[name]())
