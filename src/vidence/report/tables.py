"""Result tables: their wide form with means, and how they are written."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from vidence.tables.sheets import write_table

if TYPE_CHECKING:
    import pandas as pd  # slow to import

MEAN, PUBLISHED = "mean", "published mean"


def by_run(table: "pd.DataFrame", subject: str, measure: str) -> dict[str, dict[str, float]]:
    """The column `measure`, by the columns `run` and `subject`."""
    return {str(run): rows.set_index(subject)[measure].to_dict() for run, rows in table.groupby("run", sort=False)}


def wide_table(
    subject: str, runs: Mapping[str, Mapping[str, float]], published: Mapping[str, float] | None = None
) -> "pd.DataFrame":
    """A row per event or concept and a column per run, with a last row of means.

    A row without any value stays out of the means. A run that lacks a value which others have gets no mean, since a
    mean over other rows would not be comparable.
    """
    import pandas as pd

    wide = pd.DataFrame(runs, dtype=float).sort_index()
    counted = wide.dropna(how="all")
    rows = [*wide.itertuples(), (MEAN, *(math.fsum(counted[run]) / (len(counted) or math.nan) for run in wide))]
    if published:
        rows.append((PUBLISHED, *(published.get(run, math.nan) for run in wide)))
    return pd.DataFrame(rows, columns=[subject, *wide])


def write_frame(path: Path, table: "pd.DataFrame") -> None:
    write_table(path, list(table), table.itertuples(index=False, name=None))
