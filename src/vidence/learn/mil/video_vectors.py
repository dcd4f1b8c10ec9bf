"""One vector for a whole video, as the video-level baseline sees it.

Where frame t is the square root of a histogram, x_t = √h_t, the video is the root of their pooled histogram:

    v = √(Σ_t h_t / Σ_t |h_t|₁)

The mean of the roots would weigh a word by the number of frames that hold it, not by how often it occurs.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import pointer
from vidence.learn.bags import Bags
from vidence.learn.linear.rows import add_rows, column_of, frame_runs


class PooledHistogram:
    """Takes a video's frames in stretches. Where they are cut changes no bit."""

    def __init__(self, dimensions: int) -> None:
        self._sums = np.zeros(dimensions)

    def add(self, frames: np.ndarray) -> None:
        """`frames` are the rows of single frames."""
        _add_squares(frames, self._sums)

    def root(self) -> np.ndarray:
        """Zeros, if all frames are empty."""
        return np.sqrt(self._sums / (self._sums.sum() or 1)).astype(np.float32)


@compiled(_nrt=False)
def _add_squares(frames: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(frames)):
        row = frames[i]
        values = pointer(row["values"], np.float32)
        for position in range(row.length):
            sums[column_of(row, position)] += np.float64(values[position]) ** 2


def pooled_roots(bags: Bags, which: np.ndarray) -> Bags:
    """A bag of one frame, v, for each of the bags that `which` indexes."""

    def root(bag: int) -> np.ndarray:
        histogram = PooledHistogram(bags.dimensions)
        histogram.add(frame_runs(bags, np.arange(*bags.bag_starts[bag : bag + 2]), 1))
        return histogram.root()

    return _one_frame_bags(map(root, which), len(which), bags)


def mean_frames(bags: Bags, videos: Sequence[np.ndarray]) -> Bags:
    """A bag of one frame for each list of frames: their mean."""

    def mean(frames: np.ndarray) -> np.ndarray:
        vector = np.zeros(bags.dimensions, np.float32)
        add_rows(frame_runs(bags, frames, 1), np.full(len(frames), 1 / len(frames)), vector)
        return vector

    return _one_frame_bags(map(mean, videos), len(videos), bags)


def _one_frame_bags(vectors: Iterable[np.ndarray], count: int, source: Bags) -> Bags:
    """Dense, unless that would take more values than the frames have."""
    if source.row_starts[-1] < len(source) * source.dimensions:
        from scipy import sparse

        return Bags.from_list(sparse.csr_array(vector[None]) for vector in vectors)
    values, starts = np.fromiter(vectors, (np.float32, (source.dimensions,)), count), np.arange(count + 1)
    return Bags(values.ravel(), None, starts * source.dimensions, starts, source.dimensions)
