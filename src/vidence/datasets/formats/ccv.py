"""The `ccv` format: the Columbia Consumer Video lists, with downloaded videos or with the released features."""

from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from vidence.config.datasets import CcvDataset
from vidence.console import counted
from vidence.datasets.collection import TEST, TRAIN, Collection, Video
from vidence.datasets.reading import Findings, clean_label, found_videos, some, video_files
from vidence.errors import InputError
from vidence.tables.sheets import place, read_lines

_ID_LENGTH = 11
_MAX_ROW_BYTES = 2**20


def read_ccv(settings: CcvDataset, findings: Findings) -> Collection:
    categories = [clean_label(text) for _, text in _lines(settings.path / "categoryName.txt")]
    listed: dict[str, tuple[str, tuple[str, ...]]] = {}
    for split in (TRAIN, TEST):
        with findings.gathering():
            id_file = settings.path / f"{split}VidID.txt"
            ids = _lines(id_file)
            rows = _labels(settings.path / f"{split}Label.txt", categories, len(ids), findings)
            for (line, video), labels in zip(ids, rows, strict=True):
                if video in listed:
                    findings.problems.append(f"{place(id_file, line)}: {video!r} is listed twice")
                listed[video] = split, labels
    states: Mapping[str, tuple[str, int, int]] = {}
    for name in settings.released_features:
        findings.problems += [f"{p}: No such file" for p in ccv_feature_files(settings.path, name) if not p.is_file()]
    if listed and not settings.released_features:
        folder = settings.videos or settings.path
        located = _locate(video_files(folder, findings)[0], listed, findings)
        hint = "<YouTube id>.mp4 (or set `released_features` to do without videos)"
        states = found_videos(folder, {video: located.get(video) for video in listed}, hint, findings)
    videos = []
    for video, (split, labels) in listed.items():
        path, size, stamp = states.get(video, ("", 0, 0))
        missing = not path and not settings.released_features
        videos.append(Video(video, path, split, labels, video, size, stamp, missing))
    return Collection(tuple(videos), tuple(sorted(set(categories))))


def ccv_feature_files(folder: Path, name: str) -> tuple[Path, Path]:
    """The train and the test file of `sift`, `stip` or `mfcc`."""
    return folder / f"{name.upper()}-{TRAIN}Feature.txt", folder / f"{name.upper()}-{TEST}Feature.txt"


def read_ccv_features(folder: Path, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each video's id and its released float32 vector, one row in memory at a time."""
    width = None
    for split, path in zip((TRAIN, TEST), ccv_feature_files(folder, name), strict=True):
        ids = [video for _, video in _lines(folder / f"{split}VidID.txt")]
        count = 0
        for line, vector in _vectors(path):
            width = width or len(vector)
            if len(vector) != width:
                raise InputError(f"{place(path, line)}: {counted(len(vector), 'value')}, but earlier rows have {width}")
            if count < len(ids):
                yield ids[count], vector
            count += 1
        if count != len(ids):
            raise InputError(
                f"{path}: {counted(count, 'row')}, but {split}VidID.txt lists {counted(len(ids), 'video')}"
            )


def _vectors(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    try:
        with path.open("rb") as file:
            for line, row in enumerate(iter(lambda: file.readline(_MAX_ROW_BYTES), b""), 1):
                if len(row) == _MAX_ROW_BYTES:
                    raise InputError(f"{place(path, line)}: longer than the limit of {_MAX_ROW_BYTES // 2**20} MiB")
                if row.strip():
                    yield line, _vector(row, place(path, line))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _vector(row: bytes, where: str) -> np.ndarray:
    try:
        vector = np.loadtxt([row], dtype=np.float32, comments=None, ndmin=1, encoding="utf-8-sig")
    except ValueError as error:
        raise InputError(f"{where}: not numbers separated by spaces") from error
    if not np.isfinite(vector).all():
        raise InputError(f"{where}: holds NaN or an infinite value")
    return vector


def _lines(path: Path) -> list[tuple[int, str]]:
    if not (lines := read_lines(path)):
        raise InputError(f"{path}: is empty")
    return lines


def _labels(path: Path, categories: Sequence[str], count: int, findings: Findings) -> list[tuple[str, ...]]:
    labels = []
    for line, text in _lines(path):
        flags = text.split()
        if len(flags) != len(categories) or not set(flags) <= {"0", "1"}:
            findings.problems.append(f"{place(path, line)}: expected a 0 or 1 for each of {len(categories)} categories")
        labels.append(tuple(sorted(name for name, flag in zip(categories, flags, strict=False) if flag == "1")))
    if len(labels) != count:
        raise InputError(f"{path}: {counted(len(labels), 'row')}, but the list of ids beside it has {count:,}")
    return labels


def _locate(paths: Sequence[str], ids: Container[str], findings: Findings) -> dict[str, str]:
    """Match files as downloaders name them: `id`, `v_id`, `Title-id`, `Title [id]` or `id.f137`."""
    located: dict[str, str] = {}
    repeated = []
    for path in sorted(paths, key=lambda path: len(path.rpartition("/")[2])):
        stem = path.rpartition("/")[2].rpartition(".")[0]
        for video in (stem, stem.removesuffix("]")[-_ID_LENGTH:], stem[:_ID_LENGTH]):
            if video in ids:
                if located.setdefault(video, path) != path:
                    repeated.append(path)
                break
    if repeated:
        findings.notes.append(f"Skipped further files of videos that already have one: {some(repeated)}.")
    return located
