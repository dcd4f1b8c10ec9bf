"""Compare the multi-granular ∝SVM with several sets of granularities."""

from pathlib import Path

from vidence.console import say_result
from vidence.events.labels import JudgedVideos
from vidence.events.scores import FeatureScores
from vidence.events.tables import CHOICE, NAMES, detector_table
from vidence.pipeline.facts import Drawing
from vidence.pipeline.report.figures import save_figures
from vidence.report.drawing import grouped_bars
from vidence.report.tables import by_run, wide_table, write_frame


def run(scores: FeatureScores, test: JudgedVideos, sets: list[str], drawing: Drawing, output: dict[str, Path]) -> None:
    detectors = detector_table([scores], test, sets)
    write_frame(output["detectors"], detectors[[*NAMES, *CHOICE, "ap"]].rename(columns={"method": "granularities"}))
    write_frame(output["cv_ap_table"], wide_table("event", by_run(detectors, "event", "cv_ap")))
    aps = by_run(detectors, "event", "ap")
    write_frame(output["ap_table"], wide := wide_table("event", aps))
    figure = grouped_bars(f"{drawing.title}: test AP by granularities", "average precision", aps)
    save_figures([("ap", figure)], output["ap_table"].parent, drawing)
    say_result(f"Test AP by granularities ({output['ap_table']})", wide)
