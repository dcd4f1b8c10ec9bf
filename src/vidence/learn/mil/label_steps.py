"""The best instance labels for fixed scores, under each method's rule.

With weights t, total weight T and target proportion P, the ∝SVM's step minimises, for each bag (Eq. 8),

    C Σ t_i hinge(y_i f_i) + Cp |Σ_{y_i = 1} t_i / T − P|.

If P is 0 or 1 the second term is linear in the labels, so an instance keeps its bag's label Y unless
hinge(Y f) − hinge(−Y f) > Cp / (C T). Otherwise a knapsack over the positive weight finds the exact minimum.
"""

from typing import TYPE_CHECKING

import numpy as np

from vidence.learn.bags import members_of, starts_of

if TYPE_CHECKING:  # the methods' modules import this one, and must not load Numba
    from vidence.learn.mil.instances import Instances


def inherited_labels(instances: "Instances", positive: np.ndarray) -> np.ndarray:
    """Each instance with its bag's label."""
    return instances.spread(np.where(positive, 1, -1).astype(np.int8))


def positive_shares(instances: "Instances", labels: np.ndarray) -> np.ndarray:
    """Each bag's weighted proportion of positive instances (Eq. 6)."""
    return instances.bag_sums(instances.weights * (labels > 0)) / instances.bag_sums(instances.weights)


class ProportionStep:
    """With Cp = inf each bag takes the nearest proportion that its weights allow (Eq. 3)."""

    def __init__(self, instances: "Instances", proportions: np.ndarray, C: float, Cp: float) -> None:
        self.instances, self.proportions, self.Cp = instances, proportions, Cp
        self.prices = Cp / (C * instances.bag_sums(instances.weights))
        self.inherited = inherited_labels(instances, proportions > 0.5)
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
            from vidence.learn.mil.knapsack import label_bags

            member_scores, weights = scores[self.members], self.instances.weights[self.members].astype(np.int64)
            order = np.lexsort((-member_scores, weights, self.member_bags))
            costs, chosen = (weights * _cost_of_positive(member_scores))[order], np.full(len(order), -1, np.int8)
            targets = self.proportions[self.fractional], self.prices[self.fractional]
            label_bags(costs, weights[order], self.member_starts, *targets, chosen)
            labels[self.members[order]] = chosen
        return labels

    def penalty(self, labels: np.ndarray) -> float:
        if self.Cp == np.inf:
            return 0.0
        return self.Cp * float(np.abs(positive_shares(self.instances, labels) - self.proportions).sum())


def _cost_of_positive(scores: np.ndarray) -> np.ndarray:
    return np.maximum(1 - scores, 0) - np.maximum(1 + scores, 0)


class WitnessStep:
    """The multiple-instance rules (Andrews et al. 2002). Negative bags keep their labels from `start`.

    A positive bag's highest-scoring instance is positive. The others follow their score's sign (mi-SVM) or,
    with `witness_only`, are left out (MI-SVM). There a bag's last instance is its mean, which only starts the loop:
    a kernel would score it above the frames, since it was trained on it, and keep it for good.
    """

    def __init__(self, instances: "Instances", positive: np.ndarray, start: np.ndarray, witness_only: bool) -> None:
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
