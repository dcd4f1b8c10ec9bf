"""The `folders` format: `[train|test/]class/.../video`, with unlabelled videos in the top folder."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Collection, Video
from vidence.datasets.contents import Contents
from vidence.datasets.reading import (
    BARE_STREAMS,
    NO_EVENT,
    UNSPLIT,
    Findings,
    check_labels,
    clean_label,
    file_state,
    short_ids,
    some,
    video_files,
)
from vidence.datasets.split_names import has_two_sides, mentioned_splits, split_names
from vidence.errors import InputError

_CLUTTER = ("thumbs.db", "desktop.ini")


class _File(NamedTuple):
    path: str
    relative: str
    split: str
    label: str
    size: int
    stamp: int


class _Layout(NamedTuple):
    splits: dict[str, str]
    """By the name of the folder."""
    depth: int | None
    """0 for train/class, 1 for class/train, and None where the folders give no split."""

    def split_and_label(self, path: str) -> tuple[str, str]:
        folders = path.split("/")[:-1]
        if not folders or _is_unlabelled(folders[0]):
            return UNLABELLED, ""
        split = UNSPLIT if self.depth is None else self.splits[folders.pop(self.depth)]
        return split, clean_label(folders[0]) if folders and split != UNLABELLED else ""


def read_folders(folder: Path, contents: Contents, findings: Findings) -> Collection:
    paths, others = video_files(folder, findings)
    others = [path for path in others if path.rpartition("/")[2].lower() not in _CLUTTER]
    if not paths:
        findings.raise_problems()
        raise InputError(f"{folder}: holds no videos" + (f", only {some(others)}" if others else ""))
    if others:
        findings.notes.append(f"{folder}: skipped files that are not named as videos: {some(others)}.")
    if wrapped := _wrapped_streams(paths):
        findings.notes.append(f"{folder}: skipped bare streams beside a video of their name: {some(sorted(wrapped))}.")
        paths = [path for path in paths if path not in wrapped]
    layout = _layout(folder, paths)
    root = f"{folder.absolute()}/"
    files = []
    first_seen: dict[str, str] = {}
    for path in paths:
        split, label = layout.split_and_label(path)
        if label:
            first_seen.setdefault(label, root + path.rpartition("/")[0])
        elif split != UNLABELLED:
            findings.problems.append(
                f"{root}{path}: a {split} video needs a class folder. Use the folder {NO_EVENT!r} for 'no event here', "
                f"or {folder} itself for 'unknown', which is scored but never trained on or evaluated."
            )
        try:
            files.append(_File(root + path, path, split, label, *file_state(root + path)))
        except OSError as error:
            findings.problems.append(f"{root}{path}: {error.strerror}")
    check_labels(first_seen, findings)
    copies = _copies(files, contents)
    ids = short_ids([same[0].relative for same in copies])
    videos = tuple(_video(root, name, same, findings) for name, same in zip(ids, copies, strict=True))
    return Collection(videos, tuple(sorted(first_seen.keys() - {NO_EVENT})))


def _wrapped_streams(paths: Sequence[str]) -> set[str]:
    """A camera's `a.h264` beside `a.mp4` is the same footage, and could otherwise lie across the split from it."""
    parts = [path.rpartition(".") for path in paths]
    contained = {stem for stem, _, suffix in parts if suffix.lower() not in BARE_STREAMS}
    return {f"{stem}.{suffix}" for stem, _, suffix in parts if suffix.lower() in BARE_STREAMS and stem in contained}


@cache
def _is_unlabelled(top: str) -> bool:
    return UNLABELLED in split_names([top]).values()


def _layout(folder: Path, paths: Sequence[str]) -> _Layout:
    inside = defaultdict(set)
    for top, *below in (path.split("/") for path in paths if "/" in path):
        if not _is_unlabelled(top):
            inside[top].add(below[0] if len(below) > 1 else "")
    splits = split_names(inside)
    if not (classes := sorted(inside.keys() - splits.keys())):
        return _Layout(splits, 0)
    if {TRAIN, TEST} <= set(splits.values()):
        raise InputError(f"{folder}: {some(classes)} lies beside the train and test folders. Move it into one of them.")
    _refuse_half_a_split(folder, inside, classes)
    splits = split_names(set().union(*inside.values()))
    if not has_two_sides(splits.values()):
        return _Layout({}, None)
    if loose := sorted(f"{top}/{name}" for top, names in inside.items() for name in names if name not in splits):
        raise InputError(f"{folder}: the classes have train and test folders, but {some(loose)} has videos in neither.")
    return _Layout(splits, 1)


def _refuse_half_a_split(folder: Path, inside: Mapping[str, set[str]], classes: Sequence[str]) -> None:
    """Sides of a split hold the same folders. So may classes, by year or by camera, but `none` is only ever a class."""
    has_none = NO_EVENT in map(clean_label, classes)
    elsewhere = set(classes).union(*(inside[top] for top in classes if not has_none)) - {""}
    for top in sorted(inside.keys() - classes):
        if shared := sorted(inside[top] & elsewhere):
            raise InputError(
                f"{folder}: {top!r} seems to be a side of a split, with the classes {some(shared)}, but "
                f"{some(classes)} is not named as one. Put the class folders inside 'train' and 'test'. "
                f"If {top!r} is a class, rename it."
            )
    mentioned = {top: mentioned_splits(top) - {UNLABELLED} for top in classes}
    for train, other in permutations(filter(mentioned.get, classes), 2):
        if TRAIN in mentioned[train] - mentioned[other] and (inside[train] & inside[other]) - {""}:
            raise InputError(
                f"{folder}: {train!r} and {other!r} seem to be the sides of a split. "
                "Call them 'train' and 'test'. If they are classes, rename one."
            )


def _copies(files: Sequence[_File], contents: Contents) -> list[list[_File]]:
    """Files of one name and content, together."""
    original = {n: same[0] for same in contents.copies(files) for n in same}
    copies = defaultdict(list)
    for n, file in enumerate(files):
        copies[file.relative.rpartition("/")[2], original.get(n, n)].append(file)
    return list(copies.values())


def _video(root: str, name: str, copies: Sequence[_File], findings: Findings) -> Video:
    labelled = [file for file in copies if file.label]
    first = (labelled or copies)[0]
    labels = {file.label for file in labelled}
    if len({file.split for file in labelled}) > 1 or (NO_EVENT in labels and len(labels) > 1):
        places = some(file.relative for file in labelled)
        findings.problems.append(f"{root}: one video lies in folders that contradict each other: {places}")
    events = tuple(sorted(labels - {NO_EVENT}))
    return Video(name, first.path, first.split, events, name, first.size, first.stamp)
