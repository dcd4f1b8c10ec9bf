"""Where evidence pictures lie: in a subfolder for each video."""

import re
from collections.abc import Iterator
from pathlib import Path

from vidence.fingerprint import digest
from vidence.report.overwriting import PICTURE_NAME


def evidence_file(folder: Path, video: str, number: int, label: str, time: float) -> Path:
    return _subfolder(folder, video) / f"{number}-{_plain(label)}-{time:.3f}s.jpg"


def files_at_risk(folder: Path, video: str) -> Iterator[Path]:
    """Those that are there already, and whose names the video's evidence could take."""
    return (file for file in _subfolder(folder, video).glob("*.jpg") if PICTURE_NAME.fullmatch(file.name))


def _subfolder(folder: Path, video: str) -> Path:
    return folder / f"{_plain(Path(video).stem)}-{digest(video)[:6]}"  # videos of different folders may share a name


def _plain(text: str) -> str:
    return re.sub(r"\W+", "_", text)[:40]
