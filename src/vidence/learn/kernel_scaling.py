"""Features and scores, checked and standardised as (x - μ) / σ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vidence.console import counted
from vidence.errors import InputError

_LARGEST = 1e15  # its square, summed over any number of dimensions, fits float32


def checked_features(X: ArrayLike, name: str = "features", dimensions: int | None = None) -> np.ndarray:
    """`X` as a matrix of finite numbers, copied only if it is not one of floats already."""
    try:
        X = np.asarray(X)
        X = X if X.dtype.kind == "f" else X.astype(np.float64, casting="same_kind" if X.dtype != object else "unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: a dense matrix of numbers is needed ({error})") from error
    if X.ndim != 2 or not X.shape[1]:
        raise InputError(f"{name}: a matrix of shots x dimensions is needed, but the shape is {X.shape}")
    if dimensions not in (None, X.shape[1]):
        raise InputError(f"{name}: {counted(X.shape[1], 'dimension')}, but the detectors were trained on {dimensions}")
    bad = np.flatnonzero(~(np.isfinite(X.min(axis=1)) & np.isfinite(X.max(axis=1))))
    if len(bad):
        column = np.flatnonzero(~np.isfinite(X[bad[0]]))[0]
        raise InputError(
            f"{name}: NaN or infinity in {len(bad)} of {counted(len(X), 'row')}, first in row {bad[0]}, "
            f"column {column} (counted from 0)"
        )
    return X


def standardise(values: ArrayLike, mean: ArrayLike, deviation: ArrayLike) -> np.ndarray:
    """With a μ and σ per column. Where σ is 0, the values keep their scale."""
    return np.subtract(values, mean, dtype=np.float64) / np.where(np.asarray(deviation) > 0, deviation, 1.0)


def moments(frames: np.ndarray) -> np.ndarray:
    """One video's frame count, mean and variance per column."""
    frames = frames.astype(np.float64)
    return np.array([np.full(frames.shape[1], len(frames)), frames.mean(axis=0), frames.var(axis=0)])


@dataclass(frozen=True, eq=False)
class Scaler:
    mean: np.ndarray
    deviation: np.ndarray
    """0 for a column that was constant in training. Such a column is ignored."""

    @classmethod
    def fit(cls, X: ArrayLike) -> "Scaler":
        X = checked_features(X)
        varies = X.max(axis=0) > X.min(axis=0)  # a computed deviation of equal values need not be exactly 0
        X = np.ascontiguousarray(X, np.float64)
        return cls(X.mean(axis=0), X.std(axis=0) * varies)

    @classmethod
    def from_moments(cls, videos: Sequence[np.ndarray]) -> "Scaler":
        """From each video's `moments`, for frames that do not fit in memory together."""
        counts, means, variances = np.stack(videos, axis=1)
        mean = np.average(means, axis=0, weights=counts)
        deviation = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=counts))
        return cls(mean, deviation * (deviation > 1e-9 * np.abs(mean)))

    def __call__(self, X: ArrayLike) -> np.ndarray:
        scale = np.divide(1.0, self.deviation, out=np.zeros(len(self.deviation)), where=self.deviation > 0)
        scaled = np.subtract(X, self.mean, dtype=np.float64)
        scaled *= scale
        return np.clip(scaled, -_LARGEST, _LARGEST, out=scaled).astype(np.float32)
