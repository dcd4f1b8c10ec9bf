"""Write how well each detector places its event in the test videos."""

from pathlib import Path

from vidence.events.localisation import MEASURES
from vidence.events.tables import NAMES
from vidence.pipeline.events.outputs import EventTables
from vidence.report.tables import write_frame


def run(tables: EventTables, output: dict[str, Path]) -> None:
    write_frame(output["localisation"], tables.detectors.loc[tables.detectors.has_intervals, [*NAMES, *MEASURES]])
