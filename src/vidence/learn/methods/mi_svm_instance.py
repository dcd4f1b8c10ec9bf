"""mi-SVM (Andrews et al. 2002): a frame's label follows its score, but a positive video keeps one positive."""

from vidence.learn.methods import Method
from vidence.learn.mil.label_steps import WitnessStep, inherited_labels, positive_shares

METHOD = Method(
    granularities=(1,),
    weighs_by_length=False,
    first_labels=inherited_labels,
    label_step=lambda problem: WitnessStep(
        problem.instances, problem.positive, problem.first_labels, witness_only=False
    ),
    positive_shares=positive_shares,
    infers_labels=True,
    has_Cp=False,
    paper_pooling="max",
)
