"""Measure one row of a published table."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidence.console.progress import Progress
from vidence.reproduce.learning_sets import read_bags, read_instances
from vidence.reproduce.protocols import FoldResult, multiple_instance_folds, proportion_folds, toy_result
from vidence.reproduce.published import ROWS, PublishedRow


@dataclass(frozen=True)
class MeasuredRow:
    row: int
    """Its place in `ROWS`."""
    folds: list[tuple[int | None, int, int, FoldResult]]
    """Each with its bag size, repeat and number."""


def run(row: int, folder: Path, repeats: int) -> MeasuredRow:
    measured, folds = ROWS[row], []
    progress = Progress(f"{measured.data}, {measured.method}, cross-validations", repeats * len(measured.published))
    for size in measured.published:
        for repeat in range(repeats):
            results = _measure(measured, folder, size, np.random.default_rng([repeat, size or 0]))
            folds += [(size, repeat, n, result) for n, result in enumerate(results)]
            progress.advance()
    return MeasuredRow(row, folds)


def _measure(row: PublishedRow, folder: Path, size: int | None, random: np.random.Generator) -> Iterable[FoldResult]:
    if size:
        return proportion_folds(*read_instances(folder, row.data, random), size, row.kernel, random)
    if row.method == "psvm":
        return [toy_result(*read_bags(folder, row.data), random)]
    return multiple_instance_folds(*read_bags(folder, row.data), row.method, row.kernel, random)
