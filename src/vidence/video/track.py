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
from vidence.video.container import BROADCAST_FORMATS, decoder_options, format_of, open_container

Kind = Literal["video", "audio"]

_DEFAULT_WEIGHT = 5_000_000  # FFmpeg's: the default stream wins unless another has this many more pixels
_OPENING_PACKETS = 256
_PAUSE_TICKS = 45_000  # half a second of MPEG's clock
_LEAST_STRETCH_BYTES = 1024
_MAX_PROBE_BYTES = 5_000_000
_MAX_STREAMS = 100


class Track:
    """`stream` is the one that the `ffmpeg` program would take of `streams`, which run side by side; or None.

    In a broadcast format, a stretch of bytes in which that stream pauses is opened as a file of its own. `stretch` is
    then those bytes, and `passed` the ids of the streams that were known outside it.
    """

    def __init__(
        self,
        path: str | Path,
        container: InputContainer,
        kind: Kind,
        stretch: range | None = None,
        passed: frozenset[int] = frozenset(),
    ) -> None:
        self._path, self._container, self._kind = path, container, kind
        self._format, self._stretch = format_of(container), stretch
        self.streams: list[Stream] = [
            stream
            for stream in container.streams
            if stream.type == kind and stream.id not in passed and not stream.disposition & Disposition.attached_pic
        ]
        if self._format in BROADCAST_FORMATS and len(self.streams) > (0 if stretch else 1):
            opening = self._opening_ids()
            self.streams = [stream for stream in self.streams if stream.id in opening]
        self.stream = max(self.streams, key=_rank, default=None)
        self._passed = passed | {stream.id for stream in self.streams}

    def packets(self, others: Sequence[Stream] = ()) -> Iterator[av.Packet]:
        """In the file's order, among those of `others`. Each is for the decoder of its own `stream`."""
        if self.stream is None:
            return iter(())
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
        position, size, due = whole.start, 0, None
        for packet in packets:
            if packet.pos is not None:
                if packet.pos >= whole.stop:
                    break
                if due is not None and packet.dts is not None and abs(packet.dts - due) > _PAUSE_TICKS:
                    yield from self._of_other_streams(range(position + size, packet.pos))
                position, size = packet.pos, 0
            size += packet.size
            if packet.dts is not None:
                due = packet.dts + (packet.duration or 0)
            yield packet
        yield from self._of_other_streams(range(position + size, whole.stop))

    def _of_other_streams(self, stretch: range) -> Iterator[av.Packet]:
        if len(stretch) < _LEAST_STRETCH_BYTES:
            return
        try:
            container = self._open(stretch)
        except VideoError:  # nothing but padding
            return
        with container:
            track = Track(self._path, container, self._kind, stretch, self._passed)
            if track.stream and len(self._passed) >= _MAX_STREAMS:
                raise VideoError(f"its {self._kind} moves through more than {_MAX_STREAMS} streams")
            yield from track.packets()


def _rank(stream: Stream) -> tuple[bool, bool, int]:
    """Unlike FFmpeg, this puts a still picture behind one that moves."""
    decoder = stream.codec_context
    if isinstance(decoder, av.VideoCodecContext):
        known, size = decoder.pix_fmt is not None, decoder.width * decoder.height
    elif isinstance(decoder, av.AudioCodecContext):
        known, size = decoder.sample_rate > 0, decoder.layout.nb_channels
    else:
        return False, False, -1
    return known, stream.frames != 1, size + _DEFAULT_WEIGHT * bool(stream.disposition & Disposition.default)


def _demux(container: InputContainer, streams: Sequence[Stream]) -> Iterator[av.Packet]:
    wanted = {stream.index for stream in streams}
    for stream in container.streams:
        if stream.index not in wanted:
            stream.discard = av.stream.Discard.all
    with suppress(IndexError):  # PyAV's answer, at the end of the file, to a stream that was not in the header
        for packet in container.demux(*streams):
            if packet.size:
                yield packet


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
