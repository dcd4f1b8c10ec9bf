"""Plan the training of event detectors: cross-validation, refits, late fusion and the final model."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vidence.datasets.array_files import SUFFIXES
from vidence.datasets.collection import TEST, TRAIN
from vidence.errors import InputError
from vidence.pipeline.event_methods import Method
from vidence.pipeline.plan import ONLY_JOB, Job, Plan, Resources, given
from vidence.pipeline.study import Study, source_of
from vidence.storage import safe_name

VIDEOS_FOR_A_JOB_PER_METHOD = 1500
MINUTES_PER_FIT_AND_GB = 0.5
LATE_FUSION, JOINT, BEST = "late_fusion", "joint", "best"
Truth = dict[str, list[str]]


@dataclass
class Training:
    plan: Plan
    study: Study
    truth: dict[str, Truth]
    """Of the training videos, by event."""

    def refits(self, features: str, packs: list[Job], methods: dict[str, Method], prefix: str = "") -> list[Job]:
        """Cross-validation, and a refit job per event. Several packs are joined."""
        plan, study, config = self.plan, self.study, self.study.config.events
        groups = given(study.name, "groups", {video.id: video.group for video in study.present(TRAIN)})
        folds = {"groups": groups, "folds": config.folds, "seed": config.seed}
        settings = {name: method.settings for name, method in methods.items()}
        refits = []
        for event, truth in self.truth.items():
            name = f"{prefix}{features}.{safe_name(event)}"
            shared = {"packs": packs, "event": event, "truth": truth, "k": config.k}
            validations = []
            for part, work in self._bundles(methods):
                own = [methods[item["name"]] for item in work]
                resources = _for_fits(packs, own, config.folds * sum(len(item["cells"]) for item in work))
                arguments = {"work": work, "cuts": self._cuts_for(own, TRAIN), **shared, **folds}
                validations.append(plan.add("cross_validate", study.name, name + part, resources, **arguments))
            refits.append(
                plan.add(
                    "refit",
                    study.name,
                    name,
                    _for_fits(packs, methods.values(), len(methods)),
                    features=features,
                    validations=validations,
                    methods=settings,
                    pooling=config.pooling,
                    cuts=self._cuts_for(methods.values(), TRAIN),
                    **shared,
                )
            )
        return refits

    def fusions(self, packs: list[Job], refits: list[list[Job]], methods: list[str]) -> list[Job]:
        """A job per event, from each pack's refits."""
        return [
            self.plan.add(
                "fuse",
                self.study.name,
                safe_name(event),
                packs=packs,
                refits=own,
                features=LATE_FUSION,
                event=event,
                truth=truth,
                methods=methods,
                best=BEST,
            )
            for (event, truth), *own in zip(self.truth.items(), *refits, strict=True)
        ]

    def final_model(
        self, packs: dict[str, Job], refits: list[Job], methods: Sequence[Method], truth: dict[str, Truth]
    ) -> Job:
        return self.plan.add(
            "final_model",
            self.study.name,
            ONLY_JOB,
            _for_fits(list(packs.values()), methods, len(truth)),
            packs=packs,
            refits=refits,
            cuts=self._cuts_for(methods, TRAIN, TEST),
            truth=truth,
            path=self.study.results("events", "model"),
        )

    def _cuts_for(self, methods: Iterable[Method], *roles: str) -> list[Job]:
        return [job for role in roles for job in self._cuts[role]] if any(m.needs_cuts for m in methods) else []

    @cached_property
    def _cuts(self) -> dict[str, list[Job]]:
        jobs: dict[str, list[Job]] = {TRAIN: [], TEST: []}
        for role, own in jobs.items():
            videos = self.study.present(role)
            if arrays := [video.path for video in videos if video.path.lower().endswith(SUFFIXES)]:
                raise InputError(f"{arrays[0]} holds arrays, and the granularity `shot` needs videos")
            for part, sources in self.study.bundle([source_of(video) for video in videos]).items():
                resources = Resources(minutes=10 + 0.05 * sum(source[2] for source in sources) / 2**20)
                own.append(self.plan.add("cuts", self.study.name, f"{role}.{part}", resources, videos=sources))
        return jobs

    def _bundles(self, methods: dict[str, Method]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """One event's cells, divided among jobs: the end of each job's name, and its work."""
        size = self.study.config.jobs.cells_per_job
        work: list[dict[str, Any]] = [
            {"name": name, "settings": method.settings, "cells": method.cells} for name, method in methods.items()
        ]
        if size == "auto" and len(self.study.present(TRAIN)) < VIDEOS_FOR_A_JOB_PER_METHOD:
            yield "", work
            return
        for method in work:
            step = len(method["cells"]) if size == "auto" else size
            for first in range(0, len(method["cells"]), step):
                C, Cp = method["cells"][first]
                cell = "" if size == "auto" else f".C{C!r}" + (f".Cp{Cp!r}" if Cp else "")
                yield f".{method['name']}{cell}", [method | {"cells": method["cells"][first : first + step]}]


def _for_fits(packs: list[Job], methods: Collection[Method], fits: int) -> Resources:
    copies = max(len(packs) > 1, *(method.copies for method in methods))
    return Resources(
        Resources.memory_mb + max(method.settings.get("memory_mb", 0) for method in methods),
        maps=tuple(pack.output for pack in packs) * (1 + copies),
        minutes_per_gb=MINUTES_PER_FIT_AND_GB * fits,
    )
