"""Train each event's best configuration on all labelled videos: the model that `vidence detect` takes."""

from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from vidence.console import say_warning
from vidence.errors import VidenceError
from vidence.events.aligned_packs import AlignedPacks
from vidence.events.choice import Recipe
from vidence.events.labels import EventLabels
from vidence.events.model import EventModel
from vidence.events.packs import Pack
from vidence.events.refit import EventDetectors, Refitted, final_detector
from vidence.pipeline.engine.shards import Shard
from vidence.pipeline.events.cached_learner import CachedLearner


def run(
    packs: list[Pack],
    cuts: list[Shard],
    detectors: list[EventDetectors],
    truth: dict[str, EventLabels],
    output: dict[str, Path],
) -> None:
    by_name = {pack.name: pack for pack in packs}
    aligned = lru_cache(1)(lambda *features: AlignedPacks([by_name[name] for name in features]))

    def on_all_videos(event: str, recipe: Recipe) -> tuple[CachedLearner, np.ndarray]:
        videos, title = aligned(*recipe.features), f"{event}, {recipe.method}, final model"
        return CachedLearner(title, videos, recipe.settings, cuts), videos.labels(truth[event])

    options: dict[str, list[Refitted]] = defaultdict(list)
    for found in detectors:
        if found.detectors:
            options[found.event] += found.detectors.values()
    causes, final = [f"{found.event}: {cause}" for found in detectors for cause in found.skipped.values()], []
    for event in sorted(options):
        if detector := final_detector(options[event], partial(on_all_videos, event)):
            final.append(detector)
        else:
            causes.append(f"{event}: its detectors collapse when trained on all labelled videos. Try a larger Cp.")
            say_warning(f"Left out of the model: {causes[-1]}")
    if not final:
        raise VidenceError("\n".join(["no event has a detector:", *dict.fromkeys(causes)]))
    EventModel({pack.name: pack.feature for pack in packs}, final).of_events(list(options)).save(output["model"])
