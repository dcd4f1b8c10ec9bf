"""Decoding of only what the wanted frames depend on, with the pictures and times of a full decode.

Packets' timestamps tell which frames are wanted before any is decoded. Packets between the last wanted frame and the
next keyframe are dropped, and the decoder skips unwanted frames that no other refers to. Each prediction is checked
against what the decoder gives; at the first surprise the caller turns to a full decode.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, pairwise

import av
from av.video.frame import PictureType

from vidence.video.clock import MAX_REORDER
from vidence.video.full_decode import Choice, Decoded
from vidence.video.source import Source

_LOOKAHEAD = 2 * MAX_REORDER
_MAX_HELD_BYTES = 64 * 2**20
_PACKET_OVERHEAD_BYTES = 1024
_MIN_SEEK_SECONDS = 30
# Codecs whose keyframes renew all of the decoder's state.
_CODECS = ("h264", "hevc", "vp8", "vp9", "av1", "mpeg1video", "mpeg2video", "mpeg4", "h263", "flv1")
# Formats that store when a frame is shown. For the others FFmpeg guesses, which fails if frames are reordered.
_FORMATS_WITH_DISPLAY_TIMES = ("mov", "matroska", "flv", "mpegts", "mpeg", "mxf")
_FORMATS_WITH_INDEX = ("mov", "matroska")


class Unpredictable(Exception):
    """This stream's packets do not tell which frames they give."""


def decode_wanted(source: Source, wanted: Choice, start: float = 0.0) -> Iterator[Decoded]:
    """`start` promises that no frame is wanted between the first and the one nearest to that time."""
    try:
        yield from _SparseDecode(source, wanted, start).frames()
    except av.FFmpegError as error:
        raise Unpredictable from error


