"""MI-SVM (Andrews et al. 2002): a positive video counts through its best frame alone, the witness."""

from typing import TYPE_CHECKING

import numpy as np

from vidence.learn.methods import Method
from vidence.learn.mil.label_steps import WitnessStep, inherited_labels

if TYPE_CHECKING:
    from vidence.learn.mil.instances import Instances


def _means_as_witnesses(instances: "Instances", positive: np.ndarray) -> np.ndarray:
    labels = np.minimum(inherited_labels(instances, positive), 0)
    labels[instances.starts[1:] - 1] = positive
    return labels


METHOD = Method(
    granularities=(1, "video"),  # a bag's last instance is its mean, which is no frame and only starts the loop
    weighs_by_length=False,
    first_labels=_means_as_witnesses,
    label_step=lambda problem: WitnessStep(
        problem.instances, problem.positive, problem.first_labels, witness_only=True
    ),
    positive_shares=lambda instances, _: 1 / (np.diff(instances.starts) - 1),
    infers_labels=False,
    has_Cp=False,
    paper_pooling="max",
)
