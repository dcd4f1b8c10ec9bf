"""The earth mover's distance between shots of F standardised frames each, all of weight 1 / F.

    EMD(a, b) = min Σ flow_ij |a_i - b_j| / √(2 · dimensions),   with every row and column of the flow summing to 1 / F

Some best flow is a one-to-one matching of the frames (Birkhoff), so the minimum is exact by dynamic programming over
the sets S of b's frames that a's first |S| frames take: best(S) = min over j in S of best(S - j) + |a_|S| - b_j|.
That is F 2^(F-1) steps without a branch, done for many pairs at once. Unrelated frames lie about 1 apart.
"""

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import padded
from vidence.learn.kernel.rbf import Columns, Points

_SHOTS_AT_ONCE = 256


def emd_distances(A: np.ndarray, rows: np.ndarray, B: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Between A[rows] and B[columns], each shots x frames x dimensions."""
    _, frames, dimensions = A.shape
    distances = np.empty((len(rows), len(columns)), np.float32)
    for left in range(0, len(columns), _SHOTS_AT_ONCE):
        across = slice(left, left + _SHOTS_AT_ONCE)
        theirs = Points(B[columns[across]].transpose(1, 0, 2).reshape(-1, dimensions))
        laid_out = Columns(theirs, np.arange(len(theirs)))
        for top in range(0, len(rows), _SHOTS_AT_ONCE):
            down = slice(top, top + _SHOTS_AT_ONCE)
            ours = Points(A[rows[down]].reshape(-1, dimensions))
            ground, every = np.empty((len(ours), padded(len(theirs))), np.float32), np.arange(len(ours))
            laid_out.write_distances(ours, every, ground, every)
            costs = _cheapest_matchings(np.sqrt(ground, out=ground), frames, len(theirs) // frames)
            distances[down, across] = costs / (frames * np.sqrt(2 * dimensions))
    return distances


@compiled()
def _cheapest_matchings(ground: np.ndarray, frames: int, shots: int) -> np.ndarray:
    """float64 adds these few float32 terms without rounding, so the direction of a matching does not matter."""
    costs, best = np.empty((len(ground) // frames, shots)), np.zeros((1 << frames, shots))
    for shot in range(len(costs)):
        for taken in range(1, 1 << frames):
            frame = -1
            for j in range(frames):
                frame += taken >> j & 1
            target = costs[shot] if frame == frames - 1 else best[taken]
            for k in range(shots):
                target[k] = np.inf
            for j in range(frames):
                if taken >> j & 1:
                    before, step = best[taken ^ 1 << j], ground[shot * frames + frame, j * shots :]
                    for k in range(shots):
                        target[k] = min(target[k], before[k] + step[k])
    return costs
