"""Cross-validate a bundle of (method, C, Cp) cells of one event."""

from typing import Any

import numpy as np

from vidence.datasets.split import TooFewGroupsError, assign_folds
from vidence.events.validation import SUMMARIES, Cell, validate_fold
from vidence.fingerprint import array_digest, digest
from vidence.pipeline.aligned_packs import AlignedPacks
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_given
from vidence.pipeline.progress import Progress
from vidence.pipeline.training import Learner


def run(
    packs: list[str],
    cuts: list[str],
    groups: str,
    event: str,
    truth: dict[str, list[str]],
    work: list[dict],
    folds: int,
    seed: int,
    k: int,
) -> Record:
    """Each item of `work` has a method's `name`, its `settings` and some `cells`."""
    videos, group_of = AlignedPacks(packs), read_given(groups)
    labels = videos.labels(**truth)
    fold_of, used = np.full(len(labels), -1), np.flatnonzero(labels)
    try:
        fold_of[used] = assign_folds([group_of[videos.videos[n]] for n in used], labels[used] > 0, folds, seed)
    except TooFewGroupsError as error:  # the plan could not know which videos are unreadable
        return output(skipped=str(error))

    cells: list[dict[str, Any]] = []
    scores = []
    for method in work:
        grid = [(C, Cp) for C, Cp in method["cells"]]
        progress = Progress(f"{event}, {method['name']}, fits", len(grid) * folds)
        pooled, collapsed = _validate(Learner(videos, method["settings"], cuts), labels, fold_of, grid, k, progress)
        cells += [{"method": method["name"], "cell": cell, "collapsed": cell in collapsed} for cell in grid]
        scores += [pooled[cell] for cell in grid]
    return output({"scores": np.array(scores), "folds": fold_of}, cells=cells)


def _validate(
    learner: Learner, labels: np.ndarray, fold_of: np.ndarray, grid: list[Cell], k: int, progress: Progress
) -> tuple[dict[Cell, np.ndarray], set[Cell]]:
    journal = learner.journal("cells", labels, "vidence.events.validation")
    pooled = {cell: np.zeros((len(labels), len(SUMMARIES))) for cell in grid}
    collapsed = set()
    for fold in range(fold_of.max() + 1):
        held_out = fold_of == fold
        keys = {cell: digest(cell, k, array_digest(held_out)) for cell in grid}
        records = {cell: record for cell in grid if (record := journal.get(keys[cell]))}
        for _ in records:
            progress.advance(reused=True)
        if missing := [cell for cell in grid if cell not in records]:
            for cell, result in validate_fold(learner.trainer, learner.packs.bags, labels, held_out, missing, k):
                records[cell] = journal.put(
                    keys[cell], {"collapsed": bool(result.collapsed)}, {"scores": result.scores}
                )
                progress.advance()
        for cell, record in records.items():
            pooled[cell][held_out] = record.arrays["scores"]
        collapsed |= {cell for cell, record in records.items() if record.metadata["collapsed"]}
    return pooled, collapsed
