"""The settings of a concept bank, its labels, and the detector that training gives for one concept and feature."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from vidence.errors import InputError
from vidence.learn.kernel_scoring import Machine

DEFAULT_C = (0.5, 2.0, 8.0, 32.0)
DEFAULT_GAMMA_TIMES_DIMENSIONS = (0.25, 1.0, 4.0)
MIN_POSITIVES = 11
ENGINES = ("vidence", "reference")


@dataclass(frozen=True)
class BankSettings:
    """Everything that can change a detector. Raises InputError for values that cannot be used."""

    C: Sequence[float] = DEFAULT_C
    gamma: Sequence[float] | None = None
    """None: 1/4, 1 and 4, each divided by the number of dimensions."""
    folds: int = 5
    negatives: float = 0.2
    min_positives: int = MIN_POSITIVES
    seed: int = 0
    engine: str = "vidence"

    def __post_init__(self) -> None:
        checks = {
            "C": (_is_grid(self.C), "one or more positive numbers"),
            "gamma": (self.gamma is None or _is_grid(self.gamma), "one or more positive numbers"),
            "folds": (isinstance(self.folds, Integral) and self.folds >= 2, "a whole number, 2 or more"),
            "negatives": (isinstance(self.negatives, Real) and 0 < self.negatives <= 1, "a share above 0, up to 1"),
            "min_positives": (isinstance(self.min_positives, Integral) and self.min_positives >= 1, "1 or more"),
            "seed": (isinstance(self.seed, Integral) and self.seed >= 0, "a whole number, 0 or more"),
            "engine": (self.engine in ENGINES, " or ".join(ENGINES)),
        }
        problems = [f"{key} must be {rule}, not {getattr(self, key)!r}" for key, (ok, rule) in checks.items() if not ok]
        if problems:
            raise InputError(problems)

    def grid(self, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
        """The values of C and of gamma, each rising: the rows and columns of `Detector.table`."""
        gammas = np.divide(DEFAULT_GAMMA_TIMES_DIMENSIONS, dimensions) if self.gamma is None else self.gamma
        return np.unique(np.asarray(self.C, np.float64)), np.unique(np.asarray(gammas, np.float64))


def _is_grid(values: object) -> bool:
    listed = np.asarray(values, dtype=object).ravel()
    return len(listed) > 0 and all(isinstance(value, Real) and 0 < float(value) < math.inf for value in listed)


@dataclass(frozen=True, eq=False)
class TunedSvm(Machine):
    """As much of a detector as a model stores."""

    C: float


@dataclass(frozen=True, eq=False)
class Detector(TunedSvm):
    table: np.ndarray
    """Cross-validated AP on the sampled shots, C x gamma. NaN if no fold could be both trained and tested."""
    out_of_fold: np.ndarray
    """For every row of X, the score from the model of the chosen cell that did not see its fold."""
    mean: float
    deviation: float
    """With `mean`, of the out-of-fold scores of the labelled shots."""


def checked_labels(Y: ArrayLike, shots: int) -> np.ndarray:
    """`Y` as int8, shots x concepts."""
    Y = np.asarray(Y)
    if Y.ndim != 2 or len(Y) != shots:
        raise InputError(f"labels: a matrix of {shots} shots x concepts is needed, but the shape is {Y.shape}")
    wrong = (Y != 1) & (Y != 0) & (Y != -1)
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), Y.shape)
        raise InputError(
            f"labels: row {row}, column {column} (counted from 0) is {Y[row].tolist()[column]!r}; "
            "use 1 for positive, -1 for negative and 0 for unlabelled"
        )
    return Y.astype(np.int8, copy=False)


def untrainable(Y: np.ndarray, min_positives: int = MIN_POSITIVES) -> dict[int, str]:
    """The columns of `Y` that get no detector, each with its reason."""
    reasons = {}
    for column, (positives, negatives) in enumerate(zip((Y > 0).sum(axis=0), (Y < 0).sum(axis=0), strict=True)):
        if positives < min_positives:
            reasons[column] = f"{positives} of the {min_positives} positive shots that are needed"
        elif not negatives:
            reasons[column] = "no negative shots"
    return reasons
