"""A video's sound as mono samples, on the clock of its frames."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from vidence.errors import VideoError
from vidence.video.clock import JITTER_SECONDS, JUMP_SECONDS, stamp_of
from vidence.video.container import BROADCAST_FORMATS, format_of, open_container
from vidence.video.full_decode import decode_all
from vidence.video.source import open_source
from vidence.video.track import Track, with_decoders

_NEW_CLOCK_SECONDS = 1.0
"""Timestamps that fall this far behind have started again, even if those of the picture have not."""
_LEAD_SECONDS = 2.0
"""How far sound may lie ahead of its picture in a file."""
_ROUNDING_SECONDS = 1e-3


class Sound(NamedTuple):
    time: float
    """Seconds from the first frame; negative where the sound starts earlier."""
    samples: np.ndarray
    continues: bool
    """Whether it follows the piece before without a gap."""


def read_sound(path: str | Path, rate: int) -> Iterator[Sound]:
    """Short float32 pieces at `rate` samples a second; none without a sound track. Damaged packets leave gaps."""
    with open_source(path) as source:
        if not source.container.streams.audio:
            return
        if next(decode_all(source, lambda *_: True), None) is None:
            raise VideoError("no frame could be decoded")
        origin = source.seconds(source.origin)
    with open_container(path) as container:
        track = Track(path, container, "audio")
        if track.stream is None:
            return
        if track.stream.codec_context is None:
            raise VideoError("its audio codec is unknown")
        timed = _PictureClock(path, format_of(container) in BROADCAST_FORMATS).timed(_decoded(track))
        for start, stretch in groupby(_in_stretches(timed), key=itemgetter(0)):
            resampler, count = av.AudioResampler("flt", "mono", rate), 0
            for frame in chain((frame for _, frame in stretch), [None]):
                try:
                    pieces = resampler.resample(frame)
                except av.FFmpegError as error:
                    raise VideoError(f"its sound cannot be converted ({error.strerror})") from error
                for piece in pieces:
                    yield Sound(start - origin + count / rate, piece.to_ndarray()[0], count > 0)
                    count += piece.samples


class _Part(NamedTuple):
    """A part of the picture with a clock of its own: its first byte, and in seconds its start and its offset."""

    position: int
    start: float
    offset: float


class _PictureClock:
    """Sound takes the offset of its part of the picture, so the two do not drift apart from joint to joint."""

    def __init__(self, path: str | Path, broadcast: bool) -> None:
        self._path, self._broadcast = path, broadcast

    @cached_property
    def _picture(self) -> tuple[list[_Part], float]:
        """Its parts and its end. This takes a pass through the file, which unbroken sound mostly does not need."""
        with open_source(self._path) as source:
            last = deque(filter(None, map(stamp_of, source.packets())), maxlen=1)
            parts = [_Part(r.position, source.seconds(r.stamp), source.seconds(r.offset)) for r in source.clock.resets]
            return [_Part(0, -math.inf, 0.0), *parts], source.seconds(sum(last))

    def timed(self, frames: Iterable[tuple[int, av.AudioFrame]]) -> Iterator[tuple[int, float, av.AudioFrame]]:
        """Each frame after its part and time. Where the sounds of two parts overlap, the first is kept."""
        part, offset, heard, joint = 0, 0.0, -math.inf, -math.inf
        due = None  # on the sound's own clock
        for position, frame in frames:
            time = (due or 0.0) if frame.time is None else frame.time
            if self._broadcast if due is None else abs(time - due) > JITTER_SECONDS:
                parts, end = self._picture
                ahead = 0.0 if due is None else time - due
                found = max(part, bisect_right(parts, position, key=attrgetter("position")) - 1)
                if found == part < len(parts) - 1 and not 0 <= ahead < JUMP_SECONDS:
                    _, start, next_offset = parts[part + 1]
                    found += abs(time + next_offset - start) < _LEAD_SECONDS and heard > start - _LEAD_SECONDS
                if found != part:
                    part, offset, joint = found, parts[found].offset, heard
                elif ahead < -_NEW_CLOCK_SECONDS or (self._broadcast and ahead > JUMP_SECONDS and time + offset > end):
                    offset -= ahead
            due = time + frame.samples / frame.sample_rate
            if time + offset > joint - _ROUNDING_SECONDS:
                heard = due + offset
                yield part, time + offset, frame


def _in_stretches(frames: Iterable[tuple[int, float, av.AudioFrame]]) -> Iterator[tuple[float, av.AudioFrame]]:
    """Each frame with the start of its stretch, within which there is no gap and no change of format."""
    start = following = 0.0
    form: tuple[str, str, int] | None = None
    latest_part = None
    for part, time, frame in frames:
        before, form = form, (frame.format.name, frame.layout.name, frame.sample_rate)
        if part != latest_part or time - following > JITTER_SECONDS:
            start = following = time if before is None else max(time, following)
            latest_part = part
        elif before != form:
            start = following
        following += frame.samples / frame.sample_rate
        frame.pts = None  # the resampler is to count samples
        yield start, frame


def _decoded(track: Track) -> Iterator[tuple[int, av.AudioFrame]]:
    """Each frame after its place in the file."""
    position = 0
    with suppress(av.FFmpegError):  # the readable part of a file ends here, as it does for the frames
        for decoder, packet in with_decoders(track.packets()):
            position = position if packet is None else packet.pos or position
            with suppress(av.FFmpegError):
                yield from ((position, frame) for frame in decoder.decode(packet) if frame.samples)
