"""The choice of (C, Cp) and pooling, from out-of-fold scores alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vidence.events.choice import Candidate, Choice
from vidence.events.intervals import Levels
from vidence.events.validation import FRAME_MEAN, Cell, HeldOut
from vidence.learn.calibration import calibrate
from vidence.learn.methods.registry import method_named
from vidence.learn.mil.pooling import POOLINGS
from vidence.metrics.ranking import average_precision


def allowed_poolings(setting: str, method: str) -> tuple[str, ...]:
    if setting == "paper":
        return (method_named(method).paper_pooling,)
    return POOLINGS if setting == "auto" else (setting,)


def rank_candidates(
    results: Mapping[Cell, HeldOut], labels: np.ndarray, folds: np.ndarray, poolings: tuple[str, ...]
) -> list[Candidate]:
    """Every cell with every pooling, best first. `results` covers all folds; a video with fold -1 takes no part."""
    candidates = []
    for (C, Cp), result in results.items():
        for pooling in poolings:
            merit = measure_folds(result.scores[:, POOLINGS.index(pooling)], labels > 0, folds)
            candidates.append(Candidate(C, Cp, pooling, *merit, result.collapsed))
    return sorted(candidates, key=lambda c: (-c.cv_ap, -c.separation, c.C, -(c.Cp or 0), POOLINGS.index(c.pooling)))


def measure_folds(scores: np.ndarray, positive: np.ndarray, folds: np.ndarray) -> tuple[float, float]:
    """The mean AP and the mean separation."""
    members = [folds == fold for fold in range(folds.max() + 1)]
    ap = np.mean([average_precision(positive[fold], scores[fold]) for fold in members])
    return float(ap), float(np.mean([_separation(positive[fold], scores[fold]) for fold in members]))


def settle_choice(
    names: Mapping[str, Any], best: Candidate, scores: Mapping[str, np.ndarray], positive: np.ndarray, k: int
) -> Choice:
    """Add the calibration and the levels to the winner, from its out-of-fold `scores` under each of SUMMARIES."""
    levels = Levels(float(scores[FRAME_MEAN][~positive].mean()), float(np.median(scores["top_k"][positive])))
    return Choice(
        **names,
        C=best.C,
        Cp=best.Cp,
        pooling=best.pooling,
        k=k,
        cv_ap=best.cv_ap,
        separation=best.separation,
        calibration=calibrate(positive, scores[best.pooling]),
        levels=levels,
    )


def _separation(positive: np.ndarray, scores: np.ndarray) -> float:
    spread = scores.std()
    return float((scores[positive].mean() - scores[~positive].mean()) / spread) if spread > 0 else 0.0
