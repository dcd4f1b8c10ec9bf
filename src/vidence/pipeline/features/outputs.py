"""What an extractor needs beside its settings. Extraction hands on a `Shard`, and packing a `Pack`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Preparation:
    """A codebook, or a pretrained encoder's weights."""

    settings: dict[str, Any] = field(default_factory=dict)
    """They join the feature's own, and go into the model."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    model: str = ""
    folder: str = ""
    """Where this run keeps the `model`'s weights."""
