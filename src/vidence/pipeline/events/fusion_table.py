"""Write the members of each late fusion, with their weights."""

from pathlib import Path

from vidence.events.scores import FeatureScores
from vidence.events.tables import fusion_table
from vidence.report.tables import write_frame


def run(scores: FeatureScores, methods: list[str], output: dict[str, Path]) -> None:
    write_frame(output["members"], fusion_table(scores, methods))
