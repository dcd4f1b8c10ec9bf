"""Score a run against judgements.

A trec_eval run or a TRECVID XML run is scored against qrels by AP and infAP:

    vidence evaluate run.txt qrels.txt --depth 2000

A MED detection table is scored against NIST's Ref table by AP and by normalised detection cost (NDC):

    vidence evaluate mine.detection.csv MED11TEST_Ref.csv

A topic that the run does not answer counts 0. One with nothing relevant has no AP and stays out of the mean.
"""

import argparse
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vidence.cli.output import add_force
from vidence.console import counted, say
from vidence.console.text import format_table
from vidence.datasets.formats.med_trials import read_detections, read_reference, read_thresholds, read_trial_index
from vidence.datasets.formats.runs import (
    QRELS_TOPIC_OFFSET,
    Qrels,
    Run,
    ranked_items,
    read_qrels,
    read_trec_run,
    read_xml_runs,
)
from vidence.datasets.reading import Findings, some
from vidence.errors import InputError
from vidence.metrics.detection import actual_ndc, minimum_ndc
from vidence.metrics.ranking import (
    UNJUDGED,
    UNPOOLED,
    average_precision,
    inferred_average_precision,
    mean_average_precision,
)
from vidence.report.overwriting import check_outputs
from vidence.tables.sheets import write_table

Scores = list[dict[str, Any]]
"""The rows of the result. Whole numbers are counts, which the last row adds up, and floats are measures."""

_TABLE_SUFFIXES = (".csv", ".xlsx")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run_file", metavar="RUN", type=Path, help="trec_eval run, TRECVID .xml run or MED detection .csv"
    )
    parser.add_argument("qrels", metavar="QRELS", type=Path, help="qrels, or MED's Ref .csv")
    parser.add_argument("--depth", type=_positive, metavar="N", help="AP of the top N items only (TRECVID: 2000)")
    parser.add_argument("--level", type=_positive, metavar="N", help="the lowest relevant grade in qrels (default: 1)")
    parser.add_argument(
        "--trials", type=Path, metavar="CSV", help="MED's TrialIndex (default: beside the Ref, else ids are Clip.Event)"
    )
    parser.add_argument(
        "--thresholds", type=Path, metavar="CSV", help="MED thresholds (default: beside the detections)"
    )
    parser.add_argument("--output", type=Path, metavar="CSV", help="also write the table here, with every digit")
    add_force(parser)


def run(options: argparse.Namespace) -> int:
    is_med = options.qrels.suffix.lower() in _TABLE_SUFFIXES
    if is_med and options.level:
        raise InputError("--level is for graded qrels, but MED's Ref table has only y and n")
    if not is_med and (options.trials or options.thresholds):
        raise InputError(f"--trials and --thresholds are for MED, but {options.qrels} is not a Ref .csv")
    if is_med:
        options.trials = options.trials or _beside(options.qrels, "Ref.csv", "TrialIndex.csv")
        options.thresholds = options.thresholds or _beside(options.run_file, "detection.csv", "threshold.csv")
    inputs = options.run_file, options.qrels, options.trials, options.thresholds
    check_outputs([options.output], force=options.force, inputs=inputs)
    findings = Findings()
    rows = _score_med(options, findings) if is_med else _score_trec(options, findings)
    for note in findings.notes:
        say(note)
    print(format_table(list(rows[0]), [list(row.values()) for row in rows], decimals=4))
    if options.output:
        try:
            write_table(options.output, list(rows[0]), (row.values() for row in rows))
        except OSError as error:
            raise InputError(f"{options.output}: {error.strerror}") from error
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _score_trec(options: argparse.Namespace, findings: Findings) -> Scores:
    is_xml = options.run_file.suffix.lower() == ".xml"
    with findings.gathering():
        runs = read_xml_runs(options.run_file) if is_xml else {"": read_trec_run(options.run_file)}
    with findings.gathering():
        qrels = read_qrels(options.qrels)
    findings.raise_problems()
    rows: Scores = []
    for name, scores in runs.items():
        if is_xml:
            scores = {_qrels_topic(topic, qrels): items for topic, items in scores.items()}
        _compare_topics(scores, qrels, options, findings)
        topics = _with_mean(_trec_rows(scores, qrels, options.depth, options.level or 1))
        rows += [{"run": name} | row for row in topics] if len(runs) > 1 else topics
    return rows


def _qrels_topic(number: str, qrels: Qrels) -> str:
    forms = (number, str(int(number)), str(int(number) + QRELS_TOPIC_OFFSET)) if number.isdecimal() else ()
    return next((topic for topic in forms if topic in qrels), number)


