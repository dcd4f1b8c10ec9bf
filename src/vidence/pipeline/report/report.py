"""Write report.html."""

import json
from pathlib import Path

import numpy as np

from vidence.concepts.evaluation import JudgedShots
from vidence.concepts.runs import Runs
from vidence.concepts.tables import ConceptTables
from vidence.console import say
from vidence.events.labels import JudgedVideos
from vidence.events.scores import FeatureScores
from vidence.pipeline.concepts.for_report import concept_task
from vidence.pipeline.events.for_report import event_task
from vidence.pipeline.events.outputs import EventTables
from vidence.pipeline.facts import Listing
from vidence.report.html.page import write_page
from vidence.tables.sheets import read_table


def run(
    videos: Listing,
    statuses: Path,
    provenance: Path,
    event_tables: EventTables | None,
    scores: list[FeatureScores],
    test: JudgedVideos | None,
    concept_tables: ConceptTables | None,
    baseline: Runs | None,
    chain: dict[str, np.ndarray] | None,
    qrels: dict[str, dict[str, int]] | None,
    name: str,
    caption: str,
    titles: dict[str, str],
    keyframes: dict[str, dict[str, str]],
    seed: int,
    output: dict[str, Path],
) -> None:
    tasks = []
    if event_tables and test:
        tasks.append(event_task(videos, event_tables, scores, test, titles))
    if concept_tables and baseline:
        shots = JudgedShots(baseline.with_runs(chain), qrels or {})
        tasks.append(concept_task(videos, concept_tables, shots, keyframes))
    rows = [row.cells for row in read_table(statuses, ("video", "split", "status", "cause")).rows]
    write_page(output["page"], name, caption, tasks, rows, json.loads(provenance.read_bytes()), seed)
    say(f"The report is {output['page']}")
