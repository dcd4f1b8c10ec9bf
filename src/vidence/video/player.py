"""The clock of a player, which starts with the sound if that comes before the picture."""

from contextlib import suppress
from pathlib import Path

from vidence.errors import VideoError
from vidence.video.full_decode import decode_all
from vidence.video.source import open_source


def picture_start(path: str | Path) -> float:
    """`Coverage.picture_start`, from the first frame alone, or 0 if there is none."""
    with suppress(VideoError), open_source(path) as source:
        if next(decode_all(source, lambda *_: True), None):
            return source.picture_start()
    return 0.0
