"""Seeded, stratified splits that keep each group of videos on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from vidence.datasets.collection import TEST, TRAIN, Video
from vidence.datasets.reading import NO_EVENT
from vidence.learn.folds import TooFewGroupsError, video_folds


def stratified_split(videos: Iterable[Video], test_share: float, seed: int) -> dict[str, str]:
    """The side of each group.

    Groups are dealt out rarest label first and large ones first, each to the side that leaves the test counts of its
    labels, so far, nearest to their share, in squared error relative to each label's total.
    """
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    totals: Counter[str] = Counter()
    for video in videos:
        of_group = counts[video.group]
        for label in video.labels or (NO_EVENT,):
            of_group[label] = of_group.get(label, 0) + 1
            totals[label] += 1

    def turn(group: str) -> tuple[int, int, float, str]:
        total, count = min((totals[label], -count) for label, count in counts[group].items())
        return total, count, _draw(group, seed), group

    owed = dict.fromkeys(totals, 0.0)
    sides = {}
    for group in sorted(counts, key=turn):
        gain = 0.0
        for label, count in sorted(counts[group].items()):
            owed[label] += test_share * count
            gain += count * (2 * owed[label] - count) / totals[label] ** 2
        sides[group] = TEST if gain > 0 else TRAIN
        if gain > 0:
            for label, count in counts[group].items():
                owed[label] -= count
    return sides


def side_of_new_group(group: str, test_share: float, seed: int) -> str:
    """It does not depend on which other groups join a stored split, or in what order."""
    return TEST if _draw(group, seed) < test_share else TRAIN


def too_rare_events(train: Sequence[Video], events: Iterable[str], folds: int) -> dict[str, str]:
    """The cause, for each event that cannot be cross-validated on these videos."""
    causes = {}
    for event in events:
        used = [video for video in train if event not in video.ignored_for]
        try:
            video_folds([v.group for v in used], [event in v.labels for v in used], folds, seed=0)
        except TooFewGroupsError as error:
            causes[event] = str(error)
    return causes


def _draw(group: str, seed: int) -> float:
    """A number in [0, 1) that is the same on every machine."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{group}".encode(), digest_size=6).digest()) / 2**48
