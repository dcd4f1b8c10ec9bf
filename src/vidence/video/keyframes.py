"""A video's keyframes: the image files that a data set gives, and else the video's own frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from vidence.errors import VideoError
from vidence.video.frames import FRAME_SIZE, Frame, Size, frames_at


def read_keyframes(
    path: str | Path, times: Sequence[float], files: Sequence[str] = (), size: Size = FRAME_SIZE
) -> Iterator[Frame]:
    """For each time its file, at FRAME_SIZE, or where that is blank the nearest frame, at `size`.

    The video is opened only if a file is lacking.
    """
    keyframes = list(zip(times, files or [""] * len(times), strict=True))
    frames = frames_at(path, [time for time, file in keyframes if not file], size=size)
    return (Frame(time, _read_image(Path(file))) if file else next(frames) for time, file in keyframes)


def _read_image(path: Path) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    image = cv2.imdecode(content, cv2.IMREAD_COLOR) if len(content) else None
    if image is None:
        raise VideoError(f"its keyframe {path.name} is not an image, or is damaged")
    return cv2.cvtColor(cv2.resize(image, FRAME_SIZE, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
