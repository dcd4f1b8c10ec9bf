"""Evaluate every run on the test shots, and write the tables and the run files."""

from pathlib import Path

import numpy as np

from vidence.concepts.evaluation import JudgedShots
from vidence.concepts.exchange.submissions import qrels_of, topic_table, write_runs
from vidence.concepts.runs import Runs
from vidence.concepts.summary import BankSummary
from vidence.concepts.tables import (
    ConceptTables,
    cell_table,
    detector_table,
    measure_table,
    skipped_table,
    subshot_table,
)
from vidence.console import counted, say_result, say_warning
from vidence.datasets.formats.runs import Qrels, write_qrels
from vidence.datasets.reading import some
from vidence.report.tables import by_run, wide_table, write_frame

_ROWS_PRINTED = 40


def run(
    baseline: Runs,
    chain: dict[str, np.ndarray] | None,
    summary: BankSummary,
    qrels: Qrels,
    numbers: dict[str, int],
    measure: str,
    depth: int | None,
    output: dict[str, Path],
) -> ConceptTables:
    test = JudgedShots(baseline.with_runs(chain), qrels)
    measure = test.usual_measure() if measure == "auto" else measure
    measures, cells, topics = measure_table(test, depth), cell_table(summary.detectors), topic_table(test, numbers)
    tables = ConceptTables(measure, depth, measures, detector_table(summary.detectors), skipped_table(summary.skipped))
    wide = wide_table("concept", by_run(measures, "concept", measure))
    write_frame(output["ap"], measures[["run", "concept"]].assign(ap=measures[measure]))
    write_frame(output["ap_table"], wide)
    write_frame(output["measures"], measures)
    write_frame(output["detectors"], tables.detectors)
    write_frame(output["cross_validation"], cells)
    write_frame(output["skipped"], tables.skipped)
    write_frame(output["subshots"], subshot_table(baseline.subshots))
    write_frame(output["topics"], topics)
    write_qrels(output["qrels"], qrels_of(test, topics))
    write_runs(output["qrels"].parent, test, topics, depth)

    title = f"Test {tables.measure_name} ({output['ap_table']})"
    say_result(title, wide if len(wide) <= _ROWS_PRINTED else wide[-1:])
    if summary.skipped:
        say_warning(
            f"Skipped for too few examples: {counted(len(summary.skipped), 'concept')}. See {output['skipped']}."
        )
    if untested := sorted(set(cells.concept[cells.cv_ap.isna()])):
        say_warning(
            f"All training positives, or all negatives, of {some(untested)} lie in one group, so nothing could be "
            "cross-validated: the middle of the grid is used, and scores on the train partition say little. "
            "Annotate them in further videos or groups."
        )
    if lost := sum(truth.unscored for truth in test.truths.values()):
        say_warning(f"Unread, so counted as missed: {counted(lost, 'test positive')}. See {output['measures']}.")
    return tables
