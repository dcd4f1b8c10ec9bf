"""Grid colour moments (GCM): 5 x 5 cells x 3 channels of CIE LUV x 3 moments, in that order.

From linear sRGB (X, Y, Z) with the D65 white, and D = X + 15 Y + 3 Z:

    L = 116 Y^(1/3) - 16, or 903.3 Y where Y <= 0.008856
    u = 13 L (4 X / D - u_white)
    v = 13 L (9 Y / D - v_white)

The moments of a channel c over a cell are m = E[c], E[(c - m)^2]^(1/2) and the signed cube root of E[(c - m)^3].
"""

import numpy as np

from vidence._native.jit import compiled
from vidence.features.images import checked_rgb

GRID = 5
DIMENSIONS = GRID * GRID * 3 * 3

_ENCODED = np.arange(256) / 255
_LINEAR = np.where(_ENCODED <= 0.04045, _ENCODED / 12.92, ((_ENCODED + 0.055) / 1.055) ** 2.4).astype(np.float32)
_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_WHITE_X, _WHITE_Y, _WHITE_Z = _XYZ.sum(axis=1)
_WHITE_U, _WHITE_V = ([4 * _WHITE_X, 9 * _WHITE_Y] / (_WHITE_X + 15 * _WHITE_Y + 3 * _WHITE_Z)).astype(np.float32)
_X, _Y, _D = (tuple(row) for row in np.array([_XYZ[0], _XYZ[1], [1, 15, 3] @ _XYZ], dtype=np.float32))
f32 = np.float32


def grid_colour_moments(rgb: np.ndarray) -> np.ndarray:
    """225 float32 values for a uint8 RGB image. In an image under five pixels a side, cells share pixels."""
    rgb = checked_rgb(rgb)
    return _moments(rgb.reshape(len(rgb), -1), _LINEAR)


@compiled(fastmath={"reassoc", "contract"})
def _moments(rows: np.ndarray, linear: np.ndarray) -> np.ndarray:
    height, width = rows.shape[0], rows.shape[1] // 3
    moments = np.empty(DIMENSIONS, np.float32)
    planes = np.empty((3, (height // GRID + 1) * (width // GRID + 1)), np.float32)
    red, green, blue = planes[0], planes[1], planes[2]
    for cell in range(GRID * GRID):
        top, bottom = _cell_span(cell // GRID, height)
        left, right = _cell_span(cell % GRID, width)
        count = np.uint64(0)  # unsigned indices spare the test for negative ones
        for y in range(top, bottom):
            pixels = rows[y, 3 * left : 3 * right]
            for x in range(right - left):
                red[count] = linear[pixels[3 * x]]
                green[count] = linear[pixels[3 * x + 1]]
                blue[count] = linear[pixels[3 * x + 2]]
                count += np.uint64(1)
        size = (bottom - top) * (right - left)
        _to_luv(red, green, blue, size)
        for channel in range(3):
            values = planes[channel]
            # Powers are taken about the first value, so that a flat cell gives exact zeros.
            origin, first, second, third = np.float64(values[0]), 0.0, 0.0, 0.0
            for i in range(size):
                offset = values[i] - origin
                first += offset
                second += offset * offset
                third += offset * offset * offset
            first, second, third = first / size, second / size, third / size
            at = 9 * cell + 3 * channel
            moments[at] = origin + first
            moments[at + 1] = np.sqrt(max(second - first * first, 0.0))
            moments[at + 2] = np.cbrt(third - 3 * first * second + 2 * first * first * first)
    return moments


@compiled(inline="always")
def _cell_span(index: int, length: int) -> tuple[int, int]:
    start = index * length // GRID
    return start, max((index + 1) * length // GRID, start + 1)


@compiled(fastmath={"reassoc", "contract"})
def _to_luv(red: np.ndarray, green: np.ndarray, blue: np.ndarray, size: int) -> None:
    """Overwrite linear red, green and blue with L, u and v."""
    for i in range(size):
        r, g, b = red[i], green[i], blue[i]
        x = _X[0] * r + _X[1] * g + _X[2] * b
        y = _Y[0] * r + _Y[1] * g + _Y[2] * b
        inverse = f32(1) / (_D[0] * r + _D[1] * g + _D[2] * b + f32(1e-20))
        # A library cube root is not vectorised. This guess is within 3 %, and two Newton steps make that 1e-6.
        square_root = np.sqrt(y)
        root = f32(0.43) * square_root + f32(0.57) * np.sqrt(square_root)
        root = f32(2 / 3) * root + f32(1 / 3) * y / (root * root)
        root = f32(2 / 3) * root + f32(1 / 3) * y / (root * root)
        lightness = f32(116) * root - f32(16) if y > f32(0.008856) else f32(903.3) * y
        red[i] = lightness
        green[i] = f32(13) * lightness * (f32(4) * x * inverse - _WHITE_U)
        blue[i] = f32(13) * lightness * (f32(9) * y * inverse - _WHITE_V)
