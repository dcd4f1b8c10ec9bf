"""A file's picture or sound: which stream it is, and its packets, also where it moves to another stream."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from vidence.errors import VideoError
from vidence.video.clock import JUMP_SECONDS
from vidence.video.container import BROADCAST_FORMATS, decoder_options, format_of, open_container

Kind = Literal["video", "audio"]
_Identity = tuple[int, int | None]
"""A stream's id in the file, and its codec."""

_DEFAULT_WEIGHT = 5_000_000  # FFmpeg's: the default stream wins unless another has this many more pixels
_OPENING_PACKETS = 256
_TICKS_PER_SECOND = 90_000
_PAUSE_TICKS, _JUMP_TICKS = _TICKS_PER_SECOND // 2, _TICKS_PER_SECOND * JUMP_SECONDS
_LEAST_STRETCH_BYTES = 1024
_MAX_PROBE_BYTES = 5_000_000
_MAX_STREAMS = 100


class Track:
    """`stream` is the one that the `ffmpeg` program would take of `streams`, which run side by side; or None.

    In a broadcast format, a stretch of bytes in which that stream pauses is opened as a file of its own. `stretch` is
    then those bytes, and `passed` the streams that were known outside it, by `depth` tracks.
    """

    def __init__(
        self,
        path: str | Path,
        container: InputContainer,
        kind: Kind,
        stretch: range | None = None,
        passed: frozenset[_Identity] = frozenset(),
        depth: int = 0,
    ) -> None:
        self._path, self._container, self._kind = path, container, kind
        self._format, self._stretch, self._depth = format_of(container), stretch, depth
        self.streams: list[Stream] = [
            stream
            for stream in container.streams
            if stream.type == kind and not stream.disposition & Disposition.attached_pic and _is_new(stream, passed)
        ]
        if self._format in BROADCAST_FORMATS and len(self.streams) > (0 if stretch else 1):
            opening = self._opening_ids()
            self.streams = [stream for stream in self.streams if stream.id in opening]
        self.stream = max(self.streams, key=_rank, default=None)
        self._passed = passed | set(map(_identity, self.streams))

    def packets(self, others: Sequence[Stream] = ()) -> Iterator[av.Packet]:
        """In the file's order, among those of `others`. Each is for the decoder of its own `stream`."""
        if self.stream is None:
            return iter(())
        if self._format == "ogg" and self._kind == "video":
            return _with_repeats_joined(_demux(self._container, [self.stream], keep_empty=True))
        packets = _demux(self._container, [self.stream, *others])
        return self._with_pauses_filled(packets) if self._format in BROADCAST_FORMATS else packets

    def _open(self, stretch: range | None) -> InputContainer:
        if stretch is None:
            return open_container(self._path)
        probed = min(len(stretch), _MAX_PROBE_BYTES)
        return open_container(
            self._path, self._format, skip_initial_bytes=stretch.start, probesize=probed, scan_all_pmts=1
        )

    def _opening_ids(self) -> set[int]:
        """The streams that take turns at the start, or else the first. FFmpeg also lists those that follow it."""
        ids = {stream.id for stream in self.streams}
        places = []
        with self._open(self._stretch) as container, suppress(av.FFmpegError):
            for packet in islice(_demux(container, [s for s in container.streams if s.id in ids]), _OPENING_PACKETS):
                if packet.pos is not None and (not self._stretch or packet.pos in self._stretch):
                    places.append((packet.pos, packet.stream.id))
        turns = [stream_id for stream_id, _ in groupby(stream_id for _, stream_id in sorted(places))]
        alternating = {stream_id for stream_id, count in Counter(turns).items() if count > 1}
        return alternating if len(alternating) > 1 else set(turns[:1])

    def _with_pauses_filled(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        whole = self._stretch or range(Path(self._path).stat().st_size)
        position, due = whole.start - 1, None
        for packet in packets:
            if packet.pos is not None:
                if packet.pos >= whole.stop:
                    break
                step = 0 if due is None or packet.dts is None else packet.dts - due
                rest = range(position + 1, whole.stop)
                if not -_PAUSE_TICKS <= step <= _JUMP_TICKS and self._changes_codec(rest):
                    yield from self._of_other_streams(rest, self._passed - {_identity(packet.stream)})
                    return
                if abs(step) > _PAUSE_TICKS:
                    yield from self._of_other_streams(range(position + 1, packet.pos), self._passed)
                position = packet.pos
            if packet.dts is not None:
                due = packet.dts + (packet.duration or 0)
            yield packet
        yield from self._of_other_streams(range(position + 1, whole.stop), self._passed)

    def _changes_codec(self, stretch: range) -> bool:
        if self.stream is None or len(stretch) < _LEAST_STRETCH_BYTES:
            return False
        with suppress(VideoError), self._open(stretch) as container:
            return any(s.id == self.stream.id and _is_new(s, self._passed) for s in container.streams)
        return False

    def _of_other_streams(self, stretch: range, passed: frozenset[_Identity]) -> Iterator[av.Packet]:
        if len(stretch) < _LEAST_STRETCH_BYTES:
            return
        try:
            container = self._open(stretch)
        except VideoError:  # nothing but padding
            return
        with container:
            track = Track(self._path, container, self._kind, stretch, passed, self._depth + 1)
            if track.stream and self._depth >= _MAX_STREAMS:
                raise VideoError(f"its {self._kind} moves through more than {_MAX_STREAMS} streams")
            yield from track.packets()


def _identity(stream: Stream) -> _Identity:
    return stream.id, None if stream.codec_context is None else stream.codec_context.codec.id


def _is_new(stream: Stream, passed: frozenset[_Identity]) -> bool:
    """A known id may carry another codec after a joint. The rest of a packet can look like one, but has no format."""
    has_format = _rank(stream)[0]
    return _identity(stream) not in passed and (has_format or all(stream.id != known for known, _ in passed))


def _rank(stream: Stream) -> tuple[bool, bool, int]:
    """Unlike FFmpeg, this puts a still picture behind one that moves."""
    decoder = stream.codec_context
    if isinstance(decoder, av.VideoCodecContext):
        known, size = decoder.format is not None, decoder.width * decoder.height
    elif isinstance(decoder, av.AudioCodecContext):
        known, size = decoder.sample_rate > 0, decoder.layout.nb_channels
    else:
        return False, False, -1
    return known, stream.frames != 1, size + _DEFAULT_WEIGHT * bool(stream.disposition & Disposition.default)


def _demux(container: InputContainer, streams: Sequence[Stream], keep_empty: bool = False) -> Iterator[av.Packet]:
    wanted = {stream.index for stream in streams}
    for stream in container.streams:
        if stream.index not in wanted:
            stream.discard = av.stream.Discard.all
    with suppress(IndexError):  # PyAV's answer, at the end of the file, to a stream that was not in the header
        for packet in container.demux(*streams):
            if packet.size or keep_empty:
                yield packet


def _with_repeats_joined(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """In Theora an empty packet shows the frame before it again, so that frame lasts longer."""
    held: list[av.Packet] = []
    try:
        for packet in packets:
            if packet.size:
                yield from held
                held = [packet]
            elif held:
                held[0].duration = (held[0].duration or 0) + (packet.duration or 0)
    except av.FFmpegError:
        yield from held
        raise
    yield from held


def with_decoders(packets: Iterable[av.Packet]) -> Iterator[tuple[Any, av.Packet | None]]:
    """Each packet after its decoder. None drains a decoder whose stream ends or pauses."""
    for stream, run in groupby(packets, attrgetter("stream")):
        if (decoder := stream.codec_context) is None:
            raise VideoError("it moves to a stream whose codec is unknown")
        if not decoder.is_open:
            decoder.options = decoder_options() if isinstance(decoder, av.VideoCodecContext) else {}
            decoder.thread_count = 1
        for packet in run:
            yield decoder, packet
        yield decoder, None
        if decoder.is_open:
            decoder.flush_buffers()
