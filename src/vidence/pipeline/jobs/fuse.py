"""Late fusion of one event's detectors: for each method, and for each feature's best method."""

from dataclasses import replace
from typing import Any

import numpy as np

from vidence.events.detector import PER_PART, Choice, Detector
from vidence.events.fusion import fuse_out_of_fold, fusion_weights
from vidence.events.selection import Candidate, measure_folds, settle_choice
from vidence.events.validation import SUMMARIES
from vidence.pipeline.aligned_packs import AlignedPacks
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output

_TOO_FEW = "fewer than two features have a detector to fuse"


def run(
    packs: list[str],
    refits: list[str],
    features: str,
    event: str,
    truth: dict[str, list[str]],
    methods: list[str],
    best: str,
) -> Record:
    """`refits` has an output for each of the `packs`. `best` names the entry that fuses the best methods."""
    videos, records = AlignedPacks(packs), [read_output(refit) for refit in refits]
    offered = [record.metadata["detectors"] for record in records]
    plans = {method: {n: method for n, own in enumerate(offered) if method in own} for method in methods}
    plans[best] = {
        n: max(own, key=lambda method: Choice.restore(own[method]["choice"]).merit)
        for n, own in enumerate(offered)
        if own
    }
    labels = videos.labels(**truth)
    used = np.flatnonzero(labels)
    detectors, skipped = {}, {}
    stored: dict[str, np.ndarray] = {}
    for name, members in plans.items():
        if len(members) < 2:
            skipped[name] = _TOO_FEW
            continue
        first = next(iter(members))
        folds = records[first].arrays["folds"][videos.positions[first][used]]
        held_out = [records[n].arrays[f"{method}/held_out"][videos.positions[n][used]] for n, method in members.items()]
        own = [Detector.restore(offered[n][method], records[n].arrays, f"{method}/") for n, method in members.items()]
        about = {"event": event, "features": features, "method": name}
        detector, weights = _fuse(about, own, held_out, labels[used] > 0, folds)
        description, arrays = detector.stored(f"{name}/")
        recipes = [
            offered[n][method]["recipes"][0] | {"weight": weight, "pooling": part.pooling}
            for (n, method), weight, part in zip(members.items(), weights.tolist(), detector.parts, strict=True)
        ]
        detectors[name] = description | {"recipes": recipes}
        stored |= arrays
    return output(stored, event=event, features=features, detectors=detectors, candidates={}, skipped=skipped)


def _fuse(
    about: dict[str, Any], members: list[Detector], held_out: list[np.ndarray], positive: np.ndarray, folds: np.ndarray
) -> tuple[Detector, np.ndarray]:
    poolings = [member.choice.pooling for member in members]
    scores = np.column_stack([own[:, SUMMARIES.index(way)] for own, way in zip(held_out, poolings, strict=True)])
    weights = fusion_weights(scores, positive)
    merit = measure_folds(fuse_out_of_fold(scores, positive, folds), positive, folds)
    fused = dict(zip(SUMMARIES, (np.stack(held_out, axis=-1) * weights).sum(axis=-1).T, strict=True))
    fused[PER_PART] = (scores * weights).sum(axis=1)
    choice = settle_choice(about, Candidate(None, None, PER_PART, *merit, False), fused, positive, members[0].choice.k)
    parts = [
        replace(member.parts[0], scorer=member.parts[0].scorer.scaled(weight), pooling=pooling)
        for member, weight, pooling in zip(members, weights, poolings, strict=True)
    ]
    return Detector(choice, parts), weights
