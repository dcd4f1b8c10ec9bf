"""Videos that are copies of each other belong to one group, or a detector would be tested on what it has seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from vidence.console import counted
from vidence.datasets.collection import TEST, UNLABELLED, Video
from vidence.datasets.contents import Contents
from vidence.datasets.reading import NO_EVENT, some

_SHOWN = 5


def with_copies_grouped(videos: Sequence[Video], contents: Contents, notes: list[str]) -> list[Video]:
    """A split that the data set gives is kept, so copies join only on their own side of it."""
    labelled = [video for video in videos if video.split != UNLABELLED]
    copies = [[labelled[n] for n in same] for same in contents.copies(labelled)]
    notes += _notes(copies)
    joined: dict[str, str] = {}

    def first(group: str) -> str:
        while group in joined:
            group = joined[group]
        return group

    for same in copies:
        sides = defaultdict(set)
        for video in same:
            sides[video.split == TEST].add(video.group)
        for groups in sides.values():
            kept, *others = sorted(set(map(first, groups)))
            joined.update(dict.fromkeys(others, kept))
    return [replace(video, group=first(video.group)) if video.group in joined else video for video in videos]


def _notes(copies: Sequence[Sequence[Video]]) -> list[str]:
    def names(same: Sequence[Video]) -> str:
        return " = ".join(video.id for video in same[:_SHOWN])

    notes = []
    if across := [same for same in copies if len({video.split == TEST for video in same}) > 1]:
        notes.append(
            f"Identical files lie on both sides of the given split, which flatters AP: {some(map(names, across))}."
        )
    if within := [same for same in copies if len({video.split == TEST for video in same}) == 1]:
        notes.append(f"Identical files count as one group: {some(map(names, within))}.")
    conflicts = [same for same in copies if len({video.labels for video in same}) > 1]
    for same in conflicts[:_SHOWN]:
        labelled = {"|".join(video.labels) or NO_EVENT: video.id for video in reversed(same)}
        listed = ", ".join(f"{video!r} is {labels!r}" for labels, video in sorted(labelled.items()))
        notes.append(f"Identical files have conflicting labels: {listed}. Give them the same, or keep one.")
    if len(conflicts) > _SHOWN:
        notes.append(
            f"Likewise {counted(len(conflicts) - _SHOWN, 'more set')} of files. The results' videos.csv lists all."
        )
    return notes
