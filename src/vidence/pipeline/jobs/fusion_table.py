"""Write the members of each late fusion, with their weights."""

from vidence.datasets.sheets import write_table
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output

_COLUMNS = ("method", "event", "feature", "its_method", "C", "Cp", "pooling", "weight")


def run(tables: str, path: str) -> Record:
    members = (
        (detector["method"], detector["event"], *r["features"], r["method"], *r["cell"], r["pooling"], r["weight"])
        for detector in read_output(tables).metadata["detectors"]
        for r in detector["recipes"]
        if "weight" in r
    )
    write_table(path, _COLUMNS, members)
    return output()
