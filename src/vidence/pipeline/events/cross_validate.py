"""Cross-validate a bundle of (method, C, Cp) cells of one event."""

from typing import Any

import numpy as np

from vidence.console.progress import Progress
from vidence.events.aligned_packs import AlignedPacks
from vidence.events.labels import EventLabels
from vidence.events.packs import Pack
from vidence.events.validation import SUMMARIES, HeldOut, Validation, validate_fold
from vidence.fingerprint import array_digest, digest
from vidence.learn.folds import TooFewGroupsError, video_folds
from vidence.learn.trainer import Cell
from vidence.pipeline.engine.shards import Shard
from vidence.pipeline.events.cached_learner import CachedLearner


def run(
    packs: list[Pack],
    cuts: list[Shard],
    groups: dict[str, str],
    event: str,
    truth: EventLabels,
    methods: dict[str, dict[str, Any]],
    cells: dict[str, list[Cell]],
    folds: int,
    seed: int,
    k: int,
) -> Validation:
    """`methods` has each method's settings, and `cells` those of its cells that this job is to try."""
    videos = AlignedPacks(packs)
    labels = videos.labels(truth)
    fold_of, used = np.full(len(labels), -1), np.flatnonzero(labels)
    try:
        fold_of[used] = video_folds([groups[videos.videos[n]] for n in used], labels[used] > 0, folds, seed)
    except TooFewGroupsError as error:  # the plan could not know which videos are unreadable
        return Validation(fold_of, {}, skipped=str(error))
    results = {}
    for name, grid in cells.items():
        learner = CachedLearner(title := f"{event}, {name}", videos, methods[name], cuts)
        results[name] = _validate(learner, labels, fold_of, grid, k, Progress(f"{title}, fits", len(grid) * folds))
    return Validation(fold_of, results)


def _validate(
    learner: CachedLearner, labels: np.ndarray, fold_of: np.ndarray, grid: list[Cell], k: int, progress: Progress
) -> list[tuple[Cell, HeldOut]]:
    journal = learner.cache("cells", labels, validate_fold.__module__)
    pooled = {cell: np.zeros((len(labels), len(SUMMARIES))) for cell in grid}
    collapsed = set()
    for fold in range(fold_of.max() + 1):
        held_out = fold_of == fold
        keys = {cell: digest(cell, k, array_digest(held_out)) for cell in grid}
        records = {cell: record for cell in grid if (record := journal.get(keys[cell]))}
        for _ in records:
            progress.advance(reused=True)
        if missing := [cell for cell in grid if cell not in records]:
            for cell, result in validate_fold(learner.trainer, labels, held_out, missing, k):
                about = {"collapsed": bool(result.collapsed)}
                records[cell] = journal.put(keys[cell], about, {"scores": result.scores})
                progress.advance()
        for cell, record in records.items():
            pooled[cell][held_out] = record.arrays["scores"]
        collapsed |= {cell for cell, record in records.items() if record.metadata["collapsed"]}
    return [(cell, HeldOut(pooled[cell], cell in collapsed)) for cell in grid]
