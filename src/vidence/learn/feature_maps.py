"""Explicit feature maps for additive kernels (Vedaldi and Zisserman 2012).

For K(x, y) = Σ_j √(x_j y_j) ∫ κ(λ) cos(λ log(x_j / y_j)) dλ, sampling λ at 0, L, …, nL turns each value x into

    √(x L κ(0)),  and for k = 1 … n:  √(2 x L κ(kL)) cos(kL log x),  √(2 x L κ(kL)) sin(kL log x)

whose dot products approximate K. A zero stays zero, so sparse frames stay sparse.

    chi2           2xy / (x + y)   κ(λ) = sech(πλ)
    intersection   min(x, y)       κ(λ) = 2 / (π (1 + 4λ²))
"""

from dataclasses import dataclass, replace

import numpy as np

from vidence.errors import InputError
from vidence.learn.bags import Bags, index_type

# The spectrum, n and L. The intersection's spectrum falls slowly, and needs more samples.
_SAMPLINGS = {
    "chi2": (lambda frequency: 1 / np.cosh(np.pi * frequency), 1, 0.5),
    "intersection": (lambda frequency: 2 / (np.pi * (1 + 4 * frequency**2)), 2, 0.78),
}
FEATURE_MAPS = tuple(_SAMPLINGS)
_VALUES_AT_ONCE = 2**16


@dataclass(frozen=True)
class FrameMap:
    """What is done to frames before a model sees them."""

    name: str | None = None
    square: bool = False
    """First square each value, which turns the square root of a histogram back into the histogram."""

    def __post_init__(self) -> None:
        if self.name is not None and self.name not in FEATURE_MAPS:
            raise InputError(f"feature_map must be one of {', '.join(FEATURE_MAPS)} or None, not {self.name!r}")

    @property
    def width(self) -> int:
        """How many values each value becomes."""
        return 1 if self.name is None else 2 * _SAMPLINGS[self.name][1] + 1

    def apply(self, bags: Bags) -> Bags:
        if self.square:
            bags = replace(bags, values=np.square(bags.values))
        if self.name is None:
            return bags
        check_histograms(bags, f"the {self.name} feature map")
        values, indices = np.empty((len(bags.values), self.width), np.float32), bags.indices
        for first in range(0, len(values), _VALUES_AT_ONCE):
            some = slice(first, first + _VALUES_AT_ONCE)
            _write_map(self.name, bags.values[some], values[some])
        dimensions = bags.dimensions * self.width
        if indices is not None:
            offsets: np.ndarray = np.arange(self.width, dtype=index_type(dimensions))
            indices = (indices.astype(offsets.dtype)[:, None] * self.width + offsets).ravel()
        return Bags(values.ravel(), indices, bags.row_starts * self.width, bags.bag_starts, dimensions)


def check_histograms(bags: Bags, user: str) -> None:
    if bags.values.min(initial=0) < 0:
        raise InputError(f"{user} is for histograms, but the frames hold negative values")


def _write_map(name: str, values: np.ndarray, out: np.ndarray) -> None:
    spectrum, order, step = _SAMPLINGS[name]
    roots, phases = np.sqrt(values), step * np.log(np.where(values > 0, values, 1))
    out[:, 0] = roots * float(step * spectrum(0)) ** 0.5
    for k in range(1, order + 1):
        amplitudes = roots * float(2 * step * spectrum(k * step)) ** 0.5
        out[:, 2 * k - 1], out[:, 2 * k] = amplitudes * np.cos(k * phases), amplitudes * np.sin(k * phases)
