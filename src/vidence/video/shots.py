"""Hard cuts, the subshots between them, and TRECVID's shots of at least two seconds.

A frame's change d is its mean absolute difference from the frame before, on a 32 x 24 RGB thumbnail, from 0 to 1. Bars
around the picture are left out of the mean. A subshot starts at a frame where

    d > MOTION_FACTOR * motion + threshold

and motion is the mean, over the two quarter seconds on either side, of the largest change in each. Spans are in
seconds, so a cut means the same at any frame rate, and repeated frames do not pass for stillness.
"""

from array import array
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from vidence.video.frames import Frame, all_frames
from vidence.video.source import Coverage

THUMBNAIL = (32, 24)
THRESHOLD = 0.065
MOTION_FACTOR = 1.5
MOTION_SPAN = 0.25
MOTION_REACH = 2.0
"""Frames further away than this many seconds say nothing about motion: they are slides."""
FLASH = 0.2
"""A change that is undone within this many seconds is no cut, and two cuts are further apart."""
SHORTEST_SHOT = 2.0
BAR_NOISE = 24
"""A pixel of a bar differs from the bar's colour by no more than this, summed over red, green and blue."""
_CORNERS = np.s_[:, :: THUMBNAIL[1] - 1, :: THUMBNAIL[0] - 1]
_ROUNDING = 1e-3  # containers store times to a millisecond


@dataclass(frozen=True, slots=True)
class Subshot:
    start: float
    end: float
    keyframe_time: float
    """The time of its frame nearest the centre."""
    shot: int
    """Counted from 1."""
    part: int
    """Its place in the shot, counted from 1; or 0 where it is the whole shot."""

    def shot_name(self, video: str | int) -> str:
        return f"shot{video}_{self.shot}"

    def keyframe_name(self, video: str | int) -> str:
        return self.shot_name(video) + (f"_NRKF_{self.part}" if self.part else "_RKF")


def find_subshots(
    path: str | Path,
    *,
    threshold: float = THRESHOLD,
    shortest_shot: float = SHORTEST_SHOT,
    coverage: Coverage | None = None,
) -> list[Subshot]:
    """At least one subshot; together they cover the video. A lower `threshold` finds more cuts.

    One pass, which holds a few thumbnails and two numbers a frame.
    """
    coverage = Coverage() if coverage is None else coverage
    times, changes = _changes(all_frames(path, size=THUMBNAIL, gray=False, coverage=coverage), threshold)
    firsts = [0, *_cuts(times, changes, threshold)]
    bounds = [0.0, *times[firsts[1:]].tolist(), coverage.duration]
    subshots = []
    for (start, end), frame_times, (shot, part) in zip(
        pairwise(bounds), np.split(times, firsts[1:]), join_subshots(bounds, shortest_shot), strict=True
    ):
        keyframe_time = float(frame_times[np.abs(frame_times - (start + end) / 2).argmin()])
        subshots.append(Subshot(start, end, keyframe_time, shot, part))
    return subshots


def join_subshots(bounds: Sequence[float], shortest_shot: float = SHORTEST_SHOT) -> list[tuple[int, int]]:
    """The (shot, part) of each subshot between `bounds`. Shots grow from the start; a short rest joins the last."""
    firsts = [0]
    for index, time in enumerate(bounds[1:-1], start=1):
        if min(time - bounds[firsts[-1]], bounds[-1] - time) >= shortest_shot - _ROUNDING:
            firsts.append(index)
    counts = np.diff([*firsts, len(bounds) - 1]).tolist()
    return [(shot, part + (count > 1)) for shot, count in enumerate(counts, start=1) for part in range(count)]


def _changes(frames: Iterable[Frame], threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's time and change, with flashes taken out."""
    times, changes = array("d"), array("d")
    jumps: deque[tuple[int, np.ndarray]] = deque(maxlen=16)  # recent large changes, and the picture before each
    previous = None
    for index, frame in enumerate(frames):
        picture = frame.image.transpose(2, 0, 1).astype(np.int16, order="C")  # planes are quicker to sum
        previous = picture if previous is None else previous
        times.append(frame.time)
        changes.append(_difference(previous, picture))
        while jumps and frame.time - times[jumps[0][0]] > FLASH + _ROUNDING:
            jumps.popleft()
        for jump, before in jumps:
            if (lasting := _difference(before, picture)) < changes[jump] / 2:
                changes[jump:] = array("d", (min(change, lasting) for change in changes[jump:]))
        if changes[-1] > threshold:
            jumps.append((index, previous))
        previous = picture
    return np.frombuffer(times), np.frombuffer(changes)


def _difference(first: np.ndarray, second: np.ndarray) -> float:
    changes = np.abs(first - second)[:, *_between_bars(first, second)]
    return int(changes.sum()) / (255 * changes.size)


def _between_bars(first: np.ndarray, second: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of the picture. Bars lie on opposite sides, in one colour, in both frames."""
    corners = [corner for frame in (first, second) for corner in frame[_CORNERS].reshape(3, 4).T.tolist()]
    red, green, blue = colour = sorted(corners)[len(corners) // 2]
    if sum(abs(r - red) + abs(g - green) + abs(b - blue) > BAR_NOISE for r, g, b in corners) > 2:  # but for a logo
        return np.s_[:, :]
    distances = np.abs(np.array((first, second)) - np.array(colour, np.int16)[:, None, None])
    lit = distances.sum(axis=1, dtype=np.int16).max(axis=0) > BAR_NOISE
    rows, columns = (_centred(2 * counts > counts.max()) for counts in (lit.sum(axis=1), lit.sum(axis=0)))
    inside = lit[rows, columns]
    # A title or a lit object on a plain ground is small, or does not fill a rectangle.
    is_picture = inside.size >= lit.size / 5 and np.count_nonzero(inside) > 0.75 * inside.size
    return (rows, columns) if is_picture else np.s_[:, :]


def _centred(lit: np.ndarray) -> slice:
    margin = int(min(lit.argmax(), lit[::-1].argmax()))
    return slice(margin, len(lit) - margin)


def _cuts(times: np.ndarray, changes: np.ndarray, threshold: float) -> list[int]:
    cuts: list[int] = []
    for index in np.flatnonzero(changes > threshold).tolist():
        if changes[index] <= MOTION_FACTOR * _motion(times, changes, index) + threshold:
            continue
        if not cuts or times[index] - times[cuts[-1]] > FLASH + _ROUNDING:
            cuts.append(index)
        elif changes[index] > changes[cuts[-1]]:
            cuts[-1] = index
    return cuts


def _motion(times: np.ndarray, changes: np.ndarray, index: int) -> float:
    """Spans that hold no frame are passed over, so the nearest frames count at the lowest frame rates too."""
    first, last = np.searchsorted(times, times[index] + np.array([-1, 1]) * (MOTION_REACH + _ROUNDING))
    peaks = []
    for side in (np.arange(index - 1, max(first, 1) - 1, -1), np.arange(index + 1, last)):
        spans = np.maximum(np.abs(times[side] - times[index]) - _ROUNDING, 0) // MOTION_SPAN
        peaks += [changes[side[spans == span]].max() for span in np.unique(spans)[:2]]
    return sum(peaks) / max(len(peaks), 1)
