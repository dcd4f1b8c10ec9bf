"""Small pictures of the very frames that were scored."""

import cv2
import numpy as np

from vidence.video.frames import frames_at


def thumbnail(path: str, time: float, longest_side: int = 320) -> np.ndarray:
    """Upright RGB, in the shape that a player shows."""
    image = next(iter(frames_at(path, [time], as_shown=True))).image
    scale = min(1.0, longest_side / max(image.shape[:2]))
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
