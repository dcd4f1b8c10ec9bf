"""The inner loop of the linear solver: passes of dual coordinate descent over a working set."""

import numpy as np

from vidence._native.jit import compiled
from vidence.learn.linear.rows import ROW, add, dot

COORDINATE = np.dtype(
    [("row", ROW), *((name, "f8") for name in ("dual", "previous", "cost", "step")), ("label", "f4"), ("along", "f4")]
)
"""`along` is the instance's component along the damped direction, and `previous` its dual after the pass before."""

_DECAY_PERIOD = 128
_MOMENTUM_RAMP = 6
_PATIENCE = 100


@compiled()
def descend(
    work: np.ndarray,
    combination: np.ndarray,
    bias: float,
    offset: float,
    damping: float,
    momentum: float,
    goal: float,
    max_visits: int,
    seed: int,
) -> tuple[float, int]:
    """Update `work` and `combination` until a pass shows a gap under `goal`. Return the offset and the visits made."""
    order, earlier = np.arange(len(work)), combination.copy()
    active, reach = len(work), np.inf
    visits = passes = best_pass = 0
    best_gap = np.inf
    while True:
        seed = _shuffle(order[:active], seed)
        kept = updates = 0
        gap = squared_slack = 0.0
        for k in range(active):
            item = work[order[k]]
            score = dot(item.row, combination, work[order[min(k + 1, active - 1)]].row) + bias + offset * item.along
            slack, old = 1 - item.label * score, item.label * item.dual
            new = min(max(old + slack * item.step, 0.0), item.cost)
            if new != old:
                change = item.label * (new - old)
                add(item.row, change, combination)
                item.dual = item.label * new
                bias += change
                offset -= damping * change * item.along
                # After rescaling, a short margin costs a few times its dual and not its full cost.
                gap += min(item.cost, 4 * max(old, new)) * max(slack, 0.0) - old * slack
                squared_slack += slack * slack
                updates += 1
                if updates % _DECAY_PERIOD == 0:
                    offset *= damping
            elif abs(slack) > reach and (item.previous == item.dual or momentum == 0):
                continue  # at rest on a bound, so dropped from later passes
            order[kept], order[k] = order[k], order[kept]
            kept += 1
        offset *= damping
        visits += active
        passes += 1
        gap += offset * offset / 2
        if gap < 0.9 * best_gap:
            best_gap, best_pass = gap, passes
        # Momentum and damping together can cycle. The caller tames both once it sees a round without progress.
        if gap <= goal or visits >= max_visits or passes > 2 * best_pass + _PATIENCE:
            return offset, visits
        if momentum:
            share = min(momentum, passes / (passes + _MOMENTUM_RAMP))
            change, along = _extrapolate(work, order[:kept], combination, earlier, share)
            bias += change
            offset -= damping * along
        # With no coordinate free to answer the offset's decay, the scores drift and the dropped ones must return.
        active, reach = (kept, (squared_slack / updates) ** 0.5 / 2) if updates else (len(work), np.inf)


@compiled(_nrt=False)
def _shuffle(order: np.ndarray, seed: int) -> int:
    for k in range(len(order) - 1, 0, -1):
        seed = seed * 6364136223846793005 + 1442695040888963407  # a linear congruential generator modulo 2⁶⁴
        other = ((seed >> 33) & 0x7FFFFFFF) * (k + 1) >> 31
        order[k], order[other] = order[other], order[k]
    return seed


@compiled(_nrt=False)
def _extrapolate(
    work: np.ndarray, moving: np.ndarray, combination: np.ndarray, earlier: np.ndarray, share: float
) -> tuple[float, float]:
    """Repeat a share of the last pass's movement. Only the rows of duals that meet a bound are read."""
    for j in range(len(combination)):
        combination[j], earlier[j] = combination[j] + np.float32(share) * (combination[j] - earlier[j]), combination[j]
    change = along = 0.0
    for k in range(len(moving)):
        item = work[moving[k]]
        wanted = item.dual + share * (item.dual - item.previous)
        allowed = item.label * min(max(item.label * wanted, 0.0), item.cost)
        if allowed != wanted:
            add(item.row, allowed - wanted, combination)
        change += allowed - item.dual
        along += (allowed - item.dual) * item.along
        item.previous, item.dual = item.dual, allowed
    return change, along
