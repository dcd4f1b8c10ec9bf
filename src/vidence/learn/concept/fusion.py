"""Late fusion of the scores f that the detectors of several features give a shot.

    paper          mean over features of 1 / (1 + exp(-f))
    standardised   mean over features of 1 / (1 + exp(-(f - μ) / σ)), with μ and σ from out-of-fold scores

Columbia374 prints 1 / (1 + exp(f)), which falls as the score rises; the rising sigmoid is the one that ranks rightly.
"""

import numpy as np
from numpy.typing import ArrayLike

from vidence.errors import InputError
from vidence.learn.kernel_scaling import standardise

FUSIONS = ("standardised", "paper")


def check_fusion(fusion: str) -> None:
    if fusion not in FUSIONS:
        raise InputError(f"fusion must be {' or '.join(FUSIONS)}, not {fusion!r}")


def sigmoid(scores: ArrayLike) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-np.asarray(scores, np.float64)))


def fusion_term(fusion: str, scores: ArrayLike, mean: ArrayLike, deviation: ArrayLike) -> np.ndarray:
    """One feature's scores, from 0 to 1, as they enter the mean."""
    return sigmoid(scores if fusion == "paper" else standardise(scores, mean, deviation))
