"""Late fusion adds the video scores s_f of detectors that were trained apart:

    s = Σ_f v_f s_f / σ_f,   v = argmin_{v ≥ 0} mean (Σ_f v_f z_f − z_y)² + RIDGE |v|²,   scaled to Σ v_f = 1

where σ_f is the deviation of the out-of-fold scores, z_f these scores standardised, and z_y the standardised labels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vidence.events.aligned_packs import AlignedPacks
from vidence.events.choice import PER_PART, Candidate
from vidence.events.detector import EventDetector
from vidence.events.names import BEST, LATE_FUSION
from vidence.events.refit import EventDetectors, Refitted
from vidence.events.selection import measure_folds, settle_choice
from vidence.events.validation import SUMMARIES

RIDGE = 0.5  # against variances of 1: with few positives, it keeps similar detectors' weights similar


def fusion_weights(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """v_f / σ_f, from out-of-fold scores, videos x features. If no feature helps, all count alike."""
    from scipy.optimize import nnls

    spreads = np.where(np.ptp(scores, axis=0) > 0, scores.std(axis=0), 1)
    count = scores.shape[1]
    design = np.vstack([(scores - scores.mean(axis=0)) / spreads, (RIDGE * len(scores)) ** 0.5 * np.eye(count)])
    shares, _ = nnls(design, np.append(positive - positive.mean(), np.zeros(count)))
    return np.asarray((shares / shares.sum() if shares.any() else 1 / count) / spreads)


def fuse_out_of_fold(scores: np.ndarray, positive: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each fold's fused scores, with weights from the other folds, so that their AP is not flattered by the fit."""
    fused = np.zeros(len(scores))
    for fold in np.unique(folds):
        inside = folds == fold
        fused[inside] = (scores[inside] * fusion_weights(scores[~inside], positive[~inside])).sum(axis=1)
    return fused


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
            fused.skipped[name] = "fewer than two features have a detector to fuse"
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
