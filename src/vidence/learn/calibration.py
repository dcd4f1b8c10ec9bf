"""Probabilities and a yes or no, learned from scores of videos that the detector was not trained on.

P(event | s) = 1 / (1 + exp(−(a s + b))), with (a, b) of greatest likelihood for Platt's softened targets
(N₊ + 1) / (N₊ + 2) and 1 / (N₋ + 2), which keep them finite where the classes separate. The threshold has the best F1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

_NEWTON_STEPS = 100
_LEAST_SLOPE = 1e-3  # per standard deviation: a useless detector gives the prior, and its ranking is never reversed


@dataclass(frozen=True)
class Calibration:
    slope: float
    offset: float
    threshold: float
    """On the score: above it, the answer is yes."""

    def probability(self, scores: np.ndarray | float) -> np.ndarray:
        return np.asarray(expit(self.slope * np.asarray(scores) + self.offset))


def calibrate(positive: np.ndarray, scores: np.ndarray) -> Calibration:
    positives, negatives = int(positive.sum()), int((~positive).sum())
    targets = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    prior = np.array([_LEAST_SLOPE, np.log(targets.mean() / (1 - targets.mean()))])

    def loss(weights: np.ndarray) -> float:
        logits = design @ weights
        return float(np.sum(np.logaddexp(0, logits) - targets * logits))

    weights = prior
    for _ in range(_NEWTON_STEPS):
        fitted = expit(design @ weights)
        hessian = (design.T * (fitted * (1 - fitted))) @ design + 1e-9 * np.eye(2)
        step = np.linalg.solve(hessian, design.T @ (fitted - targets))
        while np.abs(step).max() > 1e-10 and loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
        if np.abs(step).max() <= 1e-10:
            break
    slope, offset = weights if weights[0] >= _LEAST_SLOPE else prior
    return Calibration(float(slope / spread), float(offset - slope * centre / spread), _best_f1(positive, scores))


def _best_f1(positive: np.ndarray, scores: np.ndarray) -> float:
    """Midway between the last score to accept and the first to reject."""
    levels, level_of = np.unique(-scores, return_inverse=True)
    hits, accepted = np.cumsum(np.bincount(level_of, positive)), np.cumsum(np.bincount(level_of))
    best = int(np.argmax((hits / (accepted + positive.sum()))[: max(len(levels) - 1, 1)]))
    return float(-levels[best : best + 2].mean())
