"""NIST's MED files of trials, each a clip and an event: references, detections and thresholds."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from vidence.datasets.reading import Findings
from vidence.errors import InputError
from vidence.tables.sheets import place, read_table, write_table

Trial = tuple[str, str]
"""A clip id and an event id."""
_TARGET = {"y": True, "Y": True, "n": False, "N": False}
_Value = TypeVar("_Value")


def read_trial_index(path: Path) -> dict[str, Trial]:
    columns = read_table(path, ("TrialID", "ClipID", "EventID")).columns
    return dict(zip(columns["TrialID"], zip(columns["ClipID"], columns["EventID"], strict=True), strict=True))


def read_reference(path: Path, index: Mapping[str, Trial] | None = None) -> dict[str, dict[str, bool]]:
    """Event -> clip -> whether it is a target. Without an index, a trial id is `<ClipID>.<EventID>`."""
    return _read_trials(path, "Targ", _is_target, index)


def read_detections(path: Path, index: Mapping[str, Trial] | None = None) -> dict[str, dict[str, float]]:
    """Event -> clip -> score."""
    return _read_trials(path, "Score", _number, index)


def read_thresholds(path: Path) -> dict[str, float]:
    table, findings = read_table(path, ("EventID", "DetectionThreshold")), Findings()
    thresholds = {}
    for row in table.rows:
        if (event := row.cells["EventID"]) in thresholds:
            findings.problems.append(f"{table.at(row)}: a second threshold for {event!r}")
        try:
            thresholds[event] = _number(row.cells["DetectionThreshold"])
        except ValueError as error:
            findings.problems.append(f"{table.at(row)}: DetectionThreshold {error}")
    findings.raise_problems()
    return thresholds


def write_detections(
    path: Path, scores: Mapping[str, Mapping[str, float]], index: Mapping[str, Trial] | None = None
) -> None:
    """`<id>.detection.csv` from event -> clip -> score in [0, 1]. Trials take their ids from `index`."""
    ids = {trial: name for name, trial in (index or {}).items()}
    rows = [
        (ids.get((clip, event), f"{clip}.{event}"), float(score))
        for event in sorted(scores)
        for clip, score in sorted(scores[event].items())
    ]
    if not all(0 <= score <= 1 for _, score in rows):
        raise ValueError("NIST's detection scores must lie between 0 and 1")
    write_table(path, ("TrialID", "Score"), rows, quote_all=True)


def write_thresholds(path: Path, thresholds: Mapping[str, float]) -> None:
    """`<id>.threshold.csv`, with blank times. NIST's MED12 profile needs EAGTPT, and its MED11 profile ignores it."""
    rows = ((event, thresholds[event], None, None) for event in sorted(thresholds))
    write_table(path, ("EventID", "DetectionThreshold", "DetectionTPT", "EAGTPT"), rows, quote_all=True)


def _is_target(cell: str) -> bool:
    if cell not in _TARGET:
        raise ValueError(f"is {cell!r}, but must be y or n")
    return _TARGET[cell]


def _number(cell: str) -> float:
    try:
        number = float(cell.replace(",", "."))  # scores stay below a thousand, so a comma is a decimal mark
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"is {cell!r}, but must be a number")
    return number


def _read_trials(
    path: Path, column: str, parse: Callable[[str], _Value], index: Mapping[str, Trial] | None
) -> dict[str, dict[str, _Value]]:
    table, findings = read_table(path, ("TrialID", column)), Findings()
    events: dict[str, dict[str, _Value]] = defaultdict(dict)
    for line, trial, cell in zip(table.lines, table.columns["TrialID"], table.columns[column], strict=True):
        clip, event = trial.rpartition(".")[::2] if index is None else index.get(trial, ("", ""))
        if not clip and index is None:
            raise InputError(
                f"{place(path, line)}: {trial!r} is not <ClipID>.<EventID>, so a TrialIndex table is needed"
            )
        if not clip:
            findings.problems.append(f"{place(path, line)}: the trial {trial!r} is not in the TrialIndex table")
            continue
        clips = events[event]
        if clip in clips:
            findings.problems.append(f"{place(path, line)}: the trial {trial!r} is listed twice")
        try:
            clips[clip] = parse(cell)
        except ValueError as error:
            findings.problems.append(f"{place(path, line)}: {column} {error}")
    if not table.lines:
        findings.problems.append(f"{path}: lists no trials")
    findings.raise_problems()
    return dict(events)
