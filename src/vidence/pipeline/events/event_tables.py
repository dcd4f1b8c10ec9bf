"""Write the tables of event detection."""

from pathlib import Path

from vidence.console import counted, say_result, say_warning
from vidence.events.labels import JudgedVideos
from vidence.events.scores import FeatureScores
from vidence.events.tables import CHOICE, FIGURES, NAMES, candidate_table, detector_table, score_table, skipped_table
from vidence.pipeline.events.outputs import EventTables
from vidence.report.tables import by_run, wide_table, write_frame


def run(
    scores: list[FeatureScores],
    test: JudgedVideos,
    methods: list[str],
    rare_events: dict[str, str],
    published: dict[str, float],
    output: dict[str, Path],
) -> EventTables:
    detectors = detector_table(scores, test, methods)
    papers = {run: published[m] for run, m in zip(detectors.run, detectors.method, strict=True) if m in published}
    tables = EventTables(detectors, candidate_table(scores, methods), skipped_table(scores, rare_events), papers)
    wide = wide_table("event", by_run(detectors, "event", "ap"), papers)
    write_frame(output["ap"], detectors[[*NAMES, "ap"]])
    write_frame(output["ap_table"], wide)
    write_frame(output["detectors"], detectors[NAMES + CHOICE + FIGURES])
    write_frame(output["cross_validation"], tables.candidates)
    write_frame(output["skipped"], tables.skipped)
    write_frame(output["test_scores"], score_table(scores, test))
    say_result(f"Test AP ({output['ap_table']})", wide)
    if unscored := detectors.groupby("event").unscored_positives.last().sum():
        say_warning(f"Unread, so counted as missed: {counted(unscored, 'test positive')}. See {output['detectors']}.")
    return tables
