"""Edge direction histogram (EDH): 72 directions, then the share of pixels that are not edges.

The grey image is smoothed by the 3 x 3 binomial filter, and Canny's detector runs on its Sobel gradient (dx, dy), with
y pointing down. An edge pixel falls in bin round(atan2(dy, dx) / 5 degrees) mod 72, and the bins are divided by the
number of edge pixels. Bins are centred on multiples of 5 degrees, so that upright and level edges lie on no boundary.

The edges are those of cv2.Canny, pixel for pixel. They are traced here because that leaves their list and their
gradients at hand, where OpenCV gives a picture that must be searched and filtered again.
"""

import math

import cv2
import numpy as np

from vidence._native.jit import compiled
from vidence.features.images import checked_rgb

DIRECTIONS = 72
DIMENSIONS = DIRECTIONS + 1
WEAK_EDGE, STRONG_EDGE = 50, 100
"""Canny's thresholds on |dx| + |dy|."""

i16, f32 = np.int16, np.float32
_WEAK, _STRONG = 1, 2
_TAN_22 = f32(13573 / 2**15)  # tan 22.5 degrees, as OpenCV rounds it
_EIGHTH = DIRECTIONS // 8
_BOUNDARIES = tuple(np.float32(math.tan((k + 0.5) * 2 * math.pi / DIRECTIONS)) for k in range(_EIGHTH))


def edge_directions(rgb: np.ndarray) -> np.ndarray:
    """73 float32 values for a uint8 RGB image. Without edges, all are 0 but the last."""
    gray = cv2.GaussianBlur(cv2.cvtColor(checked_rgb(rgb), cv2.COLOR_RGB2GRAY), (3, 3), 0)
    return _histogram(cv2.copyMakeBorder(gray, 1, 1, 1, 1, cv2.BORDER_REPLICATE))


@compiled()
def _histogram(padded: np.ndarray) -> np.ndarray:
    """Images are flat here, with a border of one pixel, so that each step is one long loop."""
    height, stride = padded.shape
    dx, dy, strength = _gradient(padded.ravel(), stride)
    edges = _trace(_ridges(dx, dy, strength, stride), stride)
    counts = np.zeros(DIRECTIONS, np.int64)
    for i in edges:
        counts[_direction(dx[i], dy[i])] += 1
    histogram = np.empty(DIMENSIONS, np.float32)
    for direction in range(DIRECTIONS):
        histogram[direction] = counts[direction] / max(len(edges), 1)
    histogram[DIRECTIONS] = 1 - len(edges) / ((height - 2) * (stride - 2))
    return histogram


@compiled()
def _gradient(pixels: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sobel's dx and dy, and |dx| + |dy|, which is 0 on the border."""
    planes = np.empty((3, len(pixels)), np.int16)
    dx, dy, strength = planes[0, stride + 1 :], planes[1, stride + 1 :], planes[2, stride + 1 :]
    above, level, below = pixels, pixels[stride:], pixels[2 * stride :]
    for i in range(len(below) - 2):
        falling, rising = i16(below[i + 2]) - i16(above[i]), i16(above[i + 2]) - i16(below[i])
        across = i16(falling + rising + 2 * (i16(level[i + 2]) - i16(level[i])))
        down = i16(falling - rising + 2 * (i16(below[i + 1]) - i16(above[i + 1])))
        dx[i], dy[i], strength[i] = across, down, i16(max(across, i16(-across)) + max(down, i16(-down)))
    planes[2, :stride] = planes[2, -stride:] = 0
    for i in range(stride, len(pixels), stride):
        planes[2, i - 1] = planes[2, i] = 0
    return planes[0], planes[1], planes[2]


@compiled()
def _ridges(dx: np.ndarray, dy: np.ndarray, strength: np.ndarray, stride: int) -> np.ndarray:
    """_WEAK or _STRONG where the strength peaks along the gradient. Ties fall as they do in OpenCV."""
    marks = np.zeros(len(strength) + -len(strength) % 8, np.uint8)  # read eight at a time later
    dx, dy, inner = dx[stride + 1 :], dy[stride + 1 :], marks[stride + 1 :]
    above, level, below = strength, strength[stride:], strength[2 * stride :]
    for i in range(len(below) - 2):
        own, across, down = level[i + 1], f32(abs(dx[i])), f32(abs(dy[i]))
        is_level, is_upright = down < _TAN_22 * across, down > (_TAN_22 + f32(2)) * across
        is_rising = (dx[i] ^ dy[i]) < 0
        peaks = (is_level & (own > level[i]) & (own >= level[i + 2])) | (
            is_upright & (own > above[i + 1]) & (own >= below[i + 1])
        )
        peaks_aslant = (is_rising & (own > max(above[i + 2], below[i]))) | (
            ~is_rising & (own > max(above[i], below[i + 2]))
        )
        peaks |= ~(is_level | is_upright) & peaks_aslant
        inner[i] = (_STRONG if own > STRONG_EDGE else _WEAK) if peaks & (own > WEAK_EDGE) else 0
    return marks


@compiled()
def _trace(marks: np.ndarray, stride: int) -> np.ndarray:
    """The places of strong pixels and of the weak ones joined to them. Lists grow without a branch."""
    edges = np.empty(len(marks), np.uint32)
    found = done = np.uint64(0)
    for word, eight_marks in enumerate(marks.view(np.int64)):
        if eight_marks & _STRONG * 0x0101010101010101:
            for i in range(8):
                edges[found] = place = np.uint64(8 * word + i)
                found += np.uint64(marks[place] == _STRONG)
    steps = (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1)
    while done < found:
        centre = np.int64(edges[done])
        nearby = 0
        for step in steps:
            nearby |= marks[np.uint64(centre + step)]
        if nearby & _WEAK:
            for step in steps:
                edges[found] = place = np.uint64(centre + step)
                found += np.uint64(marks[place] == _WEAK)
                marks[place] = 0
        done += np.uint64(1)
    return edges[:found]


@compiled(inline="always")
def _direction(dx: int, dy: int) -> int:
    """The bin without an arctangent: find it in the first eighth of the circle, then mirror it back."""
    across, down = np.float32(abs(dx)), np.float32(abs(dy))
    low, high = min(across, down), max(across, down)
    step = 0
    for tangent in _BOUNDARIES:
        step += int(low > tangent * high)
    step = 2 * _EIGHTH - step if down > across else step
    step = 4 * _EIGHTH - step if dx < 0 else step
    return DIRECTIONS - step if (dy < 0) & (step > 0) else step
