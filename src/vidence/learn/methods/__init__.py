"""The event methods: a module each, whose `METHOD` says all that sets it apart. `registry` lists them.

Checking a config and planning a run read these modules, so they must not import Numba at their top.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    from vidence.learn.mil.alternation import LabelStep
    from vidence.learn.mil.instances import Granularity, Instances


class LabelProblem(NamedTuple):
    """What a label step is made for."""

    instances: "Instances"
    positive: "np.ndarray"
    """Whether each bag shows the event."""
    first_labels: "np.ndarray"
    C: float
    Cp: float
    """0 for a method that has none."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """No field has a default, so that no method behaves like another by oversight."""

    granularities: "tuple[Granularity, ...] | None"
    """Its instances, as windows of so many frames, "shot" or "video". None leaves them to the user."""
    weighs_by_length: bool
    """An instance counts as often as it has frames, and otherwise once."""
    first_labels: "Callable[[Instances, np.ndarray], np.ndarray]"
    """From the positive bags, the instances' labels for the first solve: 1, −1, or 0 to leave one out."""
    label_step: "Callable[[LabelProblem], LabelStep]"
    positive_shares: "Callable[[Instances, np.ndarray], np.ndarray]"
    """From the last labels, each bag's proportion of positive instances."""
    infers_labels: bool
    """Those proportions are learned, and so are worth a figure."""
    has_Cp: bool
    paper_pooling: Literal["mean", "top_k", "max"]
    """What `pooling: paper` stands for."""

    @property
    def sees_frames(self) -> bool:
        """If not, it trains on one vector a video: the pooled histogram, where the frames are histograms."""
        return self.granularities != ("video",)
