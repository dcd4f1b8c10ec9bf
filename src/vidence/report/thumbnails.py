"""Pictures of the very frames that were scored."""

from pathlib import Path

import cv2
import numpy as np

from vidence.storage import atomic_path
from vidence.video.frames import frames_at


def thumbnail(path: str, time: float, longest_side: int = 320) -> np.ndarray:
    """Upright RGB, in the shape that a player shows."""
    return shrunk(next(iter(frames_at(path, [time], as_shown=True))).image, longest_side)


def shrunk(image: np.ndarray, longest_side: int) -> np.ndarray:
    scale = min(1.0, longest_side / max(image.shape[:2]))
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def write_jpeg(path: Path, rgb: np.ndarray) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes())
