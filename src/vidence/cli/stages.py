"""A run's jobs as stages in users' words, each with its progress."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from vidence.console.progress import Bar, shared_bar
from vidence.console.text import duration

RULES_OF_STAGE = {
    "Fetching encoders": ("weights",),
    "Learning visual words": ("codebook", "lexicons"),
    "Extracting features": ("extract", "encode", "import_ccv", "cuts", "pack_training", "pack_labelled"),
    "Reading keyframes": ("keyframes", "released_features", "keyframe_words", "subshot_frames", "embed_keyframes"),
    "Cross-validating events": ("cross_validate",),
    "Training event detectors": ("refit", "fuse", "final_model"),
    "Training concept detectors": ("subshots", "train_concepts", "chain_detectors", "released_models", "concept_model"),
    "Scoring videos": ("score", "predict", "score_concepts", "concept_runs", "chain_runs", "named_index"),
    "Reproducing published tables": ("published_row",),
}
_OTHER_RULES = "Writing results"
_STAGE_OF_RULE = {rule: stage for stage, rules in RULES_OF_STAGE.items() for rule in rules}
_JOBS_SHOWN_PER_STAGE = 3


class _Running(NamedTuple):
    stage: str
    progress_file: Path
    since: float


class Stages:
    def __init__(self, rules_of_jobs: Iterable[str]) -> None:
        totals = Counter(map(stage_of, rules_of_jobs))
        self._totals = {stage: totals[stage] for stage in (*RULES_OF_STAGE, _OTHER_RULES) if totals[stage]}
        self._running: dict[int, _Running] = {}
        self._spans: dict[str, list[tuple[float, float]]] = defaultdict(list)
        """When each finished job began and ended."""

    def start(self, job: int, rule: str, progress_file: Path) -> None:
        self._running[job] = _Running(stage_of(rule), progress_file, time.monotonic())

    def drop(self, job: int) -> None:
        self._running.pop(job, None)

    def finish(self, job: int) -> str | None:
        """A line to print, if the job was the last of its stage."""
        if job not in self._running:
            return None
        stage, _, since = self._running.pop(job)
        spans = self._spans[stage]
        spans.append((since, time.monotonic()))
        return f"{stage}: done in {duration(_seconds_covered(spans))}" if len(spans) == self._totals[stage] else None

    def bars(self) -> Iterator[Bar]:
        """One for each unfinished stage, which counts jobs, and below it those of its oldest running jobs."""
        for stage, total in self._totals.items():
            if (done := len(self._spans[stage])) < total:
                running = [job for job in self._running.values() if job.stage == stage]
                yield Bar(stage, done, total, self._seconds_left(stage, running), waiting=not running)
                shared = (shared_bar(job.progress_file) for job in running[:_JOBS_SHOWN_PER_STAGE])
                yield from (bar._replace(title=f"  {bar.title}") for bar in shared if bar)

    def _seconds_left(self, stage: str, running: list[_Running]) -> float | None:
        """If its other jobs take as long as the finished ones did. Unknown once they have taken longer."""
        if not running or not (spans := self._spans[stage]):
            return None
        remaining, now = self._totals[stage] - len(spans), time.monotonic()
        work = remaining * fmean(end - start for start, end in spans) - sum(now - job.since for job in running)
        return work / min(remaining, len(self._running)) if work > 0 else None


def stage_of(rule: str) -> str:
    return _STAGE_OF_RULE.get(rule, _OTHER_RULES)


def _seconds_covered(spans: Iterable[tuple[float, float]]) -> float:
    """Stages take turns, so the time from a stage's first job to its last would count the others' too."""
    covered = reached = 0.0
    for start, end in sorted(spans):
        covered += max(0, end - max(start, reached))
        reached = max(reached, end)
    return covered
