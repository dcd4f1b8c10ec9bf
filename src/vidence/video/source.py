"""One local file opened for decoding: its picture's packets on one clock, and how much of it could be read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from vidence.console import counted
from vidence.errors import VideoError
from vidence.video.audit import Audit
from vidence.video.clock import Clock
from vidence.video.container import decoder_options, format_of, open_container, past_the_limit
from vidence.video.picture import CONVERTIBLE_COLOURS
from vidence.video.track import Track

ASSUMED_RATE = 25
"""FFmpeg's, for a bare stream that states none."""
_HIGHEST_RATE = 1000  # above it, a stream states the rate of its clock, and not of its frames
_BARE_FORMATS = ("h264", "hevc", "vvc", "av1", "obu", "mjpeg")
_FORMATS_THAT_COUNT_FRAMES = ("avi", "mxf", *_BARE_FORMATS)
_UNDECODED_SLACK_SECONDS = 1.0


@dataclass
class Coverage:
    """How much of a video was read. It is filled in when the last frame has been taken."""

    duration: float = 0.0
    """Seconds from the start of the first frame to the end of the last, whatever the header says."""
    problem: str = ""
    """Empty, or one line on what was cut short or damaged."""
    note: str = ""
    """Empty, or one line on what had to be assumed or chosen, though nothing is missing."""
    picture_start: float = 0.0
    """When a player shows the first frame: later than 0 if the sound starts first."""

    def include(self, other: "Coverage") -> None:
        """Take in another reading of the same video."""
        self.duration = max(self.duration, other.duration)
        self.picture_start = max(self.picture_start, other.picture_start)
        self.problem, self.note = self.problem or other.problem, self.note or other.note


class Source:
    def __init__(self, path: str | Path, container: InputContainer, threads: int) -> None:
        self._track = Track(path, container, "video")
        if not isinstance(self._track.stream, av.VideoStream):
            raise VideoError("it holds no video stream")
        self.container, self.stream, self.format = container, self._track.stream, format_of(container)
        self.decoder = self.stream.codec_context
        if self.decoder is None:
            raise VideoError("its video codec is unknown")
        if excess := past_the_limit(self.decoder):
            raise VideoError(f"its {excess}")
        self.decoder.options = decoder_options()
        self.decoder.thread_count, self.decoder.thread_type = threads, "FRAME"
        tick = self.stream.time_base or Fraction(1, av.time_base)
        self._tick = tick.numerator, tick.denominator
        self._assumes_rate = self.format in _BARE_FORMATS and not 0 < (self.decoder.framerate or 0) <= _HIGHEST_RATE
        rate = ASSUMED_RATE if self._assumes_rate else self.stream.guessed_rate or ASSUMED_RATE
        self.usual_step = max(1, round(1 / (tick * rate)))
        """Ticks from frame to frame, for those that do not say."""
        self._audit = Audit(path, container, self._track, self.stream, self.usual_step)
        self.clock = Clock(self.format, self.seconds(1), self.usual_step, self._audit.holes)
        # Whoever decodes keeps up the rest.
        self.origin = 0
        """The timestamp of the first frame."""
        self.end = 0.0
        """Seconds from the first frame to the end of the latest one."""
        self.undecoded = 0.0
        """Seconds of packets before the first frame and after the last."""
        self.damaged_packets = 0
        self.oversized = ""

    def seconds(self, ticks: int) -> float:
        return ticks * self._tick[0] / self._tick[1]

    def seek(self, stamp: int) -> None:
        """Make `packets` start at the last keyframe before `stamp`."""
        self.container.seek(stamp, stream=self.stream)

    def packets(self) -> Iterator[av.Packet]:
        """The picture's packets in decoding order, as far as the file can be read."""
        packets = self._audit.packets()
        if self._assumes_rate:
            return self._at_the_assumed_rate(packets)
        # Times that come from counting frames, or from one table of their lengths, cannot start again.
        counted = self.format in _FORMATS_THAT_COUNT_FRAMES or (self.format == "mov" and self.stream.frames)
        return packets if counted else self.clock.restamped(packets)

    def _at_the_assumed_rate(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        for packet in packets:
            packet.duration = self.usual_step
            yield packet

    def report(self, coverage: Coverage) -> None:
        """Once all packets have been read."""
        coverage.duration = self.end
        coverage.problem, coverage.note = "; ".join(self._problems()), "; ".join(self._notes())
        coverage.picture_start = self.picture_start()

    def picture_start(self) -> float:
        """Once the first frame has been decoded."""
        start = self.container.start_time
        delay = self.decoder.reorder_depth * self.usual_step if self.format == "avi" else 0  # it has decoding times
        late = 0.0 if start is None else self.seconds(self.origin - delay) - max(start, 0) / av.time_base
        return max(0.0, round(late, 3))

    def _problems(self) -> Iterator[str]:
        yield from self._audit.problems(self.end)
        if self.oversized:
            yield f"its {self.oversized}"
        elif self.undecoded > _UNDECODED_SLACK_SECONDS + self.seconds(2 * self.usual_step):
            yield f"{self.undecoded:.1f} s at its start or end cannot be decoded"
        if self.damaged_packets:
            yield counted(self.damaged_packets, "damaged packet")

    def _notes(self) -> Iterator[str]:
        if self._assumes_rate:
            yield f"it states no frame rate, so {ASSUMED_RATE} frames a second are assumed"
        if len(self._track.streams) > 1:
            yield f"of its {len(self._track.streams)} video streams, stream {self.stream.index} is read"
        if self.clock.resets:
            yield f"its {len(self.clock.resets) + 1} parts have clocks of their own, and are read one after the other"
        if self.decoder.colorspace not in CONVERTIBLE_COLOURS:
            yield "its colour tag cannot be followed, so its colours may be off"


@contextmanager
def open_source(path: str | Path, threads: int = 1) -> Iterator[Source]:
    with open_container(path) as container:
        yield Source(path, container, threads)
