"""Draw AP by concept for each run, and the runs' means."""

from pathlib import Path

from vidence.concepts.runs import FUSION
from vidence.concepts.table2.ingredients import MADE_OF
from vidence.datasets.concept_data import DIMENSIONS
from vidence.pipeline.concepts.outputs import (
    ConceptTables,
)
from vidence.pipeline.facts import Drawing
from vidence.pipeline.report.figures import save_figures
from vidence.report.concept_figures import concept_bars, run_bars


def run(tables: ConceptTables, folder: Path, drawing: Drawing, output: dict[str, Path]) -> None:
    aps, measure, title = tables.aps, tables.measure, drawing.title
    compared = {name: aps[name] for name in (FUSION, *DIMENSIONS)}
    figures = {
        "ap": concept_bars(f"{title}: test shots, each feature and their fusion", measure, compared),
        "runs": run_bars(f"{title}: test shots, mean over concepts", measure, aps, FUSION, MADE_OF),
    }
    for name, values in aps.items():
        figures[f"ap.{name}"] = concept_bars(f"{title}: test shots, {name}", measure, {name: values})
    save_figures(figures.items(), folder, drawing, output["pictures"])
