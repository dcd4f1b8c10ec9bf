"""The baseline: a plain SVM on one vector for each video."""

from vidence.learn.methods import Method
from vidence.learn.mil.label_steps import FixedLabels, inherited_labels, positive_shares

METHOD = Method(
    granularities=("video",),
    weighs_by_length=False,
    first_labels=inherited_labels,
    label_step=lambda problem: FixedLabels(problem.first_labels),
    positive_shares=positive_shares,
    infers_labels=False,
    has_Cp=False,
    paper_pooling="mean",
)
