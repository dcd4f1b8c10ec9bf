"""The best instance labels for fixed scores, under each method's rule.

With weights t, total weight T and target proportion P, the ∝SVM's step minimises, for each bag (Eq. 8),

    C Σ t_i hinge(y_i f_i) + Cp |Σ_{y_i = 1} t_i / T − P|.

If P is 0 or 1 the second term is linear in the labels, so an instance keeps its bag's label Y unless
hinge(Y f) − hinge(−Y f) > Cp / (C T). Otherwise a knapsack over the positive weight finds the exact minimum.
"""

import numpy as np

from vidence._native.jit import compiled
from vidence.learn.bags import members_of, starts_of
from vidence.learn.mil.instances import Instances


def positive_shares(instances: Instances, labels: np.ndarray) -> np.ndarray:
    """Each bag's weighted proportion of positive instances (Eq. 6)."""
    return instances.bag_sums(instances.weights * (labels > 0)) / instances.bag_sums(instances.weights)


class ProportionStep:
    """With Cp = inf each bag takes the nearest proportion that its weights allow (Eq. 3)."""

    def __init__(self, instances: Instances, proportions: np.ndarray, C: float, Cp: float) -> None:
        self.instances, self.proportions, self.Cp = instances, proportions, Cp
        self.prices = Cp / (C * instances.bag_sums(instances.weights))
        self.inherited = instances.spread(np.where(proportions > 0.5, 1, -1).astype(np.int8))
        self.fractional = np.flatnonzero((proportions > 0) & (proportions < 1))
        self.members = members_of(instances.starts, self.fractional)
        self.member_starts = starts_of(np.diff(instances.starts)[self.fractional])
        self.member_bags = np.repeat(np.arange(len(self.fractional)), np.diff(self.member_starts))

    def relabel(self, scores: np.ndarray) -> np.ndarray:
        labels, starts = self.inherited.copy(), self.instances.starts
        wrong = np.flatnonzero(labels * scores < 0)
        prices = self.prices[np.searchsorted(starts, wrong, side="right") - 1]
        labels[wrong[_cost_of_positive(labels[wrong] * scores[wrong]) > prices]] *= -1
        if len(self.fractional):
            own, weights = scores[self.members], self.instances.weights[self.members].astype(np.int64)
            order = np.lexsort((-own, weights, self.member_bags))
            costs, chosen = (weights * _cost_of_positive(own))[order], np.full(len(own), -1, np.int8)
            targets = self.proportions[self.fractional], self.prices[self.fractional]
            _label_bags(costs, weights[order], self.member_starts, *targets, chosen)
            labels[self.members[order]] = chosen
        return labels

    def penalty(self, labels: np.ndarray) -> float:
        if self.Cp == np.inf:
            return 0.0
        return self.Cp * float(np.abs(positive_shares(self.instances, labels) - self.proportions).sum())


def _cost_of_positive(scores: np.ndarray) -> np.ndarray:
    return np.maximum(1 - scores, 0) - np.maximum(1 + scores, 0)


@compiled()
def _label_bags(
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


class WitnessStep:
    """The multiple-instance rules (Andrews et al. 2002). Negative bags keep their labels from `start`.

    A positive bag's highest-scoring instance is positive. The others follow their score's sign (mi-SVM) or,
    with `witness_only`, are left out (MI-SVM). There a bag's last instance is its mean, which only starts the loop:
    a kernel would score it above the frames, since it was trained on it, and keep it for good.
    """

    def __init__(self, instances: Instances, positive: np.ndarray, start: np.ndarray, witness_only: bool) -> None:
        self.start, self.witness_only = start, witness_only
        self.members = members_of(instances.starts, np.flatnonzero(positive))
        self.starts = starts_of(np.diff(instances.starts)[positive])

    def relabel(self, scores: np.ndarray) -> np.ndarray:
        labels, scores = self.start.copy(), scores[self.members]
        labels[self.members] = 0 if self.witness_only else np.where(scores > 0, 1, -1)
        if self.witness_only:
            scores[self.starts[1:] - 1] = -np.inf
        highest = np.repeat(np.maximum.reduceat(scores, self.starts[:-1]), np.diff(self.starts))
        candidates = np.flatnonzero(scores == highest)
        labels[self.members[candidates[np.searchsorted(candidates, self.starts[:-1])]]] = 1
        return labels

    def penalty(self, labels: np.ndarray) -> float:
        return 0.0


class FixedLabels:
    """A plain SVM: the loop ends after one solve."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels

    def relabel(self, scores: np.ndarray) -> np.ndarray:
        return self.labels

    def penalty(self, labels: np.ndarray) -> float:
        return 0.0
