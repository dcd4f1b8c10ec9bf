"""Gabor texture (GBR): 4 frequencies x 6 orientations x (mean, standard deviation) of the response's magnitude.

The filter of frequency f and orientation t, with y pointing down, is

    h(x, y) = g(x) exp(2 pi i f cos(t) x) * g(y) exp(2 pi i f sin(t) y)

where g is a Gaussian of sum 1 and sigma 0.562 / f (one octave of bandwidth), cut at 3 sigma. It is applied to the grey
image less its mean, mirrored at the borders.

h is a product of two one-dimensional filters, and orientations t and 180 - t differ only in the sign of cos(t). With
CC, CS, SC and SS the image filtered by the cosine or sine part along x and then along y, the two responses are

    (CC - SS) + i (CS + SC)    and    (CC + SS) + i (CS - SC).
"""

import math
from functools import cache

import cv2
import numpy as np

from vidence._native.jit import compiled
from vidence.features.images import checked_rgb

FREQUENCIES = (0.05, 0.1, 0.2, 0.4)
"""Cycles a pixel."""
ORIENTATIONS = 6
DIMENSIONS = len(FREQUENCIES) * ORIENTATIONS * 2
SIGMA_IN_WAVELENGTHS = 3 * math.sqrt(math.log(2) / 2) / math.pi

_TAPS_PER_PASS = 4


def gabor_texture(rgb: np.ndarray) -> np.ndarray:
    """48 float32 values, in grey levels, for a uint8 RGB image."""
    gray = cv2.cvtColor(checked_rgb(rgb), cv2.COLOR_RGB2GRAY)
    centred = gray - np.float32(cv2.mean(gray)[0])
    statistics = np.empty((len(FREQUENCIES), ORIENTATIONS, 2), np.float32)
    for scale, frequency in enumerate(FREQUENCIES):
        waves = _waves(frequency)
        reach = waves.shape[2] - 1
        padded = cv2.copyMakeBorder(centred, reach, reach, reach, reach, cv2.BORDER_REFLECT_101)
        _filter_scale(padded, waves, statistics[scale])
    return statistics.ravel()


@cache
def _waves(frequency: float) -> np.ndarray:
    """Cosine and sine taps at offsets 0, 1, ... along x, for 0, 30, 60 and 90 degrees; reversed, they serve y."""
    sigma = SIGMA_IN_WAVELENGTHS / frequency
    radius = math.ceil(3 * sigma)
    offsets = np.arange(radius + 1)
    envelope = np.exp(-0.5 * (offsets / sigma) ** 2)
    envelope /= 2 * envelope.sum() - 1
    angles = np.arange(ORIENTATIONS // 2 + 1) * np.pi / ORIENTATIONS
    phases = 2 * np.pi * frequency * np.outer(np.cos(angles).round(15), offsets)
    taps = envelope * np.stack([np.cos(phases), np.sin(phases)], axis=1)
    return np.pad(taps, ((0, 0), (0, 0), (0, -radius % _TAPS_PER_PASS))).astype(np.float32)


@compiled(fastmath=True)
def _filter_scale(padded: np.ndarray, waves: np.ndarray, statistics: np.ndarray) -> None:
    """Works a row at a time, so that everything between the image and the sums stays in the first-level cache."""
    reach = waves.shape[2] - 1
    stride = padded.shape[1]
    height, width = padded.shape[0] - 2 * reach, stride - 2 * reach
    pixels = padded.ravel()
    scratch = np.empty((6, stride), np.float32)
    c, s, cc, sc, cs, ss = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5]
    sums = np.zeros((ORIENTATIONS + 1, 2))
    for y in range(height):
        for t in range(len(waves)):
            _filter_line(pixels, (y + reach) * stride, stride, stride, waves[len(waves) - 1 - t], c, s)
            _filter_line(c, reach, 1, width, waves[t], cc, sc)
            _filter_line(s, reach, 1, width, waves[t], cs, ss)
            total = squares = mirrored_total = mirrored_squares = np.float32(0)
            for x in range(width):
                power = (cc[x] - ss[x]) ** 2 + (cs[x] + sc[x]) ** 2
                mirrored_power = (cc[x] + ss[x]) ** 2 + (cs[x] - sc[x]) ** 2
                total += np.sqrt(power)
                squares += power
                mirrored_total += np.sqrt(mirrored_power)
                mirrored_squares += mirrored_power
            sums[t, 0] += total
            sums[t, 1] += squares
            if 2 * t != ORIENTATIONS:
                sums[ORIENTATIONS - t, 0] += mirrored_total
                sums[ORIENTATIONS - t, 1] += mirrored_squares
    for t in range(ORIENTATIONS):
        mean = sums[t, 0] / (height * width)
        statistics[t, 0] = mean
        statistics[t, 1] = np.sqrt(max(sums[t, 1] / (height * width) - mean * mean, 0.0))


@compiled(fastmath=True)
def _filter_line(
    source: np.ndarray, start: int, step: int, length: int, taps: np.ndarray, even: np.ndarray, odd: np.ndarray
) -> None:
    """Filter source[start : start + length] by the cosine and the sine taps, whose neighbours lie `step` apart."""
    centre, line = taps[0, 0], source[start:]
    for x in range(length):
        even[x] = centre * line[x]
        odd[x] = 0
    for k in range(1, taps.shape[1], _TAPS_PER_PASS):
        c0, c1, c2, c3 = taps[0, k], taps[0, k + 1], taps[0, k + 2], taps[0, k + 3]
        s0, s1, s2, s3 = taps[1, k], taps[1, k + 1], taps[1, k + 2], taps[1, k + 3]
        a0, b0 = source[start + k * step :], source[start - k * step :]
        a1, b1 = a0[step:], source[start - (k + 1) * step :]
        a2, b2 = a1[step:], source[start - (k + 2) * step :]
        a3, b3 = a2[step:], source[start - (k + 3) * step :]
        for x in range(length):
            e = c0 * (a0[x] + b0[x]) + c1 * (a1[x] + b1[x]) + c2 * (a2[x] + b2[x]) + c3 * (a3[x] + b3[x])
            o = s0 * (a0[x] - b0[x]) + s1 * (a1[x] - b1[x]) + s2 * (a2[x] - b2[x]) + s3 * (a3[x] - b3[x])
            even[x] += e
            odd[x] += o
