"""Decoding of every frame. This defines each frame's time, and copes with whatever a file holds."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

import av

from vidence.video.clock import MAX_REORDER
from vidence.video.container import past_the_limit
from vidence.video.source import Source
from vidence.video.track import with_decoders

Decoded = tuple[float, av.VideoFrame]
"""A frame after its time."""
Choice = Callable[[float, float, float], bool]
"""Whether a frame is wanted, from the times of the frame before, itself and the frame after (infinite at the ends)."""


def decode_all(source: Source, wanted: Choice) -> Iterator[Decoded]:
    before, time, frame = -math.inf, -math.inf, None
    for stamp, following in _in_order(_stamped(source, _decoded(source))):
        if frame is None:
            source.origin = stamp
        after = source.seconds(stamp - source.origin)
        source.end = source.seconds(stamp - source.origin + (following.duration or source.usual_step))
        if frame is not None and wanted(before, time, after):
            yield time, frame
        before, time, frame = time, after, following
    if frame is not None and wanted(before, time, math.inf):
        yield time, frame


def _decoded(source: Source) -> Iterator[tuple[av.VideoFrame, bool]]:
    """Each frame, and whether its decoder reorders."""
    too_large = ""
    started, fruitless = False, 0  # the ticks of the packets since the last frame
    latest: deque[int] = deque(maxlen=MAX_REORDER)  # of each of the latest among them, backwards
    for decoder, packet in with_decoders(source.packets()):
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            frames = []
            if packet is not None and (packet.is_keyframe or not source.damaged_packets) and not too_large:
                too_large = _excess(decoder, packet)
            source.oversized = source.oversized or too_large
            source.damaged_packets += not too_large
        else:
            source.damaged_packets += any(frame.is_corrupt for frame in frames)
            if packet is not None and packet.is_keyframe:
                too_large = ""
        if frames:
            if not started:  # a decoder holds back as many as it may reorder
                source.undecoded += source.seconds(fruitless - sum(islice(latest, decoder.reorder_depth)))
            started, fruitless = True, 0
        elif packet is not None and not packet.is_discard:
            latest.appendleft(packet.duration or source.usual_step)
            fruitless += latest[0]
        yield from ((frame, decoder.has_b_frames) for frame in frames)
    source.undecoded += source.seconds(fruitless) * started


def _excess(failed: av.VideoCodecContext, packet: av.Packet) -> str:
    """A decoder forgets a size that it refuses, so one without the limit reads the packet's header."""
    decoder = av.CodecContext.create(failed.name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata, decoder.skip_frame, decoder.thread_count = failed.extradata, "ALL", 1
    with suppress(av.FFmpegError):
        decoder.decode(packet)
    return past_the_limit(decoder) or past_the_limit(failed)


def _stamped(source: Source, frames: Iterable[tuple[av.VideoFrame, bool]]) -> Iterator[tuple[int, av.VideoFrame, bool]]:
    """A frame without a timestamp follows the latest so far."""
    following = None
    for frame, reorders in frames:
        stamp = (following or 0) if frame.pts is None else frame.pts
        end = stamp + (frame.duration or source.usual_step)
        following = end if following is None else max(following, end)
        yield stamp, frame, reorders


def _in_order(frames: Iterable[tuple[int, av.VideoFrame, bool]]) -> Iterator[tuple[int, av.VideoFrame]]:
    """Strictly rising timestamps. Decoders give frames in the right order, but AVI files shuffle their timestamps."""
    stamps: list[int] = []
    waiting: deque[av.VideoFrame] = deque()
    last: int | None = None

    def release(keep: int) -> Iterator[tuple[int, av.VideoFrame]]:
        nonlocal last
        while len(waiting) > keep:
            stamp = heapq.heappop(stamps)
            last = stamp if last is None else max(stamp, last + 1)
            yield last, waiting.popleft()

    for stamp, frame, reorders in frames:
        heapq.heappush(stamps, stamp)
        waiting.append(frame)
        yield from release(MAX_REORDER if reorders else 0)
    yield from release(0)
