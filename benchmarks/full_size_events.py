"""MED12's size on generated bags, in two processes: `python -m benchmarks.full_size_events`.

3,878 training videos of 79 frames on average, 25 events, the 5x5 grid of `multi_psvm` in 3 folds, refits and test
scores, through the functions that the workflow's jobs call.
"""

import resource
import time
from multiprocessing import get_context

import numpy as np

from benchmarks.generated_bags import generate_bags, generate_labels
from vidence.config.events import PAPER_GRID
from vidence.events.selection import rank_candidates
from vidence.events.validation import SUMMARIES, HeldOut, validate_fold
from vidence.learn.bags import Bags
from vidence.learn.folds import video_folds
from vidence.learn.mil.pooling import frame_scores, pool
from vidence.learn.trainer import Trainer
from vidence.metrics.ranking import average_precision

TRAIN, TEST, EVENTS, FOLDS = 3878, 1938, 25, 3
GRID = [(C, Cp) for C in PAPER_GRID for Cp in PAPER_GRID]
_bags: list[Bags] = []  # forked workers share these pages, as the workflow's jobs share a mapped pack


def _event(labels: np.ndarray, test_labels: np.ndarray) -> tuple[float, float]:
    train, test = _bags
    trainer, folds = Trainer(train, "multi_psvm"), video_folds(np.arange(len(labels)), labels > 0, FOLDS, seed=0)
    scores, collapsed = {cell: np.zeros((len(labels), len(SUMMARIES))) for cell in GRID}, set()
    for fold in range(FOLDS):
        for cell, result in validate_fold(trainer, labels, folds == fold, GRID, k=3):
            scores[cell][folds == fold] = result.scores
            collapsed |= {cell} if result.collapsed else set()
    results = {cell: HeldOut(scores[cell], False) for cell in GRID if cell not in collapsed}
    best = rank_candidates(results, labels, folds, ("mean",))[0]
    ((_, fit),) = trainer.fit_cells(labels, [(best.C, best.Cp)])
    pooled = pool(frame_scores(test, fit.coef[None], np.array([fit.intercept])), test.bag_starts, "mean")
    print(".", end="", flush=True)
    return average_precision(test_labels, pooled[:, 0]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    labels = [generate_labels(videos, EVENTS, seed) for seed, videos in enumerate((TRAIN, TEST))]
    _bags.extend(generate_bags(part, dense=False, seed=seed) for seed, part in enumerate(labels))
    start = time.perf_counter()
    with get_context("fork").Pool(2) as workers:
        precisions, peaks = zip(*workers.starmap(_event, zip(*labels, strict=True), chunksize=1), strict=True)
    print(
        f"\n{EVENTS} events, {_bags[0].bag_starts[-1]:,} generated training frames, 2 processes: "
        f"{(time.perf_counter() - start) / 60:.1f} minutes, peak memory {max(peaks):.1f} GB a process with the shared "
        f"frames, test mAP {np.mean(precisions):.3f}"
    )


if __name__ == "__main__":
    main()
