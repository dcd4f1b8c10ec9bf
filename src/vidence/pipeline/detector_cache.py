"""Trained detectors, each found again by its concept's labels."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from vidence.fingerprint import array_digest
from vidence.learn.bank_detector import Detector
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Journal, Record
from vidence.pipeline.progress import Progress


def cached_detectors(
    name: str,
    key: str,
    Y: np.ndarray,
    columns: Sequence[int],
    train: Callable[[np.ndarray], Iterator[tuple[int, Detector]]],
) -> dict[int, Record]:
    """A record for each of these columns of `Y`. `key` covers all else that `train` depends on."""
    keys = {column: array_digest(Y[:, column]) for column in columns}
    journal, progress = Journal(f"{CACHE}/detectors/{name}-{key}"), Progress(f"{name}, concepts", len(keys))
    records = {}
    for column in columns:
        if record := journal.get(keys[column]):
            records[column] = record
            progress.advance(reused=True)
    if wanted := [column for column in columns if column not in records]:
        for n, detector in train(Y[:, wanted]):
            numbers = {key: float(getattr(detector, key)) for key in ("C", "gamma", "intercept", "mean", "deviation")}
            terms = {key: getattr(detector, key) for key in ("support", "coefficients", "out_of_fold")}
            records[wanted[n]] = journal.put(keys[wanted[n]], numbers | {"table": detector.table.tolist()}, terms)
            progress.advance()
    return {column: records[column] for column in columns}
