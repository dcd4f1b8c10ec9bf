"""The last words of a run: its results, what went wrong, and what to open next."""

import math
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidence.console import Remarks, remarks
from vidence.console.text import format_table, printable
from vidence.pipeline.engine import launching
from vidence.pipeline.engine.folders import RESULTS
from vidence.pipeline.engine.remarks import read_remarks

WARNINGS_PER_RULE, WARNINGS_OF_THE_PLAN = 5, 20
_NEXT_STEPS = {
    "report": "open {dataset}/report.html in a browser",
    "final_model": "vidence detect {dataset}/events/model VIDEO",
    "concept_model": "vidence detect {dataset}/concepts/model VIDEO",
    "concept_runs": 'vidence search --index {dataset} "WORDS"',
    "named_index": 'vidence search --index {dataset} "WORDS"',
}


def print_ending(workflow: Any, *, succeeded: bool = True) -> None:
    """Of all jobs that the targets need, whether this run did them or an earlier one."""
    place = {rule.name: number for number, rule in enumerate(workflow.rules)}
    jobs = [job for job in workflow.dag.jobs if job.input.get("order")]
    jobs.sort(key=lambda job: (job.wildcards.dataset, place[job.rule.name], job.input.order))
    said = [(job.rule.name, read_remarks(job.input.order)) for job in jobs]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    parts = [
        f"{printable(title)}\n{format_table(header, rows, width=width)}"
        for _, its in said
        for title, header, rows in its.results
    ]
    parts.append(_listed("Warnings and notes", _warnings([("", remarks), *said])))
    if any(parts) and workflow.overwrite_workdir:
        parts.append(printable(f"The paths above start at {Path.cwd()}"))
    if succeeded:
        parts.append(_listed("Next", _next_steps(workflow, jobs)))
    print("".join(f"\n{part}\n" for part in parts if part), end="", flush=True)


def end_plain_run(workflow: Any) -> None:
    """For `onsuccess`. `vidence run` prints the ending itself, after Snakemake's last words."""
    if launching.on_start is None:
        print_ending(workflow)


def as_users_path(workflow: Any, path: str) -> str:
    """A path of the run, for a shell in the folder where the user started it."""
    return shlex.quote(str(Path(path).absolute()) if workflow.overwrite_workdir else path)


def _listed(title: str, lines: Iterable[str]) -> str:
    body = "".join(f"\n  {printable(line)}" for text in lines for line in text.split("\n"))
    return body and f"{title}:{body}"


def _warnings(said: Iterable[tuple[str, Remarks]]) -> Iterator[str]:
    """Each once, and few of each rule, so that a thousand unreadable videos cannot hide a skipped event."""
    rule_of: dict[str, str] = {}
    for rule, its in said:
        for warning in its.warnings:
            rule_of.setdefault(warning, rule)
    by_rule = defaultdict(list)
    for warning, rule in rule_of.items():
        by_rule[rule].append(warning)
    for rule, warnings in by_rule.items():
        shown = WARNINGS_PER_RULE if rule else WARNINGS_OF_THE_PLAN
        yield from warnings[:shown]
        if hidden := len(warnings[shown:]):
            yield f"... and {hidden:,} more, " + (f"in the logs of the rule {rule}" if rule else "printed at the start")


def _next_steps(workflow: Any, jobs: list[Any]) -> Iterable[str]:
    return dict.fromkeys(
        step.format(dataset=as_users_path(workflow, f"{RESULTS}/{job.wildcards.dataset}"))
        for rule, step in _NEXT_STEPS.items()
        for job in jobs
        if job.rule.name == rule
    )
