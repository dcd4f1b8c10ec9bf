"""Write the tables of event detection."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from vidence.datasets.sheets import write_table
from vidence.metrics.ranking import average_precision
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_given, read_output
from vidence.pipeline.progress import say
from vidence.report.tables import PUBLISHED, format_table, wide_table

_NAMES = ("features", "method", "event")
_CHOICE = ("C", "Cp", "pooling", "cv_ap")
_TEST = ("ap", "test_positives", "unscored_positives", "ap_of_scored")


def run(
    refits: list[str],
    scores: list[str],
    test: str,
    methods: list[str],
    skipped: dict[str, str],
    published: dict[str, float],
    folder: str,
) -> Record:
    truth, selections = read_given(test)["videos"], [read_output(refit).metadata for refit in refits]
    detectors, score_columns = tested_detectors(scores, truth)
    features = list(dict.fromkeys(selection["features"] for selection in selections))
    detectors.sort(key=lambda d: (features.index(d["features"]), methods.index(d["method"]), d["event"]))

    def write(name: str, columns: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
        write_table(Path(folder, name), columns, ([row.get(column) for column in columns] for row in rows))

    write("ap.csv", (*_NAMES, "ap"), detectors)
    write("detectors.csv", (*_NAMES, *_CHOICE, "positive_share", "converged", *_TEST), detectors)
    candidates = [
        {"features": selection["features"], "method": method, "event": selection["event"], **candidate}
        for selection in selections
        for method in methods
        for candidate in sorted(selection["candidates"].get(method, []), key=lambda c: (c["C"], c["Cp"], c["pooling"]))
    ]
    write("cross_validation.csv", (*_NAMES, *_CHOICE, "collapsed"), candidates)
    left_out = [{"event": event, "cause": cause} for event, cause in skipped.items()] + [
        {"features": selection["features"], "method": method, "event": selection["event"], "cause": cause}
        for selection in selections
        for method, cause in selection["skipped"].items()
    ]
    write("skipped.csv", (*_NAMES, "cause"), left_out)
    rows = ([video, *(column.get(video) for column in score_columns.values())] for video in truth)
    write_table(Path(folder, "test_scores.csv"), ("video", *score_columns), rows)

    aps: dict[str, dict[str, float]] = {}
    for detector in detectors:
        run_name = detector["method"] if len(features) == 1 else f"{detector['features']}/{detector['method']}"
        aps.setdefault(run_name, {})[detector["event"]] = detector["ap"]
        detector["run"] = run_name
    header, table = wide_table("event", aps)
    published_runs = {d["run"]: published[d["method"]] for d in detectors if d["method"] in published}
    if published_runs:
        table.append([PUBLISHED, *(published_runs.get(run_name, math.nan) for run_name in aps)])
    write_table(Path(folder, "ap_table.csv"), header, table)
    say(f"Test AP ({folder}/ap_table.csv)\n{format_table(header, table)}")
    if unscored := sum({d["event"]: d["unscored_positives"] for d in detectors}.values()):
        say(f"{unscored} test positives are missing or unreadable, and count as misses. See {folder}/detectors.csv.")
    return output(aps=aps, published=published_runs, detectors=detectors, candidates=candidates, skipped=left_out)


def tested_detectors(
    scores: list[str], truth: dict[str, Any]
) -> tuple[list[dict[str, Any]], dict[str, dict[str, float]]]:
    """Each detector's description with its test figures, and its scores by video."""
    detectors, score_columns = [], {}
    for metadata, arrays in map(read_output, scores):
        for detector, column in zip(metadata["detectors"], arrays["scores"].T, strict=True):
            choice, by_video = detector["choice"], dict(zip(metadata["videos"], column.tolist(), strict=True))
            detectors.append(detector | choice | _test_figures(choice["event"], by_video, truth))
            score_columns["/".join(choice[name] for name in _NAMES)] = by_video
    return detectors, score_columns


def _test_figures(event: str, scores: dict[str, float], truth: dict[str, Any]) -> dict[str, float]:
    """A positive that could not be scored counts as never found."""
    judged = {video: event in about["labels"] for video, about in truth.items() if event not in about["ignored_for"]}
    scored = [video for video in judged if video in scores]
    relevant, values = np.array([judged[v] for v in scored], bool), np.array([scores[v] for v in scored])
    positives = sum(judged.values())
    return {
        "ap": average_precision(relevant, values, total_relevant=positives),
        "test_positives": positives,
        "unscored_positives": positives - int(relevant.sum()),
        "ap_of_scored": average_precision(relevant, values),
    }
