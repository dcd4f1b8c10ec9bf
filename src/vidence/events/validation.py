"""Cross-validation of one event and method."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidence.learn.bags import starts_of
from vidence.learn.mil.pooling import POOLINGS, pool
from vidence.learn.trainer import Cell, Fit, Trainer, linear_scores

FRAME_MEAN = "frame_mean"  # differs from "mean" where that is the score of a pooled histogram
SUMMARIES = (*POOLINGS, FRAME_MEAN)
SECONDS_PER_BATCH = 60  # models are scored many to a pass, but a kill should not cost more than this
VIDEOS_AT_ONCE = 256  # frame scores of a whole fold and grid would take 100 MB at MED11's size


@dataclass(frozen=True)
class HeldOut:
    """What one cell's model, trained without a fold, makes of that fold."""

    scores: np.ndarray
    """Videos x SUMMARIES."""
    collapsed: bool


@dataclass(frozen=True)
class Validation:
    """Some cells of one event, each over all folds."""

    folds: np.ndarray
    """Each video's, or -1 for one that takes no part."""
    results: dict[str, list[tuple[Cell, HeldOut]]]
    """By method."""
    skipped: str = ""
    """Why there are none."""


def validate_fold(
    trainer: Trainer, labels: np.ndarray, held_out: np.ndarray, cells: Sequence[Cell], k: int
) -> Iterator[tuple[Cell, HeldOut]]:
    """Train each cell on the labelled videos outside the mask `held_out`, and score those inside."""
    which = np.flatnonzero(held_out)
    parts = np.split(which, range(VIDEOS_AT_ONCE, len(which), VIDEOS_AT_ONCE))
    batch: dict[Cell, Fit] = {}
    since = time.monotonic()
    for done, (cell, fit) in enumerate(trainer.fit_cells(np.where(held_out, 0, labels).astype(np.int8), cells), 1):
        batch[cell] = fit
        if done == len(cells) or time.monotonic() - since > SECONDS_PER_BATCH:
            pooled = np.concatenate([_pooled(trainer, list(batch.values()), part, k) for part in parts])
            for column, (finished, model) in enumerate(batch.items()):
                yield finished, HeldOut(pooled[:, column], model.collapsed)
            batch, since = {}, time.monotonic()


def _pooled(trainer: Trainer, fits: list[Fit], which: np.ndarray, k: int) -> np.ndarray:
    """Videos x fits x SUMMARIES."""
    scores, starts = trainer.frame_scores(fits, which), starts_of(trainer.bags.lengths[which])
    pooled = {pooling: pool(scores, starts, pooling, k) for pooling in POOLINGS}
    pooled[FRAME_MEAN] = pooled["mean"]
    if trainer.videos:
        pooled["mean"] = linear_scores(trainer.videos, fits, which)
    return np.stack([pooled[summary] for summary in SUMMARIES], axis=-1)
