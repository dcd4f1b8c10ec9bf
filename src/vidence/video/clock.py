"""One clock for a picture whose timestamps start again, as where recordings are joined or a camera restarts."""

import math
from collections.abc import Container, Iterable, Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

import av

from vidence.video.container import BROADCAST_FORMATS

MAX_REORDER = 16
"""No codec shows a frame further than this from its place in decoding order."""
JITTER_SECONDS = 0.1
"""As in FFmpeg, a smaller step back is no new clock."""
JUMP_SECONDS = 10
"""As in FFmpeg, a larger step forward in a broadcast format is a new clock, and not a long still."""


class Reset(NamedTuple):
    position: int
    """The byte at which the new clock starts."""
    stamp: int
    """When it starts, on the first clock."""
    offset: int
    """What is added to its timestamps."""


class Clock:
    """Resets are sought in decoding times, which rise however frames are reordered. All times are in ticks."""

    def __init__(self, format: str, tick_seconds: float, usual_step: int, holes: Container[int | None]) -> None:
        """`holes` has the positions of packets that follow lost data, where the clock has run on."""
        self._holes = holes
        self._broadcast = format in BROADCAST_FORMATS
        self._stores_decoding_times = self._broadcast or format == "flv"
        self._usual_step, self._jitter = usual_step, JITTER_SECONDS / tick_seconds
        self._jump = JUMP_SECONDS / tick_seconds if self._broadcast else math.inf
        self.resets: list[Reset] = []
        self._part = self._position = self._first = self._due = self._shown = 0
        self._latest: int | None = None

    def restamped(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """The first frame on each new clock follows the last frame before it."""
        self._part, self._latest = 0, None
        end, unstamped = None, 0
        for number, part in groupby(packets, self._part_of):
            offset, opening = 0, list[av.Packet]()
            if number and end is not None:
                end, unstamped = end + unstamped, 0
                position, opening = self._position, list(islice(part, MAX_REORDER))
                offset = end - min(stamp for stamp in map(stamp_of, opening) if stamp is not None)
                self.resets.append(Reset(position, end, offset))
            for packet in chain(opening, part):
                if offset:
                    packet.pts, packet.dts = (None if t is None else t + offset for t in (packet.pts, packet.dts))
                stamp, step = stamp_of(packet), packet.duration or self._usual_step
                if stamp is None:
                    unstamped += step
                elif end is None or stamp + step > end:
                    end, unstamped = stamp + step, 0
                yield packet

    def _part_of(self, packet: av.Packet) -> int:
        """How many resets came before this packet."""
        pts, dts = packet.pts, packet.dts
        if dts is None and packet.is_keyframe:
            dts = pts
        if dts is None or packet.is_discard:
            return self._part
        shown = dts if pts is None else pts
        latest = self._latest
        jumped = dts - self._due > self._jump and packet.pos not in self._holes
        if latest is None or jumped or (dts <= latest and self._went_back(packet, dts, latest)):
            self._part += latest is not None
            self._position = packet.pos or self._position
            self._first, self._shown, latest = dts, shown, dts
        if dts >= latest:
            self._latest, self._due = dts, dts + (packet.duration or self._usual_step)
        if shown > self._shown:
            self._shown = shown
        return self._part

    def _went_back(self, packet: av.Packet, dts: int, latest: int) -> bool:
        back = latest - dts
        to_the_start = dts <= self._first and (back > 0 or self._broadcast)  # of a part shorter than the jitter
        if back <= self._jitter and not to_the_start:
            return False
        # FFmpeg guesses decoding times where none are stored, and some muxers store display times in their place.
        reorders = getattr(packet.stream.codec_context, "has_b_frames", False)
        return (
            (packet.is_keyframe and (stamp_of(packet) or 0) <= self._shown)
            or (self._stores_decoding_times and (dts != packet.pts or not reorders))
            or back > MAX_REORDER * (packet.duration or self._usual_step)
        )


def stamp_of(packet: av.Packet) -> int | None:
    pts = packet.pts
    return packet.dts if pts is None else pts
