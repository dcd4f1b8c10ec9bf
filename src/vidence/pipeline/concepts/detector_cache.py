"""Trained detectors, each found again by its concept's labels."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from vidence.console import Progress
from vidence.fingerprint import array_digest
from vidence.learn.bank_detector import Detector
from vidence.pipeline.engine import current_job
from vidence.pipeline.engine.outputs import as_record, from_record


def cached_detectors(
    name: str,
    key: str,
    Y: np.ndarray,
    columns: Sequence[int],
    train: Callable[[np.ndarray], Iterator[tuple[int, Detector]]],
) -> dict[int, Detector]:
    """A detector for each of these columns of `Y`. `key` covers all else that `train` depends on."""
    keys = {column: array_digest(Y[:, column]) for column in columns}
    journal, progress = current_job.open_cache(f"detectors/{name}-{key}"), Progress(f"{name}, concepts", len(keys))
    records = {}
    for column in columns:
        if record := journal.get(keys[column]):
            records[column] = record
            progress.advance(reused=True)
    if wanted := [column for column in columns if column not in records]:
        for n, detector in train(Y[:, wanted]):
            records[wanted[n]] = journal.put(keys[wanted[n]], *as_record(detector))
            progress.advance()
    return {column: from_record(records[column], Detector) for column in columns}
