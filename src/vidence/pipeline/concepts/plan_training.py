"""How the training of concept detectors is cut into jobs, and what these need."""

from typing import Any, NamedTuple

from vidence.pipeline.concepts.plan_subshots import RolePlan
from vidence.pipeline.engine.plan import Resources
from vidence.pipeline.study import Study

CONCEPTS_PER_JOB, SUBSHOTS_FOR_THREADS, MAX_KERNEL_MB = 64, 10_000, 4096


class TrainingBundles(NamedTuple):
    bundles: list[list[str]]
    settings: dict[str, Any]
    memory_mb: int
    """For distances and kernels."""
    resources: Resources


def threads_for(role_plan: RolePlan) -> int:
    return 4 if role_plan.size > SUBSHOTS_FOR_THREADS else 1


def plan_bundles(study: Study, train: RolePlan, negatives: float) -> TrainingBundles:
    config, concepts, size = study.config.concepts, study.concepts, study.config.jobs.concepts_per_job
    settings = config.model_dump(include={"C", "gamma", "folds", "min_positives", "seed"}, exclude_none=True)
    settings["negatives"] = negatives
    reference = config.engine == "reference"
    settings |= {"engine": "reference"} if reference else {}
    if size == "auto":
        size = 4 if reference and train.size > SUBSHOTS_FOR_THREADS else CONCEPTS_PER_JOB

    # A kernel over a concept's sample, and as much again for distances, per thread; time grows with its entries.
    threads, entries = threads_for(train), (train.size * min(1, negatives + 0.1)) ** 2
    memory_mb = 256
    while memory_mb < min((8 * threads + 4) * entries / 2**20, MAX_KERNEL_MB):
        memory_mb *= 2
    fits = len(config.C or range(4)) * len(config.gamma or range(3)) * config.folds
    minutes = 5 + min(size, len(concepts)) * fits * entries / 60 / (5e6 if reference else 2e8) / threads
    resources = Resources(1000 + memory_mb + train.size * (8000 + len(concepts) + 1000) / 1e6, minutes, threads)
    bundles = [concepts[first : first + size] for first in range(0, len(concepts), size)]
    return TrainingBundles(bundles, settings, memory_mb, resources)
