"""The clock of a player, which starts with the sound if that comes before the picture."""

from pathlib import Path

from vidence.video.full_decode import decode_all
from vidence.video.source import Coverage, open_source


def picture_start(path: str | Path) -> float:
    """`Coverage.picture_start`, from the first frame alone."""
    coverage = Coverage()
    with open_source(path) as source:
        next(decode_all(source, lambda *_: True), None)
        source.report(coverage)
    return coverage.picture_start
