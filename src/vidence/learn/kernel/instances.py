"""The kernel solver behind the alternating loop. Its bias is free, so R = ½ βᵀKβ.

All fits of a trainer share one cache of kernel rows. An instance outside a fit has a cost of 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidence._native.simd import padded
from vidence.learn.bags import Bags, starts_of
from vidence.learn.frame_kernels import Kernel
from vidence.learn.kernel.rows import KernelRows, RowCache
from vidence.learn.kernel.svm import TOLERANCE, Solution, solve
from vidence.learn.linear.rows import dense_matrix, frame_runs
from vidence.learn.mil.instances import Instances

_BLOCK_ENTRIES = 2**22


def stored_frames(rows: np.ndarray, like: Bags) -> Bags:
    """A copy of the rows as the frames of one bag, dense or sparse as `like` is."""
    dimensions, bag_starts = like.dimensions, np.array([0, len(rows)])
    if like.indices is None:
        row_starts = np.arange(len(rows) + 1) * dimensions
        return Bags(dense_matrix(rows, dimensions).ravel(), None, row_starts, bag_starts, dimensions)
    values, indices, lengths = [like.values[:0]], [like.indices[:0]], [np.zeros(0, np.int64)]
    height = max(1, _BLOCK_ENTRIES // dimensions)
    for first in range(0, len(rows), height):
        block = dense_matrix(rows[first : first + height], dimensions)
        places = np.flatnonzero(block != 0)
        values.append(block.ravel()[places])
        indices.append((places % dimensions).astype(like.indices.dtype))
        lengths.append(np.bincount(places // dimensions, minlength=len(block)))
    row_starts = starts_of(np.concatenate(lengths))
    return Bags(np.concatenate(values), np.concatenate(indices), row_starts, bag_starts, dimensions)


class InstanceKernel:
    """The kernel matrix of some instances, of which `memory_mb` are held at a time."""

    def __init__(self, instances: Instances, kernel: Kernel, scale_gamma: bool, memory_mb: float) -> None:
        bags, dimensions, size = instances.storage[0], instances.dimensions, len(instances)
        kernel.check(bags)
        # A kernel is not linear in a window's frames, so the window's mean has to be written out.
        windows = np.flatnonzero(instances.rows["scale"] != 1)
        means, rows = stored_frames(instances.rows[windows], bags), instances.rows.copy()
        rows[windows] = frame_runs(means, np.arange(len(windows)), 1)
        kernel = kernel.scaled_to(rows, dimensions) if scale_gamma else kernel
        own_sums = kernel.own_sums(rows, dimensions)

        def fill(wanted: np.ndarray, out: np.ndarray, slots: np.ndarray) -> None:
            for some, block in kernel.blocks(rows[wanted], rows, own_sums, dimensions):
                out[slots[some], :size] = block

        memory = np.zeros(int(min(memory_mb * 2**20, 4 * size * padded(size))), np.uint8)
        self.kernel, self.rows, self._storage = kernel, rows, (instances.storage, means)
        self.matrix = KernelRows(RowCache(size, np.float32, memory, fill), kernel.diagonal(own_sums))


@dataclass(frozen=True)
class KernelSolution:
    whole: Solution
    """Over all of the matrix's instances."""
    members: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        return self.whole.scores[self.members]

    @cached_property
    def regulariser(self) -> float:
        return float((self.whole.coefficients * self.whole.sums)[self.members].sum()) / 2

    @property
    def converged(self) -> bool:
        return self.whole.converged

    def plus(self, other: "KernelSolution", factor: float, shift: float) -> "KernelSolution":
        """The model with the scores f + factor · other + shift."""
        base, added = self.whole, other.whole
        coefficients, sums = base.coefficients + factor * added.coefficients, base.sums + factor * added.sums
        intercept = base.intercept + factor * added.intercept + shift
        return KernelSolution(Solution(coefficients, sums, intercept, base.converged and added.converged), self.members)


@dataclass(frozen=True)
class KernelSolver:
    matrix: KernelRows
    members: np.ndarray
    """The instances that labels and costs are given for."""
    tolerance: float = TOLERANCE

    def solve(self, labels: np.ndarray, costs: np.ndarray, start: KernelSolution | None) -> KernelSolution:
        all_labels, all_costs = np.zeros((2, self.matrix.rows.size))
        all_labels[self.members], all_costs[self.members] = labels, costs
        whole = solve(self.matrix, all_labels, all_costs, start.whole if start else None, self.tolerance)
        return KernelSolution(whole, self.members)
