"""The runs of Columbia374's Table 2, and what each is made of."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

CONCATENATED, CONTEXT, PYRAMID, TEXT, EMD = "concatenated", "context", "pyramid", "text", "emd"
MADE_OF = {
    "A_CL6_6": (CONCATENATED,),
    "A_CL5_5": ("A_CL6_6", CONTEXT),
    "A_CL4_4": ("A_CL5_5", PYRAMID),
    "A_CL3_3": ("A_CL4_4", TEXT),
    "A_CL2_2": ("A_CL6_6", "A_CL5_5", "A_CL4_4"),
    "A_CL1_1": ("A_CL6_6", "A_CL5_5", "A_CL4_4", "A_CL3_3", "A_CL2_2", EMD),
}


@dataclass(frozen=True)
class IngredientScores:
    """Of one feature or ingredient, for a bundle of concepts."""

    method: str
    moments: dict[str, tuple[float, float]]
    """By concept, the mean and deviation of its out-of-fold scores."""
    scores: np.ndarray
    """Raw decision values, all subshots x these concepts."""


def with_ingredients(runs: Iterable[str]) -> set[str]:
    """These runs, and all that they are built on."""
    return {name for run in runs for name in (run, *with_ingredients(MADE_OF.get(run, ())))}
