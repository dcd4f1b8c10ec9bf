"""What a file holds by its header and its packets, against what was read of it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from vidence.video.clock import JUMP_SECONDS
from vidence.video.container import BROADCAST_FORMATS, format_of
from vidence.video.track import Track

# Headers of these formats state how long the video stream is, or how long the longest stream is. Others are guesses.
_STATE_VIDEO_LENGTH = ("mov", "avi", "mxf")
_STATE_FILE_LENGTH = ("matroska", "flv", "asf", "rm")
_SLACK_SECONDS = 0.5
# These wrap each packet in a few bytes and nothing else, and FFmpeg passes over what it cannot parse without a word.
_TIGHT_FORMATS = ("matroska", "flv")
_WRAPPING_BYTES, _SLACK_BYTES = 32, 1024
# How the formats start in which FFmpeg may stop at a file that is joined on byte to byte.
_SIGNATURES = {
    "mov": rb"ftyp(?<=\0\0\0[\x10-\x40]ftyp)",
    "matroska": rb"(?s)\x1a\x45\xdf\xa3.{,40}(matroska|webm)",
    "flv": rb"FLV\x01[\x01-\x05]\0\0\0\x09",
    "asf": re.escape(bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")),
}
_SEARCHED_BYTES = 16 * 2**20
_TRANSPORT_PACKETS = ((0, 188), (0, 192), (4, 192), (0, 204))  # where their first byte, "G", lies, and their size


class Audit:
    """Is shown the packets of the picture on the file's own clock. `step` is the usual ticks between frames."""

    def __init__(self, path: str | Path, container: InputContainer, track: Track, picture: Stream, step: int) -> None:
        self._path, self._container, self._track, self._picture = path, container, track, picture
        self._format, self._tick = format_of(container), float(picture.time_base or 1 / av.time_base)
        self._slack = _SLACK_SECONDS + step * self._tick
        # Sound or subtitles may outlast the picture, so such a file is only known to be short once all have been seen.
        self._others = [s for s in container.streams if s is not picture and self._format in _STATE_FILE_LENGTH]
        self._ends = dict.fromkeys([picture, *self._others], 0)
        self._count, self._lost_ticks, self._read_error = 0, 0, ""
        self._longest_step = JUMP_SECONDS / self._tick
        self._last: av.Packet | None = None
        self.holes: set[int | None] = set()
        """The positions of the packets that follow lost data."""

    def packets(self) -> Iterator[av.Packet]:
        """The picture's packets in decoding order, as far as the file can be read."""
        try:
            yield from self._watched(self._track.packets(self._others))
        except av.FFmpegError as error:
            self._read_error = error.strerror or "unreadable data"

    def _watched(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        ends, picture, others = self._ends, self._picture, set(self._others)
        broadcast = self._format in BROADCAST_FORMATS
        may_have_holes, pause = broadcast or self._format in _TIGHT_FORMATS, self._slack / self._tick
        latest = due = elapsed = explained = 0
        for packet in packets:
            start, duration = packet.pts or packet.dts or 0, packet.duration or 0
            if others and (stream := packet.stream) in others:
                ends[stream] = max(ends[stream], start + duration)
                explained += packet.size + _WRAPPING_BYTES
                continue
            if start + duration > latest:
                ends[picture] = latest = start + duration
            if may_have_holes and start:
                step = (packet.dts or start if broadcast else start) + duration - due
                if due and step - duration > pause and self._is_hole(packet, explained, step / max(elapsed, 1)):
                    self._lost_ticks += step - duration
                    self.holes.add(packet.pos)
                elif due and 0 < step < self._longest_step:
                    elapsed += step
                due = due + step if broadcast else latest
            if packet.pos is not None and not packet.is_discard:
                self._last, explained = packet, 0
            self._count += 1
            yield packet

    def _is_hole(self, packet: av.Packet, explained: int, share: float) -> bool:
        """Whether data was lost where the picture pauses, for this `share` of its time so far.

        `explained` is the bytes of the other packets in between.
        """
        if self._last is None or self._last.pos is None or packet.pos is None:
            return False
        explained += sum(extra.data_size for extra in self._last.iter_sidedata())  # such as WebM's transparency
        skipped = packet.pos - self._last.pos - 2 * self._last.size - explained - _SLACK_BYTES
        if self._format in _TIGHT_FORMATS:
            return skipped > 0
        if skipped < self._last.pos * share / 4:  # too few to have held the pause, as at a joint
            return False
        between = self._bytes(self._last.pos, packet.pos - self._last.pos)
        in_step = any(not between[first::size].strip(b"G") for first, size in _TRANSPORT_PACKETS)
        return bytes(2 * _SLACK_BYTES) in between or (self._format == "mpegts" and not in_step)

    def _bytes(self, start: int, count: int = _SEARCHED_BYTES) -> bytes:
        with Path(self._path).open("rb") as file:
            file.seek(start)
            return file.read(min(count, _SEARCHED_BYTES))

    def _another_file_follows(self) -> bool:
        if self._format not in _SIGNATURES or self._last is None:
            return False
        rest = self._bytes((self._last.pos or 0) + self._last.size)
        return re.search(_SIGNATURES[self._format], rest) is not None

    def problems(self, read: float) -> Iterator[str]:
        """Once all packets have been seen. `read` is the seconds that were decoded."""
        ends = {stream: float(end * (stream.time_base or 0)) for stream, end in self._ends.items()}
        stated, tagged = self._stated_seconds(), _tagged_seconds(self._picture)
        # The last frame may last as long as the others, though its packet does not say so.
        slack = self._slack + (ends[self._picture] / self._count if self._format == "flv" and self._count else 0)
        # One long subtitle can reach the stated end from anywhere. A tag that is too long is left from an earlier file.
        if max(ends.values()) < stated - slack or ends[self._picture] + slack < tagged <= stated + 0.1:
            yield f"truncated: it ends after {read:.1f} s of the {stated:.1f} s that its header states"
        elif self._read_error:
            yield f"unreadable after {read:.1f} s ({self._read_error})"
        if self._another_file_follows():
            yield f"another file is joined to it after {read:.1f} s, and is not read"
        if self._lost_ticks:
            yield f"its picture is missing for {self._lost_ticks * self._tick:.1f} s"
        for stream in self._track.streams:
            lasts = ends[stream] if stream in ends else float((stream.duration or 0) * (stream.time_base or 0))
            if stream is not self._picture and lasts > max(read, ends[self._picture]) + self._slack:
                yield f"only {read:.1f} s were read, but its video stream {stream.index} lasts {lasts:.1f} s"

    def _stated_seconds(self) -> float:
        if self._format == "avi":  # FFmpeg shrinks the duration of a short AVI file, but not its count of ticks
            return self._picture.frames * self._tick
        if self._format in _STATE_VIDEO_LENGTH:
            return (self._picture.duration or 0) * self._tick
        return (self._container.duration or 0) / av.time_base if self._format in _STATE_FILE_LENGTH else 0.0


def _tagged_seconds(stream: Stream) -> float:
    """The length that Matroska's usual muxers note for each stream, or 0."""
    match = re.fullmatch(r"(\d+):(\d+):(\d+(?:\.\d*)?)", stream.metadata.get("DURATION", ""))
    return 3600 * float(match[1]) + 60 * float(match[2]) + float(match[3]) if match else 0.0
