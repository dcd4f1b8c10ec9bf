"""Bags of frame vectors, held flat so that they can be memory-mapped and shared between processes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vidence.console import counted
from vidence.errors import InputError
from vidence.learn.columns import Columns, columns_of, in_order


@dataclass(frozen=True)
class Bags:
    """Bag m holds the frames `bag_starts[m]:bag_starts[m + 1]`. The arrays may be read-only maps."""

    values: np.ndarray
    """float32, one-dimensional: the frames' entries, one frame after another."""
    indices: np.ndarray | None
    """The column of each value, once in a frame, as uint16 (uint32 past 65,536 dimensions). None for dense frames."""
    row_starts: np.ndarray
    """int64: frame i holds `values[row_starts[i]:row_starts[i + 1]]`."""
    bag_starts: np.ndarray
    """int64. No bag is empty."""
    dimensions: int
    columns: Columns = None
    """The dimensions' names, where the bags were data frames."""

    def __len__(self) -> int:
        return len(self.bag_starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        """The number of frames in each bag."""
        return np.diff(self.bag_starts)

    def copy_of(self, which: np.ndarray) -> "Bags":
        """Some of the bags, in arrays of their own."""
        ends = self.row_starts[self.bag_starts]
        spans = [slice(0), *(slice(ends[bag], ends[bag + 1]) for bag in which)]
        values = np.concatenate([self.values[span] for span in spans])
        indices = None if self.indices is None else np.concatenate([self.indices[span] for span in spans])
        row_starts = starts_of(np.diff(self.row_starts)[members_of(self.bag_starts, which)])
        return Bags(values, indices, row_starts, starts_of(self.lengths[which]), self.dimensions)

    @classmethod
    def from_list(cls, bags: Iterable[Any], columns: Columns = None) -> Self:
        """Join (frames x dimensions) arrays. The result is sparse if any of them is.

        Data frames are put in the order of `columns`, or else of the first one's.
        """
        from scipy import sparse

        matrices, columns = _checked_matrices(bags, columns)
        dimensions = matrices[0].shape[1]
        bag_starts = starts_of([matrix.shape[0] for matrix in matrices])
        if not any(sparse.issparse(matrix) for matrix in matrices):
            values = np.concatenate([matrix.ravel() for matrix in matrices])
            return cls(values, None, np.arange(bag_starts[-1] + 1) * dimensions, bag_starts, dimensions, columns)
        matrices = [sparse.csr_array(matrix) for matrix in matrices]
        matrices = [matrix if matrix.has_canonical_format else matrix.tocoo().tocsr() for matrix in matrices]
        return cls(
            np.concatenate([matrix.data for matrix in matrices]),
            np.concatenate([matrix.indices for matrix in matrices], dtype=index_type(dimensions), casting="unsafe"),
            starts_of(np.concatenate([np.diff(matrix.indptr) for matrix in matrices])),
            bag_starts,
            dimensions,
            columns,
        )


def index_type(dimensions: int) -> type:
    """What holds the columns of sparse rows."""
    if dimensions > 2**32:
        raise InputError(f"sparse frames can have up to {2**32:,} dimensions, but these have {dimensions:,}")
    return np.uint16 if dimensions <= 2**16 else np.uint32


def starts_of(lengths: Any) -> np.ndarray:
    """Where consecutive runs of these lengths start, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def members_of(starts: np.ndarray, which: np.ndarray) -> np.ndarray:
    """The ranges `starts[m]:starts[m + 1]` for each m in `which`, joined."""
    first, lengths = starts[:-1][which], np.diff(starts)[which]
    offsets = starts_of(lengths)
    return np.repeat(first - offsets[:-1], lengths) + np.arange(offsets[-1])


def _checked_matrices(bags: Iterable[Any], columns: Columns) -> tuple[list[Any], Columns]:
    from scipy import sparse

    if sparse.issparse(bags) or getattr(bags, "ndim", None) == 2:
        raise InputError("bags must be a list with one (frames x dimensions) array per bag, not one matrix")
    matrices: list[Any] = []
    problems = []
    for number, bag in enumerate(bags):
        columns = columns or columns_of(bag)
        try:
            bag = in_order(bag, columns, f"bag {number}")
            with np.errstate(over="ignore"):
                matrix = sparse.csr_array(bag, dtype=np.float32) if sparse.issparse(bag) else np.asarray(bag, "f4")
        except InputError as error:
            problems += error.problems
            continue
        except (TypeError, ValueError):
            problems.append(f"bag {number} is not an array of numbers")
            continue
        if matrix.ndim != 2 or 0 in matrix.shape:
            problems.append(f"bag {number} has shape {matrix.shape}, but needs (frames x dimensions), neither empty")
        elif matrices and matrix.shape[1] != matrices[0].shape[1]:
            problems.append(
                f"bag {number} has {counted(matrix.shape[1], 'dimension')}, earlier bags {matrices[0].shape[1]}"
            )
        elif not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
            problems.append(f"bag {number} holds NaN, infinity or a value too large for float32")
        else:
            matrices.append(matrix)
    if problems or not matrices:
        raise InputError(problems or "there are no bags")
    return matrices, columns
