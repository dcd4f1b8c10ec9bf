"""A trained frame scorer: f(x) = w·Ψ(x) + b, or f(x) = Σ β_i K(x_i, x) + b."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from vidence.console import counted
from vidence.errors import InputError
from vidence.learn.bags import Bags, members_of
from vidence.learn.feature_maps import FrameMap
from vidence.learn.frame_kernels import Kernel
from vidence.learn.linear.rows import frame_runs
from vidence.learn.mil.pooling import frame_scores
from vidence.learn.mil.video_vectors import pooled_roots

_VIDEOS_AT_ONCE = 256


@dataclass(frozen=True)
class Scorer:
    coef: np.ndarray
    """w, or β."""
    intercept: float
    frame_map: FrameMap = field(default_factory=FrameMap)
    expansion: tuple[Kernel, Bags] | None = None
    """The kernel, and the support vectors as frames."""
    pooled: bool = False
    """It was trained on the roots of pooled histograms, whose score therefore stands for the mean frame score."""

    @property
    def dimensions(self) -> int:
        return (self.expansion[1].dimensions if self.expansion else len(self.coef)) // self.frame_map.width

    def scaled(self, factor: float) -> Self:
        return replace(self, coef=self.coef * factor, intercept=self.intercept * factor)

    def stored(self, prefix: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A description, and plain arrays whose names start with `prefix`."""
        description: dict[str, Any] = {"intercept": float(self.intercept), "frame_map": asdict(self.frame_map)}
        description["pooled"] = self.pooled
        arrays: dict[str, Any] = {"coef": self.coef}
        if self.expansion:
            kernel, support = self.expansion
            description |= {"kernel": asdict(kernel), "dimensions": support.dimensions}
            arrays |= {"values": support.values, "indices": support.indices, "row_starts": support.row_starts}
        return description, {prefix + name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        coef, frame_map, expansion = arrays[prefix + "coef"], FrameMap(**description["frame_map"]), None
        if coef.ndim != 1 or ("kernel" not in description and len(coef) % frame_map.width):
            raise ValueError("a detector's weights have the wrong shape")
        if "kernel" in description:
            values, indices, starts = arrays[prefix + "values"], arrays.get(prefix + "indices"), prefix + "row_starts"
            support = Bags(values, indices, arrays[starts], np.array([0, len(coef)]), int(description["dimensions"]))
            if support.row_starts.shape != (len(coef) + 1,):
                raise ValueError("a detector's weights do not fit its support vectors")
            frame_runs(support, np.arange(len(coef)), 1)  # checks the layout, which compiled loops do not
            expansion = Kernel(**description["kernel"]), support
        return cls(coef, float(description["intercept"]), frame_map, expansion, bool(description.get("pooled")))


def score_frames(scorers: Sequence[Scorer], bags: Bags, which: np.ndarray | None = None) -> np.ndarray:
    """(frames x scorers) for the bags that `which` indexes. No score depends on the other scorers or bags."""
    groups = defaultdict(list)
    for number, scorer in enumerate(scorers):
        if scorer.dimensions != bags.dimensions:
            raise InputError(
                f"the frames have {counted(bags.dimensions, 'dimension')}, but the model has {scorer.dimensions}"
            )
        groups[scorer.frame_map].append(number)
    which = np.arange(len(bags)) if which is None else which
    scores = np.empty((bags.lengths[which].sum(), len(scorers)))
    for frame_map, numbers in groups.items():
        plain = frame_map == FrameMap()
        mapped, places = (bags, which) if plain else (frame_map.apply(bags.copy_of(which)), np.arange(len(which)))
        if linear := [n for n in numbers if not scorers[n].expansion]:
            coefs, intercepts = np.array([scorers[n].coef for n in linear]), [scorers[n].intercept for n in linear]
            scores[:, linear] = frame_scores(mapped, coefs, np.array(intercepts), places)
        for number in numbers:
            if expansion := (scorer := scorers[number]).expansion:
                kernel, support = expansion
                kernel.check(mapped)
                frames = frame_runs(mapped, members_of(mapped.bag_starts, places), 1)
                vectors = frame_runs(support, np.arange(len(scorer.coef)), 1)
                sums = kernel.expansions(frames, vectors, scorer.coef[None], mapped.dimensions)
                scores[:, number] = sums[:, 0] + scorer.intercept
    return scores


def score_pooled(scorers: Sequence[Scorer], bags: Bags, which: np.ndarray) -> np.ndarray:
    """(bags x scorers): the scores of the bags' pooled histograms, and NaN for a scorer that is not `pooled`."""
    scores = np.full((len(which), len(scorers)), np.nan)
    if numbers := [number for number, scorer in enumerate(scorers) if scorer.pooled]:
        for first in range(0, len(which), _VIDEOS_AT_ONCE):
            some = slice(first, first + _VIDEOS_AT_ONCE)
            scores[some, numbers] = score_frames([scorers[n] for n in numbers], pooled_roots(bags, which[some]))
    return scores
