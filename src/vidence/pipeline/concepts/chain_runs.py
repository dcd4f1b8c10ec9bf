"""Fuse the ingredients into the runs of Table 2, and list what was chosen for each concept."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidence.concepts.table2.chain import Choice, chain_runs
from vidence.datasets.concept_data import DIMENSIONS
from vidence.learn.concept.fusion import sigmoid, standardise
from vidence.pipeline.concepts.outputs import (
    BaselineRuns,
    IngredientScores,
)
from vidence.tables.sheets import write_table


def run(
    baseline: BaselineRuns,
    bundles: Iterator[IngredientScores],
    wanted: list[str],
    fusion: str,
    folds: int,
    output: dict[str, Path],
) -> dict[str, np.ndarray]:
    """Gives each run's scores."""
    runs = baseline.runs
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.empty(runs.labels.shape))
    for bundle in bundles:
        if columns := [runs.concepts.index(concept) for concept in bundle.concepts]:
            moments = (0, 1) if fusion == "paper" else (bundle.mean, bundle.deviation)
            scores[bundle.method][:, columns] = sigmoid(standardise(bundle.scores, *moments))
    features = np.asarray(sum(scores.pop(name) for name in DIMENSIONS)) / len(DIMENSIONS)
    chain = chain_runs(runs, wanted, features, dict(scores), folds)
    write_table(output["choices"], Choice._fields, chain.choices)
    return chain.scores
