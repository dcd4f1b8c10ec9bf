"""Dense SIFT, as VLFeat defines it.

A pixel's gradient (central differences, one-sided at the border) is shared linearly between the two nearest of 8
orientations o, which gives planes G_o. With bin size s, the descriptor whose first bin is centred on (y, x) is

    h[p, q, o] = Σ_u Σ_v w_p(u) w_q(v) G_o(y + p s + u, x + q s + v),    p, q = 0..3,  |u|, |v| < s,
    w_p(u) = (1 − |u| / s) g_p(u),    g_p(u) = exp(−(u / s + p − 1.5)² / 8),

with border pixels repeated. The flat window replaces g_p by its mean over the bin. h is scaled to unit length, cut off
at 0.2, scaled to unit length again, and stored as min(⌊512 h⌋, 255).

The sums are separable, so they are taken only at the grid's columns and then only at its rows, and the two windows cost
the same. A pixel's 8 orientations fill one vector. Angles come from the cubic that VLFeat uses for the arctangent,
which is off by up to 0.35 degrees; the exact angle would give other descriptors than VLFeat's.
"""

from functools import cache
from numbers import Integral

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import absolute, lane_sum, minimum, store, vector_makers
from vidence.errors import InputError, VidenceError

LENGTH = 128
_BINS = 4
_EPSILON = np.finfo(np.float32).eps
# In units of 45 degrees, the angle is 1 + (_CUBIC r² − _LINEAR) r, where r = (|gx| − |gy|) / (|gx| + |gy|).
_CUBIC, _LINEAR = np.float32(0.1821 * 4 / np.pi), np.float32(0.9675 * 4 / np.pi)
f32 = np.float32
load, splat, splat_at = vector_makers(256)


