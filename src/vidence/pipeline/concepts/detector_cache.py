"""Trained detectors, each found again by its concept's labels."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from vidence.concepts.subshots import LabelledSubshots
from vidence.console.progress import Progress
from vidence.fingerprint import array_digest, digest
from vidence.learn.bank_detector import BankSettings, Detector, untrainable
from vidence.learn.bank_training import Learner
from vidence.pipeline.engine import current_job
from vidence.pipeline.engine.outputs import as_record, from_record


def cached_detectors(
    name: str, learner: Learner, training: LabelledSubshots, concepts: Sequence[str], settings: BankSettings
) -> dict[str, Detector]:
    """A detector for each of these concepts that has enough examples."""
    Y, groups = training.labels_of(concepts), training.subshots.group
    skipped = untrainable(Y, settings.min_positives)
    keys = {column: array_digest(Y[:, column]) for column in range(len(concepts)) if column not in skipped}
    shaping = asdict(replace(settings, min_positives=1))  # which changes no detector
    journal = current_job.open_cache(f"detectors/{name}-{digest(learner.key, groups.tolist(), shaping)}")
    records, progress = {}, Progress(f"{name}, concepts", len(keys))
    for column, key in keys.items():
        if record := journal.get(key):
            records[column] = record
            progress.advance(reused=True)
    if wanted := [column for column in keys if column not in records]:
        for n, detector in learner.train(Y[:, wanted], settings, groups):
            records[wanted[n]] = journal.put(keys[wanted[n]], *as_record(detector))
            progress.advance()
    return {concepts[column]: from_record(records[column], Detector) for column in keys}
