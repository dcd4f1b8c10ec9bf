"""Late fusion of the scores f that the detectors of several features give a shot.

    paper          mean over features of 1 / (1 + exp(-f))
    standardised   mean over features of 1 / (1 + exp(-(f - μ) / σ)), with μ and σ from out-of-fold scores

Columbia374 prints 1 / (1 + exp(f)), which falls as the score rises; the rising sigmoid is the one that ranks rightly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

FUSIONS = ("standardised", "paper")


def sigmoid(scores: ArrayLike) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-np.asarray(scores, np.float64)))


def standardise(scores: ArrayLike, mean: ArrayLike, deviation: ArrayLike) -> np.ndarray:
    """(f - μ) / σ, with a μ and σ per concept. Where σ is 0, the scores keep their scale."""
    return np.subtract(scores, mean, dtype=np.float64) / np.where(np.asarray(deviation) > 0, deviation, 1.0)


def paper_fusion(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Fuse raw scores, an array per feature."""
    return np.asarray(sum(sigmoid(raw) for raw in scores)) / len(scores)


def standardised_fusion(
    scores: Sequence[np.ndarray], means: Sequence[ArrayLike], deviations: Sequence[ArrayLike]
) -> np.ndarray:
    """Fuse raw scores, an array per feature, given each feature's `Detector.mean` and `.deviation` per concept."""
    parts = zip(scores, means, deviations, strict=True)
    return np.asarray(sum(sigmoid(standardise(*part)) for part in parts)) / len(scores)
