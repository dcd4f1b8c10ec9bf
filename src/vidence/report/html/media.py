"""The page's pictures, which it holds, and its videos, to which it points."""

import base64
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np

from vidence.errors import VideoError
from vidence.report.html.inputs import Place
from vidence.report.thumbnails import shrunk
from vidence.video.frames import frames_at
from vidence.video.player import picture_start

QUALITY = 55
_NOT_FOOTAGE = (".npy", ".npz")


class Media:
    """Gives each video and picture a number, so that the page has it once. `folder` is where the page will lie."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._videos: dict[str, int] = {}
        self._pictures: dict[tuple[str, float | None, int], int] = {}

    def video(self, path: str) -> int | None:
        if not path or path.lower().endswith(_NOT_FOOTAGE):
            return None
        return self._videos.setdefault(path, len(self._videos))

    def picture(self, place: Place, longest_side: int) -> int | None:
        if not place.image and (place.time is None or self.video(place.path) is None):
            return None
        source = (place.image, None) if place.image else (place.path, place.time)
        return self._pictures.setdefault((*source, longest_side), len(self._pictures))

    def addresses(self) -> list[list[str]]:
        """Two for each video: one holds when results and videos move together, the other when the page moves alone."""
        return [
            ["./" + quote(os.fsencode(os.path.relpath(path, self._folder))), Path(path).absolute().as_uri()]
            for path in self._videos
        ]

    def picture_starts(self) -> list[float]:
        """For each video, what a player's clock is ahead of the results'."""
        return [picture_start(path) for path in self._videos]

    def pictures(self) -> list[str | None]:
        """WebP in Base64, or None where the file cannot be read. Each video is opened once."""
        encoded: list[str | None] = [None] * len(self._pictures)
        by_video = defaultdict(list)
        for (path, time, side), number in self._pictures.items():
            if time is not None:
                by_video[path].append((time, side, number))
            elif Path(path).is_file() and (image := cv2.imread(path, cv2.IMREAD_COLOR)) is not None:
                encoded[number] = _encoded(image, side)
        for path, wanted in by_video.items():
            wanted.sort()
            with suppress(VideoError):
                frames = frames_at(path, [time for time, _, _ in wanted], as_shown=True)
                for (_, side, number), frame in zip(wanted, frames, strict=True):
                    encoded[number] = _encoded(frame.image[..., ::-1], side)
        return encoded


def _encoded(bgr: np.ndarray, longest_side: int) -> str:
    small = shrunk(bgr, longest_side)
    return base64.b64encode(cv2.imencode(".webp", small, [cv2.IMWRITE_WEBP_QUALITY, QUALITY])[1].tobytes()).decode()
