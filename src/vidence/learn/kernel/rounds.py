"""The three compiled steps of a round of the kernel solver. The notation is that of `kernel_svm`.

`state` holds a row each for y, the lower and upper bounds of β, β itself and Kβ, padded with zeros to whole vectors.
"""

import numpy as np

from vidence._native.jit import compiled
from vidence._native.simd import LANES, largest, load, maximum, multiply_add, splat, store, tag_of, tagged

LABELS, LOWER, UPPER, COEFFICIENTS, SUMS = range(5)

_BARRED = -1e30  # finite, because a tag would turn an infinity into NaN
_MIN_CURVATURE = 1e-7
_MAX_STEPS_PER_INSTANCE = 20
_BISECTIONS = 10
_FLOAT32_WEIGHT = 256  # a sum moves to float64 once its weights add up to this
_REACH = 1.1  # in gaps: a little past the instances that violate optimality now


@compiled(fastmath={"reassoc"})
def measure_gap(state: np.ndarray, ends: np.ndarray) -> tuple[float, float, float]:
    """Return the two ends of the gap and the deviation of the training scores.

    `ends` receives g where β can rise, and -g where β can fall.
    """
    total = squares = trained = 0.0
    for i in range(state.shape[1]):
        lower, upper, coefficient, score = state[LOWER, i], state[UPPER, i], state[COEFFICIENTS, i], state[SUMS, i]
        gradient = state[LABELS, i] - score
        ends[0, i] = gradient if coefficient < upper else _BARRED
        ends[1, i] = -gradient if coefficient > lower else _BARRED
        weight = 1.0 if lower < upper else 0.0
        total, squares, trained = total + weight * score, squares + weight * score * score, trained + weight
    rising = falling = splat(_BARRED)
    for i in range(0, state.shape[1], LANES):
        rising, falling = maximum(rising, load(ends, i)), maximum(falling, load(ends, state.shape[1] + i))
    variance = squares / trained - (total / trained) ** 2
    return largest(rising), -largest(falling), np.sqrt(variance) if variance > 0 else 0.0


@compiled()
def choose_working_set(
    ends: np.ndarray, top: float, bottom: float, per_end: int, previous: np.ndarray, changes: np.ndarray, keep: int
) -> np.ndarray:
    """Up to `per_end` instances from each end of the gap, and `keep` free ones of the last round, the changed first.

    Without those, each round would undo much of the one before.
    """
    rising, falling = ends[0], ends[1]
    kept = 0
    for changed in (True, False):
        for k in range(len(previous)):
            i = previous[k]
            if kept < keep and (changes[k] != 0) == changed and rising[i] == -falling[i]:
                rising[i], falling[i] = -_BARRED, _BARRED
                kept += 1
    sure_rising, enough_rising, spare_rising = _cut(rising, top, top - bottom, per_end, kept)
    sure_falling, enough_falling, spare_falling = _cut(falling, -bottom, top - bottom, per_end, np.int64(0))
    chosen, count = np.empty(2 * per_end + kept, np.int64), 0
    for i in range(len(rising)):
        if (rising[i] >= enough_rising) | (falling[i] >= enough_falling):
            if rising[i] < sure_rising and falling[i] < sure_falling:
                if rising[i] >= enough_rising and spare_rising > 0:
                    spare_rising -= 1
                elif falling[i] >= enough_falling and spare_falling > 0:
                    spare_falling -= 1
                else:
                    continue
            chosen[count] = i
            count += 1
    return chosen[:count]


@compiled()
def _cut(values: np.ndarray, top: float, gap: float, wanted: int, kept: int) -> tuple[np.float32, np.float32, int]:
    """Bisect for the largest values: take all that reach the first level, and a number that reach the second."""
    low, high, above = np.float32(top - _REACH * gap), np.float32(top + gap / 512 + abs(top) * 1e-6), 0
    for _ in range(_BISECTIONS):
        middle = np.float32(0.5) * (low + high)
        count = np.int32(-kept)
        for i in range(len(values)):
            count = np.int32(count + np.int32(values[i] >= middle))
        if count > wanted:
            low = middle
        else:
            high, above = middle, int(count)
            if 8 * count >= 7 * wanted:
                return high, high, 0
    return high, low, wanted - above


