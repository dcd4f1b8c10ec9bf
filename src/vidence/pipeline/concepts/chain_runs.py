"""Fuse the ingredients into the runs of Table 2, and list what was chosen for each concept."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidence.concepts.runs import Runs
from vidence.concepts.table2.chain import IngredientChoice, chain_runs, join_ingredients
from vidence.concepts.table2.ingredients import IngredientScores
from vidence.tables.sheets import write_table


def run(
    baseline: Runs,
    bundles: Iterator[IngredientScores],
    wanted: list[str],
    fusion: str,
    folds: int,
    output: dict[str, Path],
) -> dict[str, np.ndarray]:
    """Gives each run's scores."""
    chain = chain_runs(baseline, wanted, *join_ingredients(baseline, bundles, fusion), folds)
    write_table(output["choices"], IngredientChoice._fields, chain.choices)
    return chain.scores
