"""Look at a folder or a table of videos, and find settings that suit it."""

import re
import statistics
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vidence.config.events import Events
from vidence.config.run import Config
from vidence.datasets.array_files import SUFFIXES, find_arrays, shared_arrays
from vidence.datasets.collection import TEST, UNLABELLED, Collection, Video
from vidence.datasets.contents import Contents
from vidence.datasets.load import load_collection
from vidence.datasets.split import too_rare_events
from vidence.errors import InputError, VideoError
from vidence.video.frames import sample_frames
from vidence.video.source import Coverage

DEFAULTS = Events()
INTERVALS = (DEFAULTS.interval, 1.0, 0.5, 0.25)
FRAMES_WANTED = 8
"""In a video of the median length. With fewer there is little to tell apart within a video."""
VIDEOS_TIMED = 15
LONG = 60.0
"""A video is read no further than this many seconds."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Survey:
    name: str
    format: str
    path: Path
    segments: Path | None
    collection: Collection
    generated_split: bool
    folds: int
    too_rare: dict[str, str]
    """The cause, for each event that cannot be trained."""
    median_seconds: float | None
    """Of a sample of the videos, and LONG at most. None where the data set lists arrays."""
    arrays: Path | None
    """A folder with precomputed features for every video."""
    notes: tuple[str, ...]

    @property
    def interval(self) -> float:
        seconds = LONG if self.median_seconds is None else self.median_seconds
        return next((step for step in INTERVALS if seconds >= FRAMES_WANTED * step), INTERVALS[-1])


def survey(path: Path, name: str | None = None) -> Survey:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    path, notes = path.resolve(), []
    if path.is_dir() and (table := _table_in(path, "videos")):
        notes.append(f"The labels come from {table}, not from the names of folders.")
        path = table
    home = path if path.is_dir() else path.parent
    name = name or _name(home.name if path.is_dir() or path.stem.lower() == "videos" else path.stem)
    entry: dict[str, Any] = {"format": _format(path), "path": path, "segments": _table_in(home, "segments")}
    try:
        collection, generated = _load(name, entry)
    except InputError as error:
        if entry["segments"] is None:
            raise
        segments, entry["segments"] = entry["segments"], None
        collection, generated = _load(name, entry)
        notes.append(f"{segments} is left out. Mend it and add it as `segments`: {error.problems[0]}")

    present = [video for video in collection.videos if not video.missing]
    train = [video for video in present if video.split not in (TEST, UNLABELLED)]
    folds, too_rare = DEFAULTS.folds, too_rare_events(train, collection.events, DEFAULTS.folds)
    if len(too_rare) == len(collection.events):
        folds, too_rare = 2, too_rare_events(train, collection.events, 2)
    footage = [video for video in present if not video.path.lower().endswith(SUFFIXES)]
    if footage and len(footage) < len(present):
        raise InputError(
            f"{path}: lists both videos, such as {footage[0].path}, and .npy or .npz files. Keep one kind."
        )
    seconds = _median_seconds(footage, notes) if footage else None
    arrays = _arrays_beside(home, footage) if footage else None
    found = collection, generated, folds, too_rare, seconds, arrays, (*notes, *collection.notes)
    return Survey(name, entry["format"], path, entry["segments"], *found)


def _table_in(folder: Path, stem: str) -> Path | None:
    return next((file for suffix in _TABLE_SUFFIXES if (file := folder / f"{stem}{suffix}").is_file()), None)


def _name(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-")[:60]
    return name if name and name.lower() != "published" else "videos"


def _format(path: Path) -> str:
    if not path.is_dir():
        return "table"
    if (path / "categoryName.txt").is_file():
        return "ccv"
    return "med" if any(path.rglob("*_ClipMD.csv")) else "folders"


def _load(name: str, entry: dict[str, Any]) -> tuple[Collection, bool]:
    """The collection as a run will see it, and whether its split is generated."""
    try:
        settings = Config.model_validate({"datasets": {name: entry}}).datasets[name]
    except ValidationError as error:
        raise InputError(f"{name!r}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from error
    with tempfile.TemporaryDirectory() as folder:
        collection, split = load_collection(settings, Path(folder, "split.csv"), Contents())
    return collection, split is not None


def _median_seconds(videos: Sequence[Video], notes: list[str]) -> float:
    lengths, problems = [], []
    for video in videos[:: -(-len(videos) // VIDEOS_TIMED)]:
        coverage = Coverage()
        try:
            frames = sample_frames(video.path, LONG, size=(8, 8), gray=True, coverage=coverage)
            lengths.append(LONG if any(frame.time > 0 for frame in frames) else min(coverage.duration, LONG))
        except VideoError as error:
            problems.append(f"{video.path}: {error}")
    if not lengths:
        raise InputError(["no video that was tried can be read:", *problems])
    notes += [f"A run will skip {problem}." for problem in problems]
    return statistics.median(lengths)


def _arrays_beside(home: Path, videos: Sequence[Video]) -> Path | None:
    for folder in (home, *sorted(path for path in home.iterdir() if path.is_dir())):
        with suppress(InputError, OSError):  # a video has none there, or the folder is not ours to read
            if not shared_arrays((find_arrays(folder, v.path, v.id), v.path, v.content) for v in videos):
                return folder
    return None
