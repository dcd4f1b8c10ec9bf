"""Write how well each detector places its event in the test videos."""

from vidence.datasets.sheets import write_table
from vidence.events.localisation import MEASURES
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output

_COLUMNS = ("features", "method", "event", *MEASURES)


def run(tables: str, path: str) -> Record:
    located = (d | d["localisation"] for d in read_output(tables).metadata["detectors"] if d["localisation"])
    write_table(path, _COLUMNS, ([detector.get(column) for column in _COLUMNS] for detector in located))
    return output()
