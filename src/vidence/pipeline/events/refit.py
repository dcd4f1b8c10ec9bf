"""For each method of one event, choose the cell that cross-validated best and train it on all training videos."""

from typing import Any

from vidence.console import say_warning
from vidence.events.aligned_packs import AlignedPacks
from vidence.events.labels import EventLabels
from vidence.events.packs import Pack
from vidence.events.refit import EventDetectors, refit_best
from vidence.events.selection import allowed_poolings, rank_candidates
from vidence.events.validation import Validation
from vidence.pipeline.engine.shards import Shard
from vidence.pipeline.events.cached_learner import CachedLearner

COLLAPSED = "every (C, Cp) collapsed: all instance labels turned negative. Try a larger Cp."


def run(
    packs: list[Pack],
    cuts: list[Shard],
    validations: list[Validation],
    features: str,
    event: str,
    truth: EventLabels,
    methods: dict[str, dict[str, Any]],
    pooling: str,
    k: int,
) -> EventDetectors:
    if cause := validations[0].skipped:
        say_warning(f"{event} is skipped: {cause}")
        return EventDetectors(event, features, skipped=dict.fromkeys(methods, cause))
    videos, folds = AlignedPacks(packs), validations[0].folds
    labels, found = videos.labels(truth), EventDetectors(event, features, folds)
    for method, settings in methods.items():
        results = dict(result for validation in validations for result in validation.results.get(method, ()))
        ranked = rank_candidates(results, labels, folds, allowed_poolings(pooling, settings["method"]))
        found.candidates[method] = ranked
        learner = CachedLearner(f"{event}, {method}, refit", videos, settings, cuts)
        names = {"event": event, "features": features, "method": method}
        if best := refit_best(names, learner, labels, folds, ranked, results, k):
            found.detectors[method] = best
        else:
            found.skipped[method] = COLLAPSED
            say_warning(f"{event}, {method} is skipped: {COLLAPSED}")
    return found