@compiled()
def improve_working_set(
    values: np.ndarray,
    slots: np.ndarray,
    unit: float,
    diagonal: np.ndarray,
    state: np.ndarray,
    working: np.ndarray,
    centre: float,
    goal: float,
    block: np.ndarray,
) -> np.ndarray:
    """Optimise pairs in `working` until its own gap is `goal`. Update β, but not Kβ, and return the changes.

    The gradient is held less `centre`, the middle of the gap, so that float32 resolves a gap of any size.
    `block` receives the working set's kernel, a row at a time as the pairs need it.
    """
    count = len(working)
    width = (count + LANES - 1) // LANES * LANES
    local = np.zeros((4, width), np.float32)
    gradient, rise_bar, fall_bar, self_products = local[0], local[1], local[2], local[3]
    changes, starts, columns = np.empty(count), np.zeros(count, np.int64), np.zeros(width, np.uint32)
    for k in range(width):
        rise_bar[k] = fall_bar[k] = _BARRED
    for k in range(count):
        i = working[k]
        columns[k], starts[k], self_products[k], changes[k] = i, -1, diagonal[i], state[COEFFICIENTS, i]
        gradient[k] = state[LABELS, i] - state[SUMS, i] - centre
        rise_bar[k] = 0.0 if state[COEFFICIENTS, i] < state[UPPER, i] else _BARRED
        fall_bar[k] = 0.0 if state[COEFFICIENTS, i] > state[LOWER, i] else _BARRED

    zero, flat, minus_twice, filled = splat(0), splat(_MIN_CURVATURE), splat(-2 * unit), 0
    best = splat(_BARRED)
    for k in range(0, width, LANES):
        best = maximum(best, tagged(load(gradient, k) + load(rise_bar, k), k))
    for _ in range(_MAX_STEPS_PER_INSTANCE * count):
        if largest(best) < _BARRED / 2:
            break
        a = tag_of(largest(best))
        if starts[a] < 0:
            starts[a], filled = filled, _gather(values, slots[a], columns, block, filled)
        row_a, top, self_product_a, gap, best = starts[a], splat(gradient[a]), splat(self_products[a]), zero, zero
        for k in range(0, width, LANES):
            slope = maximum(top - load(gradient, k) + load(fall_bar, k), zero)
            curvature = maximum(
                multiply_add(load(block, row_a + k), minus_twice, self_product_a + load(self_products, k)), flat
            )
            gap, best = maximum(gap, slope), maximum(best, tagged(slope * slope / curvature, k))
        if largest(gap) <= goal:
            break
        b = tag_of(largest(best))
        if starts[b] < 0:
            starts[b], filled = filled, _gather(values, slots[b], columns, block, filled)

        i, j = working[a], working[b]
        room_i, room_j = state[UPPER, i] - state[COEFFICIENTS, i], state[COEFFICIENTS, j] - state[LOWER, j]
        step = (gradient[a] - gradient[b]) / max(
            self_products[a] + self_products[b] - 2 * unit * block[row_a + b], _MIN_CURVATURE
        )
        step = min(step, room_i, room_j)
        state[COEFFICIENTS, i] = state[UPPER, i] if step == room_i else state[COEFFICIENTS, i] + step
        state[COEFFICIENTS, j] = state[LOWER, j] if step == room_j else state[COEFFICIENTS, j] - step
        rise_bar[a], fall_bar[a] = _BARRED if step == room_i else 0.0, 0.0
        fall_bar[b], rise_bar[b] = _BARRED if step == room_j else 0.0, 0.0

        row_b, steps, best = starts[b], splat(step * unit), splat(_BARRED)
        for k in range(0, width, LANES):
            moved = multiply_add(load(block, row_b + k) - load(block, row_a + k), steps, load(gradient, k))
            store(gradient, k, moved)
            best = maximum(best, tagged(moved + load(rise_bar, k), k))

    for k in range(count):
        changes[k] = state[COEFFICIENTS, working[k]] - changes[k]
    return changes


@compiled()
def _gather(values: np.ndarray, slot: int, columns: np.ndarray, block: np.ndarray, start: int) -> int:
    # Unsigned indices spare the test for a negative one.
    for k in range(len(columns)):
        block[np.uintp(start + k)] = values[np.uintp(slot), columns[k]]
    return start + len(columns)


@compiled()
def add_rows(values: np.ndarray, slots: np.ndarray, weights: np.ndarray, unit: float, sums: np.ndarray) -> None:
    """sums += unit · weights @ values[slots], reading only the rows that have a weight, four at a time."""
    width = values.shape[1]
    starts, factors = np.zeros(len(slots) + 3, np.int64), np.zeros(len(slots) + 3, np.float32)
    count = 0
    for k in range(len(slots)):
        if weights[k] != 0:
            starts[count], factors[count] = slots[k] * width, weights[k]
            count += 1
    for k in range(count, len(starts)):
        starts[k] = starts[0]
    change, weight = np.zeros(width, np.float32), 0.0
    for r in range(0, count, 4):
        s0, s1, s2, s3 = starts[r], starts[r + 1], starts[r + 2], starts[r + 3]
        f0, f1, f2, f3 = splat(factors[r]), splat(factors[r + 1]), splat(factors[r + 2]), splat(factors[r + 3])
        for k in range(0, width, LANES):
            part = multiply_add(f1, load(values, s1 + k), f0 * load(values, s0 + k))
            part = multiply_add(f3, load(values, s3 + k), multiply_add(f2, load(values, s2 + k), part))
            store(change, k, load(change, k) + part)
        weight += abs(factors[r]) + abs(factors[r + 1]) + abs(factors[r + 2]) + abs(factors[r + 3])
        if r + 4 >= count or (weight > _FLOAT32_WEIGHT and values.itemsize == 4):  # a coarse kernel would gain nothing
            weight = 0.0
            for k in range(width):
                sums[k] += unit * change[k]
                change[k] = 0
