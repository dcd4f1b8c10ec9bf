"""For each method of one event, choose the cell that cross-validated best and train it on all training videos."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from vidence.events.detector import Detector
from vidence.events.selection import allowed_poolings, rank_candidates, settle_choice
from vidence.events.validation import SUMMARIES, Cell, HeldOut
from vidence.pipeline.aligned_packs import AlignedPacks
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output
from vidence.pipeline.progress import say
from vidence.pipeline.training import Learner

COLLAPSED = "every (C, Cp) collapsed: all instance labels turned negative. Try a larger Cp."


def run(
    packs: list[str],
    cuts: list[str],
    features: str,
    validations: list[str],
    event: str,
    truth: dict[str, list[str]],
    methods: dict[str, dict[str, Any]],
    pooling: str,
    k: int,
) -> Record:
    """A detector's `recipes` say how to train it again, on more videos."""
    videos = AlignedPacks(packs)
    labels = videos.labels(**truth)
    about = {"event": event, "features": features}
    results: dict[str, dict[Cell, HeldOut]] = defaultdict(dict)
    for metadata, arrays in map(read_output, validations):
        if "skipped" in metadata:
            say(f"{event} is skipped: {metadata['skipped']}")
            return output(**about, detectors={}, candidates={}, skipped=dict.fromkeys(methods, metadata["skipped"]))
        folds = arrays["folds"]
        for entry, scores in zip(metadata["cells"], arrays["scores"], strict=True):
            results[entry["method"]][tuple(entry["cell"])] = HeldOut(scores, entry["collapsed"])

    used = labels != 0
    fold_size = np.count_nonzero(labels) * folds.max() / (folds.max() + 1)
    detectors, candidates, skipped, stored = {}, {}, {}, {"folds": folds}
    for method, settings in methods.items():
        learner = Learner(videos, settings, cuts)
        ranked = rank_candidates(results[method], labels, folds, allowed_poolings(pooling, settings["method"]))
        candidates[method] = [asdict(candidate) for candidate in ranked]
        for best in (candidate for candidate in ranked if not candidate.collapsed):
            cell = cast(Cell, (best.C, best.Cp))
            trained = learner.fit(f"{event}, {method}, refit", labels, cell)
            if not trained.collapsed:
                held_out = results[method][cell].scores
                by_pooling = dict(zip(SUMMARIES, held_out[used].T, strict=True))
                choice = settle_choice(about | {"method": method}, best, by_pooling, labels[used] > 0, k)
                description, arrays = Detector(choice, trained.parts).stored(f"{method}/")
                recipe = {"features": videos.names, "method": method, "settings": settings, "cell": cell}
                facts = {"settings": settings, "positive_share": trained.positive_share, "converged": trained.converged}
                detectors[method] = description | facts | {"recipes": [recipe | {"fold_size": fold_size}]}
                stored |= arrays | {f"{method}/held_out": held_out}
                break
        else:
            skipped[method] = COLLAPSED
            say(f"{event}, {method} is skipped: {COLLAPSED}")
    return output(stored, **about, detectors=detectors, candidates=candidates, skipped=skipped)
