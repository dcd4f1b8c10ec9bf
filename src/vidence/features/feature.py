"""A feature with all that it takes to compute it again: what a model carries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Feature:
    settings: Mapping[str, Any]
    """What the extractor is built from."""
    normalise: str
    dimensions: int
    arrays: Mapping[str, np.ndarray]
    """The codebook's `centres` and the scaler's `mean` and `scale`, where the feature has them."""

    def description(self) -> dict[str, Any]:
        return {"settings": dict(self.settings), "normalise": self.normalise, "dimensions": self.dimensions}

    def named_arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {prefix + name: array for name, array in self.arrays.items()}

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray], prefix: str) -> "Feature":
        kept = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
        return cls(**description, arrays=kept)
