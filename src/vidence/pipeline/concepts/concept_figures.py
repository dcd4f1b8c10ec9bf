"""Draw AP by concept for each run, and the runs' means."""

from pathlib import Path

from vidence.concepts.runs import FUSION
from vidence.concepts.table2.ingredients import MADE_OF
from vidence.concepts.tables import ConceptTables
from vidence.datasets.concept_data import DIMENSIONS
from vidence.pipeline.facts import Drawing
from vidence.pipeline.report.figures import save_figures
from vidence.report.concept_figures import concept_bars, run_bars
from vidence.report.tables import by_run


def run(tables: ConceptTables, folder: Path, drawing: Drawing, output: dict[str, Path]) -> None:
    aps, measure, title = by_run(tables.measures, "concept", tables.measure), tables.measure_name, drawing.title
    compared = {name: aps[name] for name in (FUSION, *DIMENSIONS)}
    figures = {
        "ap": concept_bars(f"{title}: test shots, each feature and their fusion", measure, compared),
        "runs": run_bars(f"{title}: test shots, mean over concepts", measure, aps, FUSION, MADE_OF),
    }
    for name, values in aps.items():
        figures[f"ap.{name}"] = concept_bars(f"{title}: test shots, {name}", measure, {name: values})
    save_figures(figures.items(), folder, drawing, output["pictures"])
