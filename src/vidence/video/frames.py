"""Frames of a video by their times, which count in seconds from its first frame.

Images are upright uint8 arrays: RGB, or two-dimensional with `gray=True`. `size=(width, height)` scales the upright
picture. All three functions give the same pixels for the same frame, and raise `VideoError` if a file gives no frames.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from vidence.errors import InputError, VideoError
from vidence.video.container import MAX_FRAME_SIDE
from vidence.video.full_decode import Choice, decode_all
from vidence.video.picture import Painter
from vidence.video.source import Coverage, open_source
from vidence.video.sparse_decode import Unpredictable, decode_wanted

Size = tuple[int, int]
FRAME_SIZE = (320, 240)
"""At which our own features see every frame."""
_ROUNDING_SECONDS = 1e-6


class Frame(NamedTuple):
    time: float
    image: np.ndarray


class _Chosen(NamedTuple):
    time: float
    frame: av.VideoFrame
    pixel_shape: Fraction | None


def sample_frames(
    path: str | Path,
    interval: float = 2.0,
    *,
    size: Size | None = None,
    gray: bool = False,
    threads: int = 1,
    coverage: Coverage | None = None,
) -> Iterator[Frame]:
    """The first frame at or after each multiple of `interval` seconds, none of them twice."""
    if not _ROUNDING_SECONDS <= interval < math.inf:
        raise InputError(f"the interval between frames must be a positive number of seconds, not {interval}")

    def opens_an_interval(before: float, time: float, _after: float) -> bool:
        return before < 0 or (time + _ROUNDING_SECONDS) // interval > (before + _ROUNDING_SECONDS) // interval

    return _painted(_once_each(_chosen(path, opens_an_interval, threads, coverage)), size, gray)


def frames_at(
    path: str | Path, times: Iterable[float], *, size: Size | None = None, gray: bool = False, as_shown: bool = False
) -> Iterator[Frame]:
    """For each of `times`, in the order given, the frame nearest to it. The earlier frame wins a tie.

    With `as_shown`, pixels that are not square are stretched as a player does.
    """
    asked = [float(time) for time in times]
    if not all(map(math.isfinite, asked)):
        raise InputError("the times of frames must be finite")
    uses = Counter(asked)
    targets = sorted(uses)
    served: dict[float, list[float]] = {}

    def is_nearest(before: float, time: float, after: float) -> bool:
        first, last = bisect_right(targets, (before + time) / 2), bisect_right(targets, (time + after) / 2)
        if first < last:
            served[time] = targets[first:last]
        return first < last or before < 0  # the first frame sets the size and orientation

    frames = _painted(_chosen(path, is_nearest, start=min(targets, default=0.0)), size, gray, as_shown)
    ready: dict[float, Frame] = {}
    for target in asked:
        while target not in ready:
            frame = next(frames)
            ready.update({time: frame for time in served.get(frame.time, ()) if uses[time]})
        uses[target] -= 1
        yield ready[target] if uses[target] else ready.pop(target)


def all_frames(
    path: str | Path, *, size: Size | None = None, gray: bool = False, coverage: Coverage | None = None
) -> Iterator[Frame]:
    return _painted(_chosen(path, None, coverage=coverage), size, gray)


def _chosen(
    path: str | Path, wanted: Choice | None, threads: int = 1, coverage: Coverage | None = None, start: float = 0.0
) -> Iterator[_Chosen]:
    """The wanted frames, or all for `None`. If the sparse route fails midway, they start again from the first."""
    coverage = coverage or Coverage()
    if wanted:
        with suppress(Unpredictable), open_source(path, threads) as source:
            shape = source.stream.sample_aspect_ratio
            yield from (_Chosen(*decoded, shape) for decoded in decode_wanted(source, wanted, start))
            source.report(coverage)
            return
    # On one thread, because the way a decoder patches over damage depends on their number.
    with open_source(path) as source:
        shape = source.stream.sample_aspect_ratio
        yield from (_Chosen(*decoded, shape) for decoded in decode_all(source, wanted or (lambda *_: True)))
        source.report(coverage)
        if not source.end:
            raise VideoError("no frame could be decoded" + (f" ({coverage.problem})" if coverage.problem else ""))


def _once_each(frames: Iterable[_Chosen]) -> Iterator[_Chosen]:
    latest = -math.inf
    for frame in frames:
        if frame.time > latest:
            latest = frame.time
            yield frame


def _painted(frames: Iterable[_Chosen], size: Size | None, gray: bool, as_shown: bool = False) -> Iterator[Frame]:
    if size is not None and not (len(size) == 2 and all(1 <= side <= MAX_FRAME_SIDE for side in size)):
        raise InputError(f"the frame size must be a width and a height from 1 to {MAX_FRAME_SIDE}, not {size}")
    paint = None
    for time, frame, pixel_shape in frames:
        paint = paint or Painter(frame, size, gray, pixel_shape if as_shown else None)
        yield Frame(time, paint(frame))