def _trec_rows(scores: Run, qrels: Qrels, depth: int | None, level: int) -> Scores:
    rows = []
    for topic in _in_order(qrels):
        judged = {item: UNJUDGED if grade < 0 else int(grade >= level) for item, grade in qrels[topic].items()}
        total = sum(judgement > 0 for judgement in judged.values())
        ranked = np.array([judged.get(item, UNPOOLED) for item in ranked_items(scores.get(topic, {}), depth)])
        rows.append(
            {
                "topic": topic,
                "relevant": total,
                "retrieved": len(ranked),
                "found": int(np.count_nonzero(ranked > 0)),
                "AP": average_precision(ranked, -np.arange(len(ranked)), total_relevant=total),
                "infAP": inferred_average_precision(ranked, total_relevant=total),
            }
        )
    return rows


def _score_med(options: argparse.Namespace, findings: Findings) -> Scores:
    threshold_file = options.thresholds
    index = read_trial_index(options.trials) if options.trials else None
    with findings.gathering():
        detections = read_detections(options.run_file, index)
    with findings.gathering():
        reference = read_reference(options.qrels, index)
    with findings.gathering():
        thresholds = read_thresholds(threshold_file) if threshold_file else {}
    findings.raise_problems()
    _compare_topics(detections, reference, options, findings)
    if threshold_file and (lacking := sorted(detections.keys() & reference.keys() - thresholds.keys())):
        raise InputError(f"{threshold_file}: has no threshold for {some(lacking)}")
    rows = []
    for event in _in_order(reference):
        targets, scored = reference[event], detections.get(event, {})
        if scored and (unscored := len(targets.keys() - scored.keys())):
            findings.notes.append(f"{event}: no score for {counted(unscored, 'trial')}, so never detected.")
        if unjudged := len(scored.keys() - targets.keys()):
            findings.notes.append(f"{event}: left out {counted(unjudged, 'trial')} that {options.qrels} lacks.")
        threshold = thresholds.get(event, math.inf) if threshold_file else None
        rows.append({"event": event} | _med_measures(targets, scored, threshold, options.depth))
    return _with_mean(rows)


def _med_measures(
    targets: dict[str, bool], scored: dict[str, float], threshold: float | None, depth: int | None
) -> dict[str, float]:
    relevant = np.array(list(targets.values()))
    scores = np.array([scored.get(clip, -math.inf) for clip in targets])
    total, answered = int(relevant.sum()), np.isfinite(scores)
    measures = {
        "targets": total,
        "non-targets": len(targets) - total,
        "AP": average_precision(relevant[answered], scores[answered], depth=depth, total_relevant=total),
    }
    if threshold is not None:
        cost = actual_ndc(relevant, scores, threshold)
        measures |= {"P_miss": cost.miss, "P_fa": cost.false_alarm, "actual NDC": cost.ndc}
    lowest = minimum_ndc(relevant, scores) if answered.any() else actual_ndc(relevant, scores, math.inf)
    return measures | {"minimum NDC": lowest.ndc}


def _beside(path: Path, ending: str, other_ending: str) -> Path | None:
    other = path.with_name(path.name.removesuffix(ending) + other_ending)
    return other if path.name.endswith(ending) and other.is_file() else None


def _compare_topics(
    scores: Run, judgements: dict[str, dict[str, Any]], options: argparse.Namespace, findings: Findings
) -> None:
    shared = scores.keys() & judgements.keys()
    if not shared:
        raise InputError(f"{options.run_file} answers {some(scores)}, but {options.qrels} judges {some(judgements)}")
    if unanswered := _in_order(judgements.keys() - shared):
        findings.notes.append(f"Not answered by the run, and counted as 0: {some(unanswered)}.")
    if unjudged := _in_order(scores.keys() - shared):
        findings.notes.append(f"Not judged, and left out: {some(unjudged)}.")
    if all(scores[topic].keys().isdisjoint(judgements[topic]) for topic in shared):
        topic = min(shared)
        findings.notes.append(
            f"No item of the run is judged: it has {some(scores[topic])}, not {some(judgements[topic])}."
        )


def _in_order(topics: Iterable[str]) -> list[str]:
    return sorted(topics, key=lambda topic: (len(topic) if topic.isdecimal() else math.inf, topic))


def _with_mean(rows: Scores) -> Scores:
    def overall(values: Sequence[Any]) -> object:
        if isinstance(values[0], str):
            return "all"
        return sum(values) if isinstance(values[0], int) else mean_average_precision(values)

    return [*rows, {column: overall([row[column] for row in rows]) for column in rows[0]}]
