"""Detections as a readable table, CSV rows, JSON and WebVTT. Each takes results one at a time."""

import html
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from vidence.console.text import format_table, printable, valid_unicode
from vidence.detection.results import Finding, VideoResult

INTERVALS_IN_TABLE = 4


def clock(seconds: float) -> str:
    """0:07.5, or 1:02:07.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours_and_minutes = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else str(minutes)
    return f"{hours_and_minutes}:{tenths / 10:04.1f}"


def table_text(result: VideoResult, subject: str, everything: bool) -> str:
    """Each yes, or else the likeliest no."""
    name = printable(result.video)
    if result.duration is None:
        return f"{name}\n  not read: {printable(result.problem)}\n"
    ranked = sorted(result.findings, key=lambda finding: (not finding.decision, -finding.probability))
    shown = ranked if everything else result.found or ranked[:1]
    rows = [(f.label, f.probability, _yes_or_no(f), _when(f)) for f in shown]
    table = format_table((subject, "probability", "decision", "when"), rows).replace("\n", "\n  ")
    about = "; ".join(filter(None, (clock(result.duration), result.problem, result.note)))
    return f"{name} ({about})\n  {table}\n"


def _yes_or_no(finding: Finding) -> str:
    return "yes" if finding.decision else "no"


def _when(finding: Finding) -> str:
    if not finding.decision:
        return ""
    best, rest = finding.intervals[:INTERVALS_IN_TABLE], finding.intervals[INTERVALS_IN_TABLE:]
    return ", ".join(f"{clock(m.start)}-{clock(m.end)}" for m in best) + (f" and {len(rest)} more" if rest else "")


def csv_header(subject: str) -> tuple[str, ...]:
    return "video", subject, "probability", "decision", "start", "end", "other_intervals", "evidence", "problem"


def csv_rows(results: Iterable[VideoResult], labels: Sequence[str]) -> Iterator[tuple]:
    """The first six columns are those of predictions.csv. A video that could not be read keeps its rows, blank."""
    for result in results:
        video, problem = valid_unicode(result.video), valid_unicode(result.problem)
        if not result.findings:
            yield from ((video, label, *[None] * 6, problem) for label in labels)
        for finding in result.findings:
            best, *rest = finding.intervals
            others = "|".join(f"{round(m.start, 3)} to {round(m.end, 3)}" for m in rest)
            answer = finding.probability, _yes_or_no(finding), round(best.start, 3), round(best.end, 3)
            yield video, finding.label, *answer, others, valid_unicode(best.evidence or ""), problem


def json_text(results: Iterable[VideoResult]) -> Iterator[str]:
    """One array, with a line per video, and the fields of the Python results."""
    yield "["
    for number, result in enumerate(results):
        record: dict[str, Any] = asdict(result)
        yield ("," if number else "") + "\n" + json.dumps(record)
    yield "\n]\n"


def vtt_text(result: VideoResult) -> str:
    """Subtitles: a cue for each interval of each yes, on the player's clock."""
    late = result.picture_start
    cues = sorted((late + m.start, late + m.end, f.label, f.probability) for f in result.found for m in f.intervals)
    return "WEBVTT\n" + "".join(
        f"\n{_stamp(round(start * 1000))} --> {_stamp(max(round(end * 1000), round(start * 1000) + 1))}\n"
        f"{html.escape(printable(label), quote=False)} ({probability:.0%})\n"
        for start, end, label, probability in cues
    )


def _stamp(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{rest // 1000:02d}.{rest % 1000:03d}"
