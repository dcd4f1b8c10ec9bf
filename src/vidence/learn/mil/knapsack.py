"""The ∝SVM's exact label step for bags whose target proportion lies between 0 and 1."""

import numpy as np

from vidence._native.jit import compiled


@compiled()
def label_bags(
    costs: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    proportions: np.ndarray,
    prices: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Set the positive labels. A bag's instances are sorted by weight, and then by their cost of being positive.

    Among instances of one weight the cheapest turn positive first, so only their number is open.
    """
    for bag in range(len(proportions)):
        total_weight, groups = 0, 0
        group_starts = np.empty(starts[bag + 1] - starts[bag] + 1, np.int64)
        for i in range(starts[bag], starts[bag + 1]):
            total_weight += weights[i]
            if i == starts[bag] or weights[i] != weights[i - 1]:
                group_starts[groups], groups = i, groups + 1
        group_starts[groups] = starts[bag + 1]

        # The lowest cost of each positive weight with the first g groups, and group g's count in it.
        cheapest = np.empty((groups + 1, total_weight + 1))
        counts = np.empty((groups, total_weight + 1), np.int64)
        cheapest[:] = np.inf
        cheapest[0, 0], reached = 0.0, 0
        for group in range(groups):
            first, cost = group_starts[group], 0.0
            size, weight = group_starts[group + 1] - first, weights[first]
            for count in range(size + 1):
                cost += costs[first + count - 1] if count else 0.0
                for total in range(reached + 1):
                    if cheapest[group, total] + cost < cheapest[group + 1, total + weight * count]:
                        cheapest[group + 1, total + weight * count] = cheapest[group, total] + cost
                        counts[group, total + weight * count] = count
            reached += weight * size

        total = _best_total(cheapest[groups], proportions[bag] * total_weight, prices[bag])
        for group in range(groups - 1, -1, -1):
            first, count = group_starts[group], counts[group, total]
            labels[first : first + count] = 1
            total -= weights[first] * count


@compiled(_nrt=False)
def _best_total(cheapest: np.ndarray, target: float, price: float) -> int:
    best = 0
    for total in range(1, len(cheapest)):
        dearer, further = cheapest[total] - cheapest[best], abs(total - target) - abs(best - target)
        if cheapest[total] < np.inf and dearer + (price * further if abs(further) > 1e-9 else 0.0) < 0:
            best = total
    return best
