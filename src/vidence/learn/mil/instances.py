"""Instances at several granularities. Each is the mean of a window of frames and weighs their number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import numpy as np

from vidence.errors import InputError
from vidence.learn.bags import Bags, members_of, starts_of
from vidence.learn.linear.rows import dense_matrix, frame_runs, matrix_rows, squared_norms

Granularity = int | str
VIDEO, SHOT = "video", "shot"
_SAMPLED_ROWS, _SAMPLED_VALUES = 256, 2**24
_ROUNDING = 1e-6  # of a mean in float32


@dataclass(frozen=True)
class Instances:
    """Bag m has the instances `starts[m]:starts[m + 1]`, ordered by granularity and then by time."""

    rows: np.ndarray
    weights: np.ndarray
    squared_norms: np.ndarray
    starts: np.ndarray
    bag_means: np.ndarray
    """A row for each bag's mean frame."""
    dimensions: int
    storage: tuple[Bags, np.ndarray | None]
    """What the rows point to."""

    def __len__(self) -> int:
        return len(self.rows)

    def of_bags(self, which: np.ndarray) -> Self:
        """The instances of some bags. No frame is copied."""
        if np.array_equal(which, np.arange(len(self.bag_means))):
            return self
        members = members_of(self.starts, which)
        return replace(
            self,
            rows=self.rows[members],
            weights=self.weights[members],
            squared_norms=self.squared_norms[members],
            starts=starts_of(np.diff(self.starts)[which]),
            bag_means=self.bag_means[which],
        )

    def divided(self, divisor: float) -> Self:
        """The instances in other units. No frame is copied."""
        if divisor == 1:
            return self
        rows, bag_means = self.rows.copy(), self.bag_means.copy()
        rows["scale"] /= divisor
        bag_means["scale"] /= divisor
        return replace(self, rows=rows, bag_means=bag_means, squared_norms=self.squared_norms / divisor / divisor)

    def least_squared_length(self) -> float:
        """The squared distance from the mean, if all columns that vary did so as little as the least."""
        count = min(len(self), _SAMPLED_ROWS, max(2, _SAMPLED_VALUES // self.dimensions))
        sample = dense_matrix(self.rows[np.linspace(0, len(self) - 1, count, dtype=np.int64)], self.dimensions)
        deviations = sample.std(axis=0, dtype=float)
        varying = deviations[deviations > _ROUNDING * np.abs(sample).max(axis=0)]
        return float(len(varying) * varying.min() ** 2) if len(varying) else 0.0

    def spread(self, per_bag: np.ndarray) -> np.ndarray:
        """Give each instance its bag's value."""
        return np.repeat(per_bag, np.diff(self.starts))

    def bag_sums(self, per_instance: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_instance, self.starts[:-1])


def window_instances(bags: Bags, granularities: Sequence[Granularity], cuts: np.ndarray | None = None) -> Instances:
    """Windows do not overlap, and a last short one weighs what it holds. `cuts` are the frames that start a shot."""
    _check_granularities(granularities)
    lengths = bags.lengths
    if (lengths < 1).any():
        raise InputError(f"bag {bag} has no frames" for bag in np.flatnonzero(lengths < 1))
    series = [_first_frames(bags, granularity, cuts) for granularity in granularities]
    first = np.concatenate(series)
    frames = np.concatenate([np.diff(firsts, append=bags.bag_starts[-1]) for firsts in series])
    bag = np.searchsorted(bags.bag_starts, first, side="right") - 1
    order = np.argsort(bag, kind="stable")
    first, frames, bag = first[order], frames[order], bag[order]
    # The runs of the whole bags go first, so that one call checks the layout for both.
    runs = frame_runs(bags, np.append(bags.bag_starts[:-1], first), np.append(lengths, frames))
    bag_means, rows = runs[: len(bags)], runs[len(bags) :]
    stored_means = _store_long_means(bag_means, bags.dimensions) if list(granularities) != [1] else None
    whole = frames == lengths[bag]
    rows[whole] = bag_means[bag[whole]]
    norms = squared_norms(rows, bags.dimensions)
    starts = starts_of(np.bincount(bag))
    return Instances(rows, frames.astype(np.float64), norms, starts, bag_means, bags.dimensions, (bags, stored_means))


def _first_frames(bags: Bags, granularity: Granularity, cuts: np.ndarray | None) -> np.ndarray:
    starts = bags.bag_starts[:-1]
    if granularity == VIDEO:
        return starts
    if granularity == SHOT:
        if cuts is None:
            raise InputError("the granularity 'shot' needs `cuts`: for each bag, the frames that start a new shot")
        return np.union1d(starts, cuts)
    width = min(int(granularity), int(bags.lengths.max()))
    counts = -(-bags.lengths // width)
    return np.repeat(starts - width * starts_of(counts)[:-1], counts) + width * np.arange(counts.sum())


def _store_long_means(rows: np.ndarray, dimensions: int) -> np.ndarray:
    """Point rows at a stored copy of their mean where that is shorter than their frames."""
    long = rows["length"] > dimensions
    stored = dense_matrix(rows[long], dimensions)
    rows[long] = matrix_rows(stored)
    return stored


def _check_granularities(granularities: Sequence[Granularity]) -> None:
    if not (
        isinstance(granularities, list | tuple)
        and granularities
        and all(g in (VIDEO, SHOT) or (isinstance(g, Integral) and int(g) >= 1) for g in granularities)
        and len(set(granularities)) == len(granularities)
    ):
        raise InputError(
            f"granularities must list different numbers of frames, 'shot' or 'video', as in (1, 3, 'video'), "
            f"not {granularities!r}"
        )
