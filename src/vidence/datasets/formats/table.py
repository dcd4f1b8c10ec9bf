"""The `table` format: a row per video, of which only `path` is required."""

import difflib
import posixpath
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vidence.console import counted
from vidence.datasets.collection import UNLABELLED, Collection, Video
from vidence.datasets.formats.label_cells import labels_of_rows
from vidence.datasets.formats.split_column import split_column
from vidence.datasets.reading import (
    NO_EVENT,
    SPREADSHEET_ERRORS,
    UNSPLIT,
    Findings,
    clean_name,
    file_state,
    short_ids,
    some,
)
from vidence.datasets.segments import SegmentRow, video_names
from vidence.datasets.split_names import split_names
from vidence.errors import InputError
from vidence.tables.sheets import Table, TableRow, read_table

_COLUMNS = ("path", "video", "split", "labels", "group")
_ALIASES = {"file": "path", "file name": "path", "file path": "path", "video path": "path", "video id": "video"}
_ALIASES |= dict.fromkeys(("label", "class", "classes", "event", "events"), "labels")
BLANK_LABEL = (
    "A blank label means 'unknown': such a video is scored, but cannot be trained on or evaluated. "
    f"The label {NO_EVENT!r} means 'no event here'."
)


def read_video_table(path: Path, segments: Sequence[SegmentRow], findings: Findings) -> Collection:
    """Without a `labels` column, a video has the labels of its segments."""
    table = read_table(path, _COLUMNS[:1], _COLUMNS[1:], _ALIASES)
    if not table.rows:
        raise InputError(f"{path}: lists no videos")
    other_columns = [name for name in table.columns if name not in _COLUMNS]
    split_from = split_column(table, other_columns, findings)
    sides = table.columns.get(split_from, [""] * len(table.lines))
    _note_near_columns(table, [name for name in other_columns if name != split_from], findings)
    splits = split_names(set(sides))
    has_split = bool(set(splits.values()) - {UNLABELLED})
    relative = [posixpath.normpath(row.cells["path"].replace("\\", "/")) for row in table.rows]
    distinct = list(dict.fromkeys(relative))
    default_ids = dict(zip(distinct, short_ids(distinct), strict=True))
    ids = [
        clean_name(row.cells.get("video", "")) or default_ids[p] for row, p in zip(table.rows, relative, strict=True)
    ]
    folder = str(path.absolute().parent)
    row_labels = labels_of_rows(table, findings)
    if segments and "labels" not in table.columns:
        row_labels = _labels_of_segments(ids, [_absolute(folder, name) for name in relative], segments)
        findings.notes.append(f"{path} has no 'labels' column, so each video has the labels of its segments.")

    videos: dict[str, tuple[TableRow, Video]] = {}
    for row, name, location, side, labels in zip(table.rows, ids, relative, sides, row_labels, strict=True):
        faults: list[str] = []
        split = _split(side, splits, labels, has_split, faults)
        if split_from != "split":
            faults = [f"{fault} The column {split_from!r} was taken for the split." for fault in faults]
        if NO_EVENT in labels and len(labels) > 1:
            faults.append(f"{NO_EVENT!r} means 'no event here', so it cannot stand beside other labels: {some(labels)}")
        file, size, stamp = _find(row.cells["path"], folder, location, faults)
        video = Video(
            name,
            file,
            split,
            tuple(label for label in labels if label != NO_EVENT),
            clean_name(row.cells.get("group", "")) or name,
            size,
            stamp,
            columns={column: row.cells[column] for column in other_columns},
        )
        if name in SPREADSHEET_ERRORS or video.group in SPREADSHEET_ERRORS:
            faults.append(
                "the video or its group is a spreadsheet's error, such as #NAME? for an id that starts with -"
            )
        if name in videos and row.cells["path"]:
            video = _merged(*videos[name], video, faults)
        videos[name] = row, video
        if faults:
            findings.problems.extend(f"{table.at(row)}: {fault}" for fault in faults)
    grouped = [bool(row.cells.get("group")) for row, labels in zip(table.rows, row_labels, strict=True) if labels]
    if any(grouped) and not all(grouped):
        findings.notes.append(
            f"{path}: no group in {counted(grouped.count(False), 'labelled row')}, so each is its own."
        )
    events = {label for labels in row_labels for label in labels} - {NO_EVENT}
    return Collection(tuple(video for _, video in videos.values()), tuple(sorted(events)))