class _SparseDecode:
    def __init__(self, source: Source, wanted: Choice, start: float) -> None:
        self.source, self.wanted, self.start = source, wanted, start
        self.origin = 0
        self.unsent: set[int] = set()
        """Timestamps of wanted frames that the decoder has not been given."""
        self.awaited: deque[int] = deque()
        """Timestamps of wanted frames that it has not given back, in order."""
        self.keyframe: int | None = None
        """Where decoding last started, until that frame has come out."""
        self.latest: float = -math.inf

    def frames(self) -> Iterator[Decoded]:
        held: list[av.Packet] = []
        held_bytes = 0
        running = False
        for packet, stamp in self._judged(self._checked_packets()):
            # In an open group of pictures, frames shown before the keyframe follow it and need the group before.
            if held and packet.is_keyframe and stamp > self.origin and min(self.unsent, default=stamp) >= stamp:
                if running:
                    yield from self._drain()
                held, held_bytes, running, self.keyframe = [], 0, False, stamp
            held.append(packet)
            held_bytes += packet.size + _PACKET_OVERHEAD_BYTES
            if stamp in self.unsent or stamp <= self.origin or held_bytes > _MAX_HELD_BYTES:
                for needed in held:
                    yield from self._send(needed)
                held, held_bytes, running = [], 0, True
        yield from self._drain()
        if self.awaited:
            raise Unpredictable

    def _checked_packets(self) -> Iterator[av.Packet]:
        """All packets, once the first few have shown that their timestamps are those of the frames."""
        source, decoder = self.source, self.source.decoder
        packets = source.packets()
        first = list(islice(packets, _LOOKAHEAD))
        stamps = [packet.pts for packet in first if packet.pts is not None and not packet.is_discard]
        codec = decoder.codec.canonical_name
        if not stamps or not first[0].is_keyframe or not (codec in _CODECS or decoder.codec.intra_only):
            raise Unpredictable
        if decoder.has_b_frames:
            reordered = any(a > b for a, b in pairwise(stamps))
            # MPEG-4 part 2 may pack two frames into one packet.
            if not reordered or codec == "mpeg4" or source.format not in _FORMATS_WITH_DISPLAY_TIMES:
                raise Unpredictable
        self.origin = min(stamps) if first[0].is_discard else stamps[0]
        ahead = self.start - source.seconds(max(stamps) - self.origin)
        if ahead > _MIN_SEEK_SECONDS and source.format in _FORMATS_WITH_INDEX:
            packets = self._from_start(first)
        return chain(first, packets)

    def _from_start(self, read: list[av.Packet]) -> Iterator[av.Packet]:
        """The packets not yet read, from a keyframe before `start`."""
        target = self.origin + int(self.start / self.source.seconds(1))
        self.source.seek(target - MAX_REORDER * self.source.usual_step)  # an index may go by decoding times
        packets = self.source.packets()
        landing = next(packets, None)
        if landing is None or not landing.is_keyframe or landing.pts is None or landing.pts > target:
            raise Unpredictable
        seen = {packet.pts for packet in read}
        return (packet for packet in chain([landing], packets) if packet.pts not in seen)

    def _judged(self, packets: Iterator[av.Packet]) -> Iterator[tuple[av.Packet, int]]:
        """Each packet with its timestamp, once it is known which frames up to that time are wanted."""
        source, origin = self.source, self.origin
        resets, stream = source.clock.resets, source.stream
        waiting: deque[tuple[av.Packet, int]] = deque()
        stamps: list[int] = []
        before, time, current = -math.inf, -math.inf, origin - 1
        last = end = origin

        def judge_current(following: int | None) -> None:
            nonlocal before, time, current
            after = math.inf if following is None else source.seconds(following - origin)
            if current >= origin and self.wanted(before, time, after):
                self.unsent.add(current)
                self.awaited.append(current)
            if following is not None:
                if following <= current:
                    raise Unpredictable
                before, time, current = time, after, following

        for packet in packets:
            stamp = packet.pts
            if stamp is None or packet.is_corrupt or len(waiting) > 8 * _LOOKAHEAD:
                raise Unpredictable
            if resets or packet.stream is not stream:
                raise Unpredictable
            waiting.append((packet, stamp))
            if stamp >= origin and not packet.is_discard:
                heapq.heappush(stamps, stamp)
                if stamp >= last:
                    last, end = stamp, stamp + (packet.duration or source.usual_step)
                if len(stamps) > _LOOKAHEAD:
                    judge_current(heapq.heappop(stamps))
            while waiting and waiting[0][1] < max(current, origin):
                yield waiting.popleft()
        for stamp in sorted(stamps):
            judge_current(stamp)
        judge_current(None)
        source.origin, source.end = origin, source.seconds(end - origin)
        yield from waiting

    def _send(self, packet: av.Packet) -> Iterator[Decoded]:
        stamp = packet.pts or 0
        if self.source.decoder.has_b_frames:
            needed = stamp in self.unsent or stamp <= self.origin or packet.is_keyframe
            self.source.decoder.skip_frame = "DEFAULT" if needed else "NONREF"
        self.unsent.discard(stamp)
        return self._received(self.source.decoder.decode(packet))

    def _drain(self) -> Iterator[Decoded]:
        yield from self._received(self.source.decoder.decode(None))
        self.source.decoder.flush_buffers()

    def _received(self, frames: list[av.VideoFrame]) -> Iterator[Decoded]:
        for frame in frames:
            stamp = frame.pts
            if stamp is None or (self.latest == -math.inf and stamp != self.origin):
                raise Unpredictable
            if frame.interlaced_frame and self.source.decoder.name == "h264":  # its fields may be separate packets
                raise Unpredictable
            if self.keyframe is not None:
                if stamp < self.keyframe:
                    continue
                if stamp != self.keyframe or frame.pict_type != PictureType.I or not frame.key_frame:
                    raise Unpredictable
                self.keyframe = None
            if frame.is_corrupt or stamp <= self.latest or (self.awaited and stamp > self.awaited[0]):
                raise Unpredictable
            self.latest = stamp
            if self.awaited and stamp == self.awaited[0]:
                yield self.source.seconds(self.awaited.popleft() - self.origin), frame