def dense_sift(
    gray: np.ndarray, step: int = 10, bin_size: int = 8, *, window: str = "flat", engine: str = "fast"
) -> np.ndarray:
    """SIFT descriptors of a grey image every `step` pixels: an (n, 128) array of uint8.

    The layout is that of cyvlfeat's `dsift`. Descriptors run along the top row of the grid first. Entry
    32 p + 8 q + o belongs to the bin in row p and column q, and to gradients at 45 o degrees from right towards down.
    An image with a side of 3 `bin_size` or less has none. `window` is "flat" or "gaussian"; `engine="reference"`
    calls cyvlfeat.
    """
    image = np.array(gray, np.float32, order="C")
    _check(image, step, bin_size, window, engine)
    step, bin_size = int(step), int(bin_size)
    rows, columns = (max(0, (side - 1 - (_BINS - 1) * bin_size) // step + 1) for side in image.shape)
    descriptors = np.empty((rows, columns, LENGTH), np.uint8)
    if descriptors.size and engine == "reference":
        return _vlfeat(image, step, bin_size, window)
    if descriptors.size:
        ring = np.empty(((_BINS + 1) * bin_size, columns * 32), np.float32)
        pixels = np.empty((image.shape[1] + 2 * bin_size) * 8, np.float32)
        scratch = np.empty((4, max(image.shape[1], LENGTH)), np.float32)
        _describe(image, step, _taps(bin_size, window), scratch, pixels, ring, descriptors)
    return descriptors.reshape(-1, LENGTH)


def _check(image: np.ndarray, step: int, bin_size: int, window: str, engine: str) -> None:
    problems = [
        f"the SIFT {name} must be a positive whole number of pixels, not {value!r}"
        for name, value in (("step", step), ("bin size", bin_size))
        if not isinstance(value, Integral) or value < 1
    ]
    if image.ndim != 2:
        problems.append(f"dense SIFT needs a grey image of two dimensions, not one of shape {image.shape}")
    if not np.isfinite(image).all():
        problems.append("the image holds NaN or infinity")
    if window not in ("flat", "gaussian"):
        problems.append(f"the SIFT window must be 'flat' or 'gaussian', not {window!r}")
    if engine not in ("fast", "reference"):
        problems.append(f"the SIFT engine must be 'fast' or 'reference', not {engine!r}")
    if problems:
        raise InputError(problems)


def _vlfeat(image: np.ndarray, step: int, bin_size: int, window: str) -> np.ndarray:
    try:
        from cyvlfeat.sift import dsift
    except ImportError as error:
        raise VidenceError(
            "the reference SIFT engine needs cyvlfeat, which is not installed: "
            "run `make setup-all`, or use the environment of environment.yml"
        ) from error
    return dsift(image, step=step, size=bin_size, fast=window == "flat")[1]


@cache
def _taps(bin_size: int, window: str) -> np.ndarray:
    """w_p(u), with a row for each u."""
    u = np.arange(1 - bin_size, bin_size)[:, None] / bin_size
    gaussian = np.exp(-((u + np.arange(_BINS) - 1.5) ** 2) / 8)
    return ((1 - np.abs(u)) * (gaussian.mean(axis=0) if window == "flat" else gaussian)).astype(np.float32)


@compiled()
def _describe(
    image: np.ndarray,
    step: int,
    taps: np.ndarray,
    scratch: np.ndarray,
    pixels: np.ndarray,
    ring: np.ndarray,
    descriptors: np.ndarray,
) -> None:
    """One sweep down the image. `ring` holds the latest rows, already summed across."""
    height, size = len(image), (len(taps) + 1) // 2
    lengths, angles, histogram, orientations = scratch[0], scratch[1], scratch[2], scratch[3]
    for o in range(8):
        orientations[o] = o
    y = 0
    for row in range(len(descriptors)):
        top = row * step - size + 1
        y = max(y, top)
        while y < min(height, row * step + _BINS * size):
            _gradients(image, y, lengths, angles)
            _share_out(lengths, angles, orientations, image.shape[1], size - 1, pixels)
            _sum_across(pixels, step, taps, ring[y % len(ring)])
            y += 1
        _sum_down(ring, top, height, taps, histogram, descriptors[row])


@compiled()
def _gradients(image: np.ndarray, y: int, lengths: np.ndarray, angles: np.ndarray) -> None:
    """Lengths, and angles from 0 to 8, along one row."""
    height, width = image.shape
    above, here, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
    across, inner, right = lengths, lengths[1:], here[2:]
    for x in range(width - 2):
        inner[x] = f32(0.5) * (right[x] - here[x])
    across[0], across[width - 1] = here[1] - here[0], here[width - 1] - here[width - 2]
    down = f32(0.5) if 0 < y < height - 1 else f32(1)
    for x in range(width):
        gx, gy = lengths[x], down * (below[x] - above[x])
        upright = abs(gy) + _EPSILON
        r = (abs(gx) - upright) / (abs(gx) + upright)
        angle = f32(1) + (_CUBIC * r * r - _LINEAR) * r
        angle = angle if gx >= 0 else f32(4) - angle
        angles[x] = angle if gy >= 0 else f32(8) - angle
        lengths[x] = np.sqrt(gx * gx + gy * gy)


@compiled()
def _share_out(
    lengths: np.ndarray, angles: np.ndarray, orientations: np.ndarray, width: int, margin: int, pixels: np.ndarray
) -> None:
    """A vector of G_o for each pixel, with the end pixels repeated through the margins."""
    lanes, one, four = load(orientations, 0), splat(f32(1)), splat(f32(4))
    for x in range(width):
        around_circle = four - absolute(absolute(splat_at(angles, x) - lanes) - four)
        store(pixels, 8 * (margin + x), splat_at(lengths, x) * (one - minimum(around_circle, one)))
    for x in range(margin):
        store(pixels, 8 * x, load(pixels, 8 * margin))
        store(pixels, 8 * (margin + width + x), load(pixels, 8 * (margin + width - 1)))


@compiled()
def _sum_across(pixels: np.ndarray, step: int, taps: np.ndarray, sums: np.ndarray) -> None:
    bin_stride = 4 * (len(taps) + 1)
    for column in range(len(sums) // 32):
        a = b = c = d = splat(f32(0))
        for v in range(len(taps)):
            at = 8 * (column * step + v)
            a = a + splat_at(taps, 4 * v) * load(pixels, at)
            b = b + splat_at(taps, 4 * v + 1) * load(pixels, at + bin_stride)
            c = c + splat_at(taps, 4 * v + 2) * load(pixels, at + 2 * bin_stride)
            d = d + splat_at(taps, 4 * v + 3) * load(pixels, at + 3 * bin_stride)
        _store_four(sums, 32 * column, a, b, c, d)


@compiled()
def _sum_down(
    ring: np.ndarray, top: int, height: int, taps: np.ndarray, histogram: np.ndarray, descriptors: np.ndarray
) -> None:
    size = (len(taps) + 1) // 2
    starts = np.empty(len(ring), np.int64)
    for u in range(len(ring)):
        starts[u] = min(max(top + u, 0), height - 1) % len(ring) * ring.shape[1]
    for column in range(len(descriptors)):
        for p in range(_BINS):
            a = b = c = d = splat(f32(0))
            for u in range(len(taps)):
                at, weight = starts[p * size + u] + 32 * column, splat_at(taps, 4 * u + p)
                a = a + weight * load(ring, at)
                b = b + weight * load(ring, at + 8)
                c = c + weight * load(ring, at + 16)
                d = d + weight * load(ring, at + 24)
            _store_four(histogram, 32 * p, a, b, c, d)
        _scale_and_cut(histogram, f32(1), f32(0.2))
        _scale_and_cut(histogram, f32(512), f32(255))
        for entry in range(LENGTH):
            descriptors[column, entry] = np.int32(histogram[entry])


@compiled(inline="always")
def _store_four(array: np.ndarray, at: int, a: object, b: object, c: object, d: object) -> None:
    store(array, at, a)
    store(array, at + 8, b)
    store(array, at + 16, c)
    store(array, at + 24, d)


@compiled()
def _scale_and_cut(histogram: np.ndarray, length: float, ceiling: float) -> None:
    squares = splat(f32(0))
    for at in range(0, LENGTH, 8):
        squares = squares + load(histogram, at) * load(histogram, at)
    scale = splat(length / (np.sqrt(lane_sum(squares)) + _EPSILON))
    for at in range(0, LENGTH, 8):
        store(histogram, at, minimum(load(histogram, at) * scale, splat(ceiling)))
