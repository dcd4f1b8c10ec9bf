"""What the jobs of a concept bank hand on, beside the library's own types."""

from dataclasses import dataclass

import numpy as np

from vidence.pipeline.engine.shards import Shard


@dataclass(frozen=True)
class KeyframeShard(Shard):
    cuts: dict[str, float] | None = None
    """How shots were found. None for released features."""


@dataclass(frozen=True)
class RawScores:
    role: str
    by_feature: dict[str, np.ndarray]
