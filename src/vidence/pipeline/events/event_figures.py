"""Draw the AP bars, the learned proportions and the cross-validation heat maps."""

from pathlib import Path

from vidence.learn.methods.registry import method_named
from vidence.pipeline.events.outputs import EventTables
from vidence.pipeline.facts import Drawing
from vidence.pipeline.report.figures import save_figures
from vidence.report.drawing import grouped_bars
from vidence.report.event_figures import validation_map
from vidence.report.tables import by_run


def run(tables: EventTables, titles: dict[str, str], folder: Path, drawing: Drawing, output: dict[str, Path]) -> None:
    detectors = tables.detectors.replace({"event": {event: f"{event} {title}" for event, title in titles.items()}})
    heading = f"{drawing.title}: test AP, with each method's mean"
    figures = {"ap": grouped_bars(heading, "average precision", by_run(detectors, "event", "ap"), tables.published)}
    inferring = [name for name in detectors.learner.dropna().unique() if method_named(name).infers_labels]
    if shares := by_run(detectors[detectors.learner.isin(inferring)], "event", "positive_share"):
        heading = f"{drawing.title}: positive instances learned in positive training videos"
        figures["proportions"] = grouped_bars(heading, "share of instances", shares)
    for features, candidates in tables.candidates.fillna({"Cp": 0}).groupby("features", sort=False):
        heading = f"{drawing.title}, {features}: cross-validated mAP"
        figures[f"cross_validation.{features}"] = validation_map(heading, candidates)
    save_figures(figures.items(), folder, drawing, output["pictures"])
