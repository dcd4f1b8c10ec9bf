"""Generated files with several streams, and recordings that are joined byte to byte."""

from fractions import Fraction

import av
import numpy as np
from support.clips import moving_pictures

SOUND_RATE = 16_000


def add_picture(container, seconds, *, rate=10, start=0.0, size=(64, 48), codec="libx264", default=None, **options):
    """Adds a stream, and returns its packets as they are asked for."""
    stream = container.add_stream(codec, Fraction(rate), {"threads": "1", "g": "10", **options})
    stream.width, stream.height = size
    stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    if default is not None:
        stream.disposition = int(default)

    def packets():
        for index, picture in enumerate(moving_pictures(round(seconds * rate), *size), round(start * rate)):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = index, 1 / Fraction(rate)
            yield from stream.encode(frame)
        yield from stream.encode()

    return packets()


def add_sound(container, seconds, *, start=0.0, loud=(0, 0), codec="mp2", layout="mono", default=None):
    """Silence, with noise between the seconds `loud` of the sound."""
    stream = container.add_stream(codec, SOUND_RATE, layout=layout)
    if default is not None:
        stream.disposition = int(default)
    samples = np.zeros(round(seconds * SOUND_RATE), np.int16)
    noisy = samples[round(loud[0] * SOUND_RATE) : round(loud[1] * SOUND_RATE)]
    noisy[:] = np.random.default_rng(0).normal(0, 4000, len(noisy))

    def packets():
        for first in range(0, len(samples), 1600):
            frame = av.AudioFrame.from_ndarray(samples[None, first : first + 1600], "s16", "mono")
            frame.sample_rate, frame.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
            frame.pts = round(start * SOUND_RATE) + first
            yield from stream.encode(frame)
        yield from stream.encode()

    return packets()


def add_subtitle(container, start, end):
    stream = container.add_mux_stream("subrip")

    def packets():
        packet = av.Packet(b"The end")
        packet.stream, packet.time_base = stream, Fraction(1, 1000)
        packet.pts = packet.dts = 1000 * start
        packet.duration = 1000 * (end - start)
        yield packet

    return packets()


def record(path, *streams, **muxer_options):
    """Each of `streams` takes the container, as the functions above do."""
    with av.open(f"file:{path}", "w", container_options={k: str(v) for k, v in muxer_options.items()}) as container:
        packets = [packet for stream in [add(container) for add in streams] for packet in stream]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def join(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path
