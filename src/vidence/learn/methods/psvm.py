"""The ∝SVM on single frames: each video pays Cp for straying from all frames positive, or all negative."""

from vidence.learn.methods import Method
from vidence.learn.mil.label_steps import ProportionStep, inherited_labels, positive_shares

METHOD = Method(
    granularities=(1,),
    weighs_by_length=True,
    first_labels=inherited_labels,
    label_step=lambda problem: ProportionStep(problem.instances, problem.positive.astype(float), problem.C, problem.Cp),
    positive_shares=positive_shares,
    infers_labels=True,
    has_Cp=True,
    paper_pooling="mean",
)
