"""The generated split as a stored input, so that no edit moves a video from one side to the other."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidence.datasets.collection import TEST, TRAIN, Video
from vidence.datasets.reading import some
from vidence.datasets.split import side_of_new_group, stratified_split
from vidence.datasets.split_names import SPLIT_NAMES
from vidence.errors import InputError
from vidence.storage import atomic_path
from vidence.tables.sheets import Table, place, read_table, write_table

_COLUMNS, _LATER_COLUMNS = ("video", "split", "test_share", "seed"), ("content", "rows")
_COUNT = "{} in all"  # a bare number would pass for a smaller one if it were cut


class _Entry(NamedTuple):
    video: str
    """Blank once another video has taken the id."""
    split: str
    content: str
    """Blank where it is not known."""


@dataclass(frozen=True)
class GeneratedSplit:
    sides: dict[str, str]
    """By video id."""
    path: Path
    settings: tuple[float, int]
    entries: list[_Entry] | None
    """What the file is to hold, unless it does already."""
    replaces: bool
    """Whether that undoes something that the file says, rather than adding to it."""

    def save(self) -> None:
        if self.entries is None:
            return
        if self.replaces:
            number = max(_replaced(self.path), default=0) + 1
            with atomic_path(self.path.with_suffix(f".replaced-{number}.csv")) as copy:
                shutil.copyfile(self.path, copy)
        test_share, seed = self.settings
        count = _COUNT.format(len(self.entries))
        rows = ((e.video, e.split, repr(test_share), seed, e.content, count) for e in self.entries)
        write_table(self.path, _COLUMNS + _LATER_COLUMNS, rows)


def kept_split(videos: Sequence[Video], test_share: float, seed: int, path: Path, notes: list[str]) -> GeneratedSplit:
    """The split at `path`, extended to new videos. Nothing is written until it is saved.

    Videos that have left stay in the file, so that one which comes back cannot change sides.
    """
    stored = _read(path, test_share, seed) if path.exists() else []
    other_settings = stored is None
    if stored is None:
        notes.append(f"{path} has another seed or test_share, so a run replaces it, and keeps it beside the new one.")
        earlier = (_read(file, test_share, seed) for _, file in sorted(_replaced(path).items(), reverse=True))
        stored = next(filter(None, earlier), [])
    known = _entries_by_video(videos, stored)
    groups = _sides_of_groups(videos, known, notes) if known else stratified_split(videos, test_share, seed)
    sides = {video.id: groups.get(video.group) or side_of_new_group(video.group, test_share, seed) for video in videos}
    if known and (new := [video.id for video in videos if video.id not in known]):
        notes.append(f"New to {path}: {some(new)}.")

    present = {video.content for video in videos}
    left = (entry._replace(video="") if entry.video in sides else entry for entry in stored)
    entries = [_Entry(video.id, sides[video.id], video.content) for video in videos]
    entries += [entry for entry in left if (entry.content not in present if entry.content else entry.video)]
    moved = any(entry.split != sides[video] for video, matches in known.items() for entry in matches)
    changed = other_settings or set(entries) != set(stored)
    return GeneratedSplit(
        sides, path, (test_share, seed), sorted(entries) if changed else None, other_settings or moved
    )


def _entries_by_video(videos: Sequence[Video], stored: Sequence[_Entry]) -> dict[str, list[_Entry]]:
    """A video is known by its content. Failing that it is known by its id, as after being encoded again."""
    by_id, by_content = {entry.video: entry for entry in stored}, defaultdict(list)
    for entry in stored:
        if entry.content:
            by_content[entry.content].append(entry)
    present = {video.content for video in videos} - {""}
    known = {}
    for video in videos:
        named = by_id.get(video.id)
        if named and named.content == video.content:
            known[video.id] = [named]
        elif video.content in by_content:
            known[video.id] = by_content[video.content]
        elif named and named.content not in present:
            known[video.id] = [named]
    return known


def _sides_of_groups(videos: Iterable[Video], known: dict[str, list[_Entry]], notes: list[str]) -> dict[str, str]:
    sides = defaultdict(set)
    for video in videos:
        for entry in known.get(video.id, ()):
            sides[video.group].add(entry.split)
    if straddling := sorted(group for group, splits in sides.items() if len(splits) > 1):
        notes.append(f"Groups that now join train and test videos go to train: {some(straddling)}.")
    return {group: TRAIN if TRAIN in splits else TEST for group, splits in sides.items()}


def _replaced(path: Path) -> dict[int, Path]:
    matches = (re.fullmatch(rf"{path.stem}\.replaced-(\d+)\.csv", file.name) for file in path.parent.iterdir())
    return {int(match[1]): path.with_name(match[0]) for match in matches if match}


def _read(path: Path, test_share: float, seed: int) -> list[_Entry] | None:
    """None for a split that was drawn with other settings."""
    try:
        table = read_table(path, _COLUMNS, _LATER_COLUMNS)
        _check_whole(table)
        sides = [SPLIT_NAMES.get(cell.lower(), "") for cell in table.columns["split"]]
        if wrong := [line for line, side in zip(table.lines, sides, strict=True) if side not in (TRAIN, TEST)]:
            raise InputError(f"{place(path, line)}: the split is neither train nor test" for line in wrong)
        if not _has_settings(table, test_share, seed):
            return None
    except InputError as error:
        raise InputError([*error.problems, f"Delete {path} to draw a new split."]) from error
    return list(map(_Entry, table.columns["video"], sides, table.columns.get("content", [""] * len(sides))))


def _check_whole(table: Table) -> None:
    """Every row gives the number of rows: the videos of a lost row would otherwise pass for new ones."""
    found, stated = len(table.lines), table.columns.get("rows", [])
    if not found:
        raise InputError(f"{table.path}: has lost all its rows. Restore it from a backup.")
    if set(stated) - {_COUNT.format(found)}:
        raise InputError(
            f"{table.path}: is cut short or has lost rows: it has {found:,}, and its column 'rows' disagrees. "
            "Restore it from a backup. If you added or removed rows on purpose, remove that column."
        )


def _has_settings(table: Table, test_share: float, seed: int) -> bool:
    settings = set(zip(table.columns["test_share"], table.columns["seed"], strict=True))
    try:  # a spreadsheet that saves the file again keeps fewer digits
        same = {abs(float(share.replace(",", ".")) - test_share) < 1e-6 and int(n) == seed for share, n in settings}
    except ValueError as error:
        raise InputError(f"{table.path}: test_share and seed must be numbers in every row") from error
    if len(same) > 1:
        raise InputError(f"{table.path}: test_share and seed must be the same in every row")
    return same.pop()
