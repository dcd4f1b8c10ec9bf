"""Decoded frames as upright arrays."""

from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vidence.errors import VideoError
from vidence.video.container import MAX_FRAME_SIDE

# H.273's numbers for the matrices that FFmpeg's scaler knows. The others are nearly always wrong tags.
CONVERTIBLE_COLOURS = (0, 1, 2, 4, 5, 6, 7, 9)
_UNSPECIFIED, _BT2020, _BT2020_CONSTANT_LUMINANCE = 2, 9, 10


class Painter:
    """Converts the frames of one video. The first sets the orientation and, unless one is given, the size.

    That size is widened by `pixel_shape`, a pixel's width over its height.
    """

    def __init__(
        self, first: av.VideoFrame, size: tuple[int, int] | None, gray: bool, pixel_shape: Fraction | None = None
    ) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        # The stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        down, across = (b, c) if self._transposed else (d, a)
        self._flips = np.s_[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
        if size is None:
            widened = round(first.width * (pixel_shape or 1))
            self._width, self._height = max(1, min(widened, max(first.width, MAX_FRAME_SIDE))), first.height
        else:
            self._width, self._height = size[::-1] if self._transposed else size
        self._format = "gray" if gray else "rgb24"
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        if frame.colorspace not in CONVERTIBLE_COLOURS:
            frame.colorspace = _BT2020 if frame.colorspace == _BT2020_CONSTANT_LUMINANCE else _UNSPECIFIED
        try:
            scaled = self._reformatter.reformat(
                frame, self._width, self._height, self._format, dst_color_range="JPEG", threads=1
            )
        except av.FFmpegError as error:
            raise VideoError(f"its {frame.format.name} pixels cannot be converted ({error.strerror})") from error
        image = scaled.to_ndarray()
        # Always a copy: a frame that needed no conversion is still the decoder's reference picture.
        return (image.swapaxes(0, 1) if self._transposed else image)[self._flips].copy()
