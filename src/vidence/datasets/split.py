"""Seeded, stratified splits and folds that keep each group of videos on one side."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from vidence.datasets.collection import TEST, TRAIN, Video
from vidence.datasets.reading import NO_EVENT
from vidence.errors import VidenceError


class TooFewGroupsError(VidenceError, ValueError):
    """The positives or the negatives of an event cannot reach every fold."""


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


def assign_folds(groups: ArrayLike, positive: ArrayLike, folds: int, seed: int) -> np.ndarray:
    """A fold for each video, such that every fold has positives and negatives, and about equally many.

    The order of the videos does not matter. Raises TooFewGroupsError where no such folds exist.
    """
    names, group_of = np.unique(np.asarray(groups), return_inverse=True)
    is_positive = np.asarray(positive) > 0
    positives = np.bincount(group_of[is_positive], minlength=len(names))
    negatives = np.bincount(group_of[~is_positive], minlength=len(names))
    for kind, counts in (("positive", positives), ("negative", negatives)):
        if np.count_nonzero(counts) < folds:
            raise TooFewGroupsError(
                f"{counts.sum()} {kind} training videos in {np.count_nonzero(counts)} groups "
                f"are too few for {folds} folds"
            )
    draws = np.random.default_rng(seed).permutation(len(names))
    fold_of = np.empty(len(names), dtype=np.int64)
    # Mixed groups go first: they reach different folds, and the pure ones then fill what is still empty.
    mixed = (positives > 0) & (negatives > 0)
    for dealt, counts in ((mixed, positives), (negatives == 0, positives), (positives == 0, negatives)):
        before = mixed & ~dealt
        loads = np.bincount(fold_of[before], counts[before], folds).astype(int).tolist()
        heap = sorted(zip(loads, range(folds), strict=True))
        members = np.flatnonzero(dealt)
        members = members[np.lexsort((draws[members], -counts[members]))]
        for group, count in zip(members.tolist(), counts[members].tolist(), strict=True):
            load, fold = heap[0]
            fold_of[group] = fold
            heapq.heapreplace(heap, (load + count, fold))
    return fold_of[group_of]


def _draw(group: str, seed: int) -> float:
    """A number in [0, 1) that is the same on every machine."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{group}".encode(), digest_size=6).digest()) / 2**48
