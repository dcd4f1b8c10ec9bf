"""Plan the training of event detectors: how cross-validation is cut into jobs, and what these need."""

from collections.abc import Collection, Iterator, Mapping

from vidence.datasets.collection import TRAIN
from vidence.events.labels import EventLabels
from vidence.pipeline.engine.plan import Plan, Resources
from vidence.pipeline.events.plan_methods import PlannedMethod
from vidence.pipeline.features.plan import plan_cuts
from vidence.pipeline.study import Study
from vidence.storage import safe_name

VIDEOS_FOR_A_JOB_PER_METHOD = 1500
MINUTES_PER_FIT_AND_GB = 0.5


def plan_training(
    plan: Plan,
    study: Study,
    comparison: str,
    feature: str,
    methods: dict[str, PlannedMethod],
    truths: Mapping[str, EventLabels],
    is_joined: bool = False,
) -> None:
    """Cross-validation and a refit for each event."""
    config, bundles = study.config.events, dict(_bundles(study, methods))
    if any(method.needs_cuts for method in methods.values()):
        plan_cuts(plan, study, comparison)
    for event, truth in truths.items():
        wildcards = study.wildcards(comparison=comparison, feature=feature, event=safe_name(event))
        shared = {"event": event, "truth": truth, "k": config.k}
        for bundle, cells in bundles.items():
            job = plan.add(
                "cross_validate",
                wildcards | {"cells": bundle},
                for_fits([methods[name] for name in cells], config.folds * sum(map(len, cells.values())), is_joined),
                methods={name: methods[name].settings for name in cells},
                cells=cells,
                folds=config.folds,
                seed=config.seed,
                **shared,
            )
            job.watches = [methods[name].code for name in cells]  # later jobs follow through their inputs
        settings = {name: method.settings for name, method in methods.items()}
        resources = for_fits(methods.values(), len(methods), is_joined)
        plan.add("refit", wildcards, resources, features=feature, methods=settings, pooling=config.pooling, **shared)


def _bundles(study: Study, methods: dict[str, PlannedMethod]) -> Iterator[tuple[str, dict[str, list]]]:
    """One event's cells, divided among jobs: each job's name, and its cells by method."""
    size = study.config.jobs.cells_per_job
    if size == "auto" and len(study.present(TRAIN)) < VIDEOS_FOR_A_JOB_PER_METHOD:
        yield "grid", {name: method.cells for name, method in methods.items()}
        return
    for name, method in methods.items():
        step = len(method.cells) if size == "auto" else size
        for first in range(0, len(method.cells), step):
            C, Cp = method.cells[first]
            cell = "" if size == "auto" else f".C{C!r}" + (f".Cp{Cp!r}" if Cp else "")
            yield name + cell, {name: method.cells[first : first + step]}


def for_fits(methods: Collection[PlannedMethod], fits: int, is_joined: bool) -> Resources:
    return Resources(
        Resources.memory_mb + max(method.settings.get("memory_mb", 0) for method in methods),
        copies_of_packs=1 + max(is_joined, *(method.copies for method in methods)),
        minutes_per_gb=MINUTES_PER_FIT_AND_GB * fits,
    )
