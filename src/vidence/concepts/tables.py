"""The tables of a concept bank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from vidence.concepts.evaluation import JudgedShots, Measures
from vidence.concepts.subshots import Subshots
from vidence.concepts.summary import DetectorSummary
from vidence.console import counted

_MEASURE_NAMES = {"ap": "AP", "infap": "infAP"}


@dataclass(frozen=True)
class ConceptTables:
    measure: str
    """The column of `measures` that stands for AP."""
    depth: int | None
    measures: pd.DataFrame
    detectors: pd.DataFrame
    skipped: pd.DataFrame

    @property
    def measure_name(self) -> str:
        return _MEASURE_NAMES[self.measure] + (f" of the top {counted(self.depth, 'shot')}" if self.depth else "")


def measure_table(test: JudgedShots, depth: int | None) -> pd.DataFrame:
    rows = [
        (run, concept, *truth.measures(test.names, test.scores(run, concept), depth))
        for run in test.runs
        for concept, truth in test.truths.items()
    ]
    return pd.DataFrame(rows, columns=["run", "concept", *Measures._fields])


def detector_table(detectors: Sequence[DetectorSummary]) -> pd.DataFrame:
    return pd.DataFrame(map(vars, detectors)).drop(columns="grid")


def cell_table(detectors: Sequence[DetectorSummary]) -> pd.DataFrame:
    rows = [(detector.feature, detector.concept, *cell) for detector in detectors for cell in detector.grid]
    return pd.DataFrame(rows, columns=["feature", "concept", "C", "gamma", "cv_ap"])


def skipped_table(causes: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame(list(causes.items()), columns=["concept", "cause"])


def subshot_table(subshots: Subshots) -> pd.DataFrame:
    columns = ["video", "name", "shot", "split", "start", "end", "keyframe_time"]
    return pd.DataFrame(subshots.arrays(), columns=columns).rename(columns={"name": "subshot"})
