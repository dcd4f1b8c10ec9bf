"""Late fusion of one event's detectors, by the weights that `fusion` defines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vidence.events.aligned_packs import AlignedPacks
from vidence.events.choice import PER_PART, Candidate
from vidence.events.detector import EventDetector
from vidence.events.fusion import fuse_out_of_fold, fusion_weights
from vidence.events.names import BEST, LATE_FUSION
from vidence.events.refit import EventDetectors, Refitted
from vidence.events.selection import measure_folds, settle_choice
from vidence.events.validation import SUMMARIES

_TOO_FEW = "fewer than two features have a detector to fuse"


def fuse_features(
    packs: AlignedPacks, labels: np.ndarray, features: Sequence[EventDetectors], methods: Sequence[str]
) -> EventDetectors:
    """A fusion for each of `methods`, and one of each feature's best method. `features` are in the packs' order."""
    offered = [feature.detectors for feature in features]
    teams = {
        method: {n: by_method[method] for n, by_method in enumerate(offered) if method in by_method}
        for method in methods
    }
    teams[BEST] = {
        n: max(by_method.values(), key=lambda o: o.detector.choice.merit)
        for n, by_method in enumerate(offered)
        if by_method
    }
    used, fused = np.flatnonzero(labels), EventDetectors(features[0].event, LATE_FUSION)
    for name, team in teams.items():
        if len(team) < 2:
            fused.skipped[name] = _TOO_FEW
            continue
        first = next(iter(team))
        folds = np.asarray(features[first].folds)[packs.positions[first][used]]
        held_out = [np.asarray(member.held_out)[packs.positions[n][used]] for n, member in team.items()]
        names = {"event": fused.event, "features": LATE_FUSION, "method": name}
        fused.detectors[name] = _fuse(names, list(team.values()), held_out, labels[used] > 0, folds)
    return fused


def _fuse(
    names: Mapping[str, str], team: list[Refitted], held_out: list[np.ndarray], positive: np.ndarray, folds: np.ndarray
) -> Refitted:
    poolings = [member.detector.choice.pooling for member in team]
    scores = np.column_stack(
        [summaries[:, SUMMARIES.index(way)] for summaries, way in zip(held_out, poolings, strict=True)]
    )
    weights = fusion_weights(scores, positive)
    merit = measure_folds(fuse_out_of_fold(scores, positive, folds), positive, folds)
    fused = dict(zip(SUMMARIES, (np.stack(held_out, axis=-1) * weights).sum(axis=-1).T, strict=True))
    fused[PER_PART] = (scores * weights).sum(axis=1)
    k = team[0].detector.choice.k
    choice = settle_choice(names, Candidate(None, None, PER_PART, *merit, False), fused, positive, k)
    parts, recipes = [], []
    for member, weight, pooling in zip(team, weights, poolings, strict=True):
        (part,), (recipe,) = member.detector.parts, member.recipes
        parts.append(replace(part, scorer=part.scorer.scaled(weight), pooling=pooling))
        recipes.append(replace(recipe, weight=float(weight), pooling=pooling))
    return Refitted(EventDetector(choice, parts), recipes)
