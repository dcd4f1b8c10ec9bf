"""Evaluate every run on the test shots, and write the tables and the run files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vidence.concepts.evaluation import Truth
from vidence.console import say
from vidence.datasets.collection import TEST
from vidence.datasets.formats.runs import QRELS_TOPIC_OFFSET, write_qrels, write_trec_run, write_xml_run
from vidence.datasets.reading import some
from vidence.metrics.ranking import UNJUDGED, trec_order
from vidence.pipeline.concepts.outputs import (
    BaselineRuns,
    ConceptTables,
)
from vidence.report.tables import by_run, format_frame, wide_table, write_frame
from vidence.tables.sheets import write_table

MEASURE_NAMES = {"ap": "AP", "infap": "infAP"}
SUBMISSION_DEPTH = 2000
_MEASURES = ("ap", "infap", "test_positives", "unscored_positives", "ap_of_scored")
_ROWS_PRINTED = 40


def run(
    baseline: BaselineRuns,
    chain: dict[str, np.ndarray] | None,
    qrels: dict[str, dict[str, int]],
    numbers: dict[str, int],
    measure: str,
    depth: int | None,
    output: dict[str, Path],
) -> ConceptTables:
    table, skipped, folder = baseline.with_chain(chain), baseline.bank.skipped, output["ap"].parent
    rows = np.flatnonzero(table.subshots.split == TEST)
    test, unscored = table.subshots[rows], baseline.unscored_in_test
    shots = test.shot[test.firsts]
    columns = {concept: column for column, concept in enumerate(table.concepts) if not qrels or concept in qrels}
    truths = {
        concept: Truth.of_qrels(shots, qrels[concept])
        if qrels
        else Truth.of_labels(test, table.labels[rows, column], unscored.get(concept, 0))
        for concept, column in columns.items()
    }
    if measure == "auto":
        measure = "infap" if any(UNJUDGED in judgements.values() for judgements in qrels.values()) else "ap"
    numbers = numbers or {concept: number for number, concept in enumerate(table.concepts, 1)}
    numbers = {concept: number for concept, number in numbers.items() if concept in columns}

    results: list[dict[str, Any]] = []
    files = Path(folder, "runs")
    for name, matrix in table.scores.items():
        scores = {concept: test.shot_maxima(matrix[rows, column]) for concept, column in columns.items()}
        results += [{"run": name, "concept": c, **truths[c].measures(shots, scores[c], depth)} for c in columns]
        _write_run(files, name, shots, {number: scores[c] for c, number in numbers.items()}, depth or SUBMISSION_DEPTH)
    topics = {str(n + QRELS_TOPIC_OFFSET): qrels.get(c) or _qrels(shots, truths[c]) for c, n in numbers.items()}
    write_qrels(files / "qrels.txt", topics)
    write_table(
        files / "topics.csv", ("concept", "number", "topic"), map(lambda n, t: (*n, t), numbers.items(), topics)
    )

    def write(name: str, header: tuple[str, ...], records: Iterable[Mapping[str, Any]]) -> None:
        write_table(Path(folder, name), header, ([record.get(key) for key in header] for record in records))

    write("ap.csv", ("run", "concept", "ap"), (result | {"ap": result[measure]} for result in results))
    write("measures.csv", ("run", "concept", *_MEASURES), results)
    write("skipped.csv", ("concept", "cause"), ({"concept": c, "cause": why} for c, why in skipped.items()))
    detectors = baseline.bank.detectors
    write("detectors.csv", ("feature", "concept", "C", "gamma", "support_vectors", "train_positives"), detectors)
    cells = (d | {"C": C, "gamma": gamma, "cv_ap": ap} for d in detectors for C, gamma, ap in d.get("grid", ()))
    write("cross_validation.csv", ("feature", "concept", "C", "gamma", "cv_ap"), cells)
    measures = pd.DataFrame(results, columns=["run", "concept", *_MEASURES])
    wide = wide_table("concept", aps := by_run(measures, "concept", measure))
    write_frame(output["ap_table"], wide)

    label = MEASURE_NAMES[measure] + (f" of the top {depth:,} shots" if depth else "")
    printed = format_frame(wide if len(wide) <= _ROWS_PRINTED else wide[-1:])
    say(f"Test {label} ({folder}/ap_table.csv)\n{printed}")
    if skipped:
        say(f"{len(skipped)} concepts have too few examples and are skipped. See {folder}/skipped.csv.")
    if untested := sorted({d["concept"] for d in detectors if "grid" in d and np.isnan(d["grid"][0][2])}):
        say(
            f"All training positives, or all negatives, of {some(untested)} lie in one group, so nothing could be "
            "cross-validated: the middle of the grid is used, and scores on the train partition say little. "
            "Annotate them in further videos or groups."
        )
    if lost := sum(truth.unscored for truth in truths.values()):
        say(f"{lost} test positives are missing or unreadable, and count as misses. See {folder}/measures.csv.")
    return ConceptTables(label, aps, results, skipped)


def _write_run(folder: Path, name: str, shots: np.ndarray, scores: dict[int, np.ndarray], depth: int) -> None:
    top = {}
    for number, values in scores.items():
        best = trec_order(shots, values, depth)
        top[number] = dict(zip(shots[best].tolist(), values[best].tolist(), strict=True))
    write_trec_run(folder / f"{name}.txt", {str(n + QRELS_TOPIC_OFFSET): items for n, items in top.items()}, name)
    write_xml_run(folder / f"{name}.xml", {str(n): items for n, items in top.items()}, name, depth)


def _qrels(shots: np.ndarray, truth: Truth) -> dict[str, int]:
    unscored = {f"unscored_{n + 1}": 1 for n in range(truth.unscored)}
    return dict(zip(shots.tolist(), truth.judgements.tolist(), strict=True)) | unscored
