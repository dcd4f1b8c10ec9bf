"""The table of labelled intervals: `video`, `label`, `start` and `end`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vidence.datasets.collection import Collection, Segment
from vidence.datasets.reading import NO_EVENT, Findings, check_labels, clean_label, clean_name, report_unknown_videos
from vidence.errors import InputError
from vidence.tables.sheets import read_table
from vidence.tables.times import decimal_marks, parse_time

SegmentRow = tuple[str, Segment]
"""A segment after its place in the file, with the video named as the user named it."""

_COLUMNS = ("video", "label", "start", "end")
_ALIASES = {"video id": "video", "path": "video", "file": "video", "file name": "video"}
_ALIASES |= dict.fromkeys(("labels", "class", "event", "concept"), "label")
_ALIASES |= {f"{edge}{unit}": edge for edge in ("start", "end") for unit in (" time", " (s)", " s", " seconds")}


def read_segments(path: Path, findings: Findings) -> list[SegmentRow]:
    table = read_table(path, _COLUMNS, aliases=_ALIASES)
    if not table.rows:
        raise InputError(f"{path}: lists no segments")
    marks = decimal_marks(row.cells[edge] for row in table.rows for edge in ("start", "end"))
    segments = []
    for row in table.rows:
        where, cells = table.at(row), row.cells
        faults = [f"the {column} is blank" for column in _COLUMNS if not cells[column]]
        if "\n" in cells["label"]:
            faults.append("the label holds a line break. Join several labels by '|'.")
        times = []
        for edge in filter(cells.get, ("start", "end")):
            try:
                times.append(parse_time(cells[edge], marks))
            except ValueError as error:
                faults.append(f"the {edge} {error}")
        if len(times) == 2 and times[1] <= times[0]:
            faults.append(f"the end ({cells['end']}) is not after the start ({cells['start']})")
        findings.problems.extend(f"{where}: {fault}" for fault in faults)
        if not faults:
            video = clean_name(cells["video"]).replace("\\", "/").removeprefix("./")
            labels = filter(None, map(clean_label, cells["label"].split("|")))
            segments += [(where, Segment(video, label, *times)) for label in labels]
    return segments


def video_names(paths: Mapping[str, str]) -> dict[str, str]:
    """The id for every name of a video: the id itself, and each ending of its path that no other video has."""
    endings = []
    for video, path in paths.items():
        parts = clean_name(path).split("/")
        endings += [("/".join(parts[-count:]), video) for count in {1, 2, 3, len(parts)} if count <= len(parts)]
    uses = Counter(ending for ending, _ in endings)
    unique = {ending: video for ending, video in endings if uses[ending] == 1}
    return unique | {video.replace("\\", "/"): video for video in paths}


def segments_of(collection: Collection, rows: Sequence[SegmentRow], findings: Findings) -> tuple[Segment, ...]:
    """The segments by video id, sorted and without repeats."""
    if not rows:
        return ()
    names = {video.id: video.id for video in collection.videos}
    if any(segment.video not in names for _, segment in rows):
        names = video_names({video.id: video.path for video in collection.videos})
    first_seen = dict.fromkeys(collection.events, "a label of the videos")
    segments = set()
    unknown: dict[str, str] = {}
    for where, segment in rows:
        first_seen.setdefault(segment.label, where)
        if segment.video not in names:
            unknown.setdefault(segment.video, where)
        elif segment.label != NO_EVENT:
            segments.add(
                segment if segment.video == names[segment.video] else replace(segment, video=names[segment.video])
            )
    check_labels(first_seen, findings)
    report_unknown_videos(unknown, (video.id for video in collection.videos), bool(segments), findings)
    return tuple(sorted(segments, key=lambda segment: (segment.video, segment.start, segment.end, segment.label)))
