"""A table's split, from the folders that its videos lie in. If they were overlooked, the test videos would train."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Video
from vidence.datasets.reading import UNSPLIT, some
from vidence.datasets.split_names import has_two_sides, split_names


def with_split_of_folders(videos: Sequence[Video], table: Path, stored_split: Path, notes: list[str]) -> list[Video]:
    """The sides are folders of one depth, above the classes or below them. A split that was drawn earlier stays."""
    folders = list({_folder(video) for video in videos if video.split == UNSPLIT})
    for names in zip_longest(*(folder.split("/") for folder in folders), fillvalue=""):
        splits = {name: split for name, split in split_names(sorted(set(names))).items() if split != UNLABELLED}
        if splits.keys() == set(names) and has_two_sides(splits.values()):
            if not stored_split.exists():
                notes.append(f"{table}: the folders {some(splits)} give the split.")
                sides = {folder: splits[name] for folder, name in zip(folders, names, strict=True)}
                return [replace(v, split=sides[_folder(v)]) if v.split == UNSPLIT else v for v in videos]
            notes.append(f"{stored_split} gives the split, not the folders {some(splits)}. Delete it to use them.")
            break
    else:
        mixed = split_names(sorted({name for folder in folders for name in folder.split("/")}))
        if {TRAIN, TEST} <= set(mixed.values()):
            notes.append(
                f"{table}: the folders {some(mixed)} do not divide all labelled videos, so the split is drawn at "
                "random. To keep yours, add a column 'split'."
            )
    return list(videos)


def _folder(video: Video) -> str:
    return video.path.rpartition("/")[0]
