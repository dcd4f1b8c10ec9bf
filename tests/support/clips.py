"""Small generated clips in awkward forms, and a plain decode to compare with."""

from fractions import Fraction

import av
import numpy as np

RATE = 10
ONE_THREAD = {"libx265": {"x265-params": "log-level=none:pools=none:frame-threads=1"}}


def moving_pictures(count, width=64, height=48):
    """A blocky pattern that slides, so that encoders predict and no two frames are alike."""
    blocks = np.random.default_rng(0).integers(0, 256, (height // 8 + 1, (width + count) // 8 + 1, 3), np.uint8)
    strip = blocks.repeat(8, axis=0).repeat(8, axis=1)
    return [np.ascontiguousarray(strip[:height, shift : shift + width]) for shift in range(count)]


def write_clip(path, pictures, codec="libx264", options=None, *, ticks=None, rate=RATE, prepare=None, **file_options):
    """`ticks` are the frames' times in units of 1 / `rate`. `prepare(container, stream)` runs before the header."""
    with av.open(f"file:{path}", "w", **file_options) as container:
        stream = container.add_stream(codec, rate, {"threads": "1", **ONE_THREAD.get(codec, {}), **(options or {})})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if prepare:
            prepare(container, stream)
        for tick, picture in zip(ticks or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def plain_decode(path):
    """(time, upright RGB) of every frame by the simplest use of PyAV."""
    with av.open(str(path)) as container:
        frames = [
            (frame.time, np.rot90(frame.to_ndarray(format="rgb24", threads=1), frame.rotation // 90))
            for frame in container.decode(container.streams.best("video"))
        ]
    times = sorted(time for time, _ in frames)
    return [(time - times[0], image) for time, (_, image) in zip(times, frames, strict=True)]


def every(interval, frames):
    """The first of `frames` at or after each multiple of `interval`."""
    times = np.array([time for time, _ in frames])
    places = np.searchsorted(times + 1e-6, np.arange(0, times[-1] + 1e-6, interval))
    return [frames[place] for place in np.unique(places)]


def assert_same_frames(found, expected):
    found = list(found)
    np.testing.assert_allclose([time for time, _ in found], [time for time, _ in expected], atol=1e-9)
    for (time, image), (_, expected_image) in zip(found, expected, strict=True):
        assert np.array_equal(image, expected_image), f"the frame at {time} s differs"