def _note_near_columns(table: Table, other_columns: Sequence[str], findings: Findings) -> None:
    absent = [name for name in _COLUMNS if name not in table.columns]
    for column in other_columns:
        for meant in difflib.get_close_matches(column.lower(), absent, 1, 0.75):
            findings.notes.append(f"{table.path}: the column {column!r} is only carried along. Should it be {meant!r}?")


def _labels_of_segments(ids: list[str], files: list[str], segments: Sequence[SegmentRow]) -> list[tuple[str, ...]]:
    names = video_names(dict(zip(ids, files, strict=True)))
    labels: dict[str | None, set[str]] = {}
    for _, segment in segments:
        labels.setdefault(names.get(segment.video), set()).add(segment.label)
    return [tuple(sorted(labels[name] - {NO_EVENT} or {NO_EVENT})) if name in labels else () for name in ids]


def _find(written: str, folder: str, relative: str, faults: list[str]) -> tuple[str, int, int]:
    """The file's path, size and stamp. macOS spells accents in names otherwise than other systems do."""
    others = (
        () if relative.isascii() else (unicodedata.normalize("NFC", relative), unicodedata.normalize("NFD", relative))
    )
    for spelling in (relative, *others):
        file = _absolute(folder, spelling)
        try:
            return file, *file_state(file)
        except OSError as error:
            cause = error.strerror
    if not written:
        faults.append("the path is blank")
    elif re.match(r"\w+://", written):
        faults.append(f"{written!r} is an address. Download the video and give its path.")
    elif re.match(r"[A-Za-z]:[\\/]|\\\\", written):
        faults.append(f"'{written}' is a place on a Windows machine. Give the path from the table's folder.")
    else:
        faults.append(f"{cause}: {_absolute(folder, relative)}")
    return file, 0, 0


def _absolute(folder: str, relative: str) -> str:
    return posixpath.normpath(relative if relative.startswith("/") else f"{folder}/{relative}")


def _split(cell: str, splits: Mapping[str, str], labels: tuple[str, ...], has_split: bool, faults: list[str]) -> str:
    split = splits.get(cell, UNSPLIT)
    if cell and not split:
        faults.append(f"the split {cell!r} is unknown. Write train or test.")
    elif not labels and split not in (UNSPLIT, UNLABELLED):
        faults.append(f"marked {split}, but it has no label. {BLANK_LABEL} Give a label, or leave the split blank.")
    elif labels and split == UNLABELLED:
        faults.append(f"marked {cell}, but it has the label {some(labels)}. Remove one of the two.")
    elif labels and not split and has_split:
        faults.append("the split is blank, though other rows have one. Write train or test, or remove the column.")
    return split if labels else UNLABELLED


def _merged(earlier_row: TableRow, earlier: Video, video: Video, faults: list[str]) -> Video:
    """A video may take a row per label."""
    differing = [name for name in ("path", "split", "group") if getattr(earlier, name) != getattr(video, name)]
    if bool(earlier.labels) != bool(video.labels):
        differing = ["label, of which one is blank or 'none'"]
    if differing:
        faults.append(f"the video {video.id!r} is also in row {earlier_row.line}, with another {differing[0]}")
    columns = {
        name: "|".join(sorted({*earlier.columns[name].split("|"), *value.split("|")} - {""}))
        for name, value in video.columns.items()
    }
    return replace(video, labels=tuple(sorted({*earlier.labels, *video.labels})), columns=columns)
