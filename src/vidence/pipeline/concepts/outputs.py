"""What the jobs of a concept bank hand on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vidence.concepts.runs import Runs
from vidence.concepts.subshots import Subshots
from vidence.pipeline.engine.shards import Shard


@dataclass(frozen=True)
class KeyframeShard(Shard):
    cuts: dict[str, float] | None = None
    """How shots were found. None for released features."""


@dataclass(frozen=True)
class LabelledSubshots:
    """Those of the videos of one role: training, held out, test or unlabelled."""

    role: str
    subshots: Subshots
    features: dict[str, np.ndarray]
    concepts: list[str]
    labels: np.ndarray
    unscored: dict[str, int]
    """By concept, the positive shots of videos that could not be read."""
    cuts: dict[str, float] | None

    def labels_of(self, concepts: Sequence[str]) -> np.ndarray:
        return self.labels[:, [self.concepts.index(concept) for concept in concepts]]


@dataclass(frozen=True)
class BankSummary:
    detectors: list[dict[str, Any]]
    skipped: dict[str, str] = field(default_factory=dict)
    out_of_fold: dict[str, np.ndarray] | None = None
    """By feature, for the training subshots. Released models come without."""


@dataclass(frozen=True)
class RawScores:
    role: str
    by_feature: dict[str, np.ndarray]


@dataclass(frozen=True)
class BaselineRuns:
    runs: Runs
    unscored_in_test: dict[str, int]
    bank: BankSummary

    def with_chain(self, chain: dict[str, np.ndarray] | None) -> Runs:
        return Runs(self.runs.subshots, self.runs.concepts, self.runs.labels, {**self.runs.scores, **(chain or {})})


@dataclass(frozen=True)
class IngredientScores:
    """Of all subshots, for a bundle of concepts."""

    method: str
    concepts: list[str]
    scores: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray


@dataclass(frozen=True)
class ConceptTables:
    measure: str
    aps: dict[str, dict[str, float]]
    results: list[dict[str, Any]]
    skipped: dict[str, str]
