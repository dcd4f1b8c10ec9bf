"""Users' tables of subshots, and of annotators' verdicts on them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from vidence.datasets.collection import Collection, Segment
from vidence.datasets.concept_data import NEGATIVE, POSITIVE, UNKNOWN, ListedSubshot, Mark, shot_of
from vidence.datasets.reading import NO_EVENT, Findings, check_labels, clean_label, clean_name, report_unknown_videos
from vidence.datasets.segments import SegmentRow
from vidence.errors import InputError
from vidence.tables.sheets import read_table
from vidence.tables.times import decimal_marks, parse_time

_VERDICTS = {"1": POSITIVE, "+1": POSITIVE, "-1": NEGATIVE, "0": UNKNOWN, "": UNKNOWN, "skip": UNKNOWN}
_VERDICTS |= dict.fromkeys(("positive", "yes", "true"), POSITIVE) | dict.fromkeys(("negative", "no", "false"), NEGATIVE)


def with_tables(
    collection: Collection, marks: dict[str, list[Mark]], shots: Path | None, findings: Findings
) -> Collection:
    """Rows of videos that the collection lacks are reported and left out."""
    data, ids = collection.concepts, {video.id for video in collection.videos}
    subshots = read_shot_table(shots, findings) if shots else {}
    for places in ({video: listed[0].place for video, listed in marks.items()}, dict.fromkeys(subshots, str(shots))):
        unknown = {video: where for video, where in places.items() if video not in ids}
        report_unknown_videos(unknown, ids, len(unknown) < len(places), findings)
    known_marks = {video: listed for video, listed in marks.items() if video in ids}
    return replace(collection, concepts=replace(data, marks=known_marks, subshots={**data.subshots, **subshots}))


def read_shot_table(path: Path, findings: Findings) -> dict[str, list[ListedSubshot]]:
    """A subshot without a name is a whole shot, numbered by its time."""
    table = read_table(path, ("video", "start", "end"), ("subshot", "shot", "keyframe"))
    marks = decimal_marks(table.columns["start"] + table.columns["end"])
    listed = defaultdict(list)
    for row in table.rows:
        try:
            start, end = (parse_time(row.cells[edge], marks) for edge in ("start", "end"))
            if end <= start:
                raise ValueError("the end is not after the start")
            written = row.cells.get("keyframe", "").replace("\\", "/")
            keyframe = written and str((path.parent / written).resolve())
            if keyframe and not Path(keyframe).is_file():
                raise ValueError(f"no such keyframe file: {keyframe}")
            listed[clean_name(row.cells["video"])].append((start, end, keyframe, row.line, row.cells))
        except ValueError as error:
            findings.problems.append(f"{table.at(row)}: {error}")
    subshots: dict[str, list[ListedSubshot]] = {video: [] for video in listed}
    for video, rows in listed.items():
        for number, (start, end, keyframe, _, cells) in enumerate(sorted(rows), 1):
            name = cells.get("subshot") or f"shot{video}_{number}_RKF"
            subshots[video].append(ListedSubshot(name, cells.get("shot") or shot_of(name), start, end, keyframe))
        check_order(subshots[video], f"{path}, video {video!r}", findings)
    return subshots


def check_order(subshots: Sequence[ListedSubshot], where: str, findings: Findings) -> None:
    shots = [shot for shot, _ in groupby(subshot.shot for subshot in subshots)]
    checks = (
        ([s.name for s in subshots], "the subshot {!r} is listed twice"),
        (shots, "another shot splits {!r} in two"),
    )
    for names, fault in checks:
        if len(set(names)) < len(names):
            repeated = next(name for name, same in groupby(sorted(names)) if len(list(same)) > 1)
            findings.problems.append(f"{where}: {fault.format(repeated)}")


def read_marks(path: Path, findings: Findings) -> dict[str, list[Mark]]:
    """By video. Several annotators simply add rows. A table without any -1 is plain 0/1."""
    table = read_table(path, ("video", "subshot", "concept", "label"), aliases={"shot": "subshot"})
    if not table.rows:
        raise InputError(f"{path}: lists no annotations")
    written = [cell.lower().removesuffix(".0") for cell in table.columns["label"]]
    verdicts = _VERDICTS if any(_VERDICTS.get(cell) == NEGATIVE for cell in written) else _VERDICTS | {"0": NEGATIVE}
    marks = defaultdict(list)
    first_seen: dict[str, str] = {}
    for row, verdict in zip(table.rows, written, strict=True):
        where, concept = table.at(row), clean_label(row.cells["concept"])
        if blank := [name for name in ("video", "subshot", "concept") if not row.cells[name]]:
            findings.problems.append(f"{where}: the {blank[0]} is blank")
        elif verdict not in verdicts:
            findings.problems.append(
                f"{where}: the label {verdict!r} is not 1 (positive), -1 (negative) or 0 (unknown)"
            )
        else:
            first_seen.setdefault(concept, where)
            marks[clean_name(row.cells["video"])].append(Mark(where, row.cells["subshot"], concept, verdicts[verdict]))
    check_labels(first_seen, findings)
    return dict(marks)


def labels_of_marks(marks: dict[str, list[Mark]]) -> list[SegmentRow]:
    """What the marks say of whole videos, for a video table that has no labels of its own."""
    return [
        (mark.place, Segment(video, mark.concept if mark.label == POSITIVE else NO_EVENT, 0, math.inf))
        for video, listed in marks.items()
        for mark in listed
    ]
