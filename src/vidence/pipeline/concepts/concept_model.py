"""Join the trained detectors into the stored model, and hand on their out-of-fold scores."""

from pathlib import Path

from vidence.concepts.model import ConceptModel
from vidence.concepts.subshots import LabelledSubshots
from vidence.concepts.summary import BankSummary, summarise_training
from vidence.errors import InputError
from vidence.learn.bank_detector import BankSettings, untrainable
from vidence.learn.concept.detector_bank import out_of_fold, trained_set
from vidence.learn.kernel_scaling import Scaler
from vidence.pipeline.concepts.outputs import RawScores
from vidence.pipeline.concepts.train_concepts import TrainedBundle
from vidence.pipeline.engine.outputs import write_output


def run(
    training: LabelledSubshots,
    bundles: list[TrainedBundle],
    settings: BankSettings,
    fusion: str,
    output: dict[str, Path],
) -> BankSummary:
    concepts, labels, sets = training.concepts, training.labels, []
    skipped = {concepts[column]: cause for column, cause in untrainable(labels, settings.min_positives).items()}
    if len(skipped) == len(concepts):
        causes = [f"{concept}: {cause}" for concept, cause in skipped.items()]
        raise InputError(["no concept can be trained (see `concepts.min_positives`)", *causes])
    for feature, X in training.features.items():
        detectors = {concepts.index(c): d for b in bundles if b.feature == feature for c, d in b.detectors.items()}
        sets.append(trained_set(feature, Scaler.fit(X), X, detectors))
    model = ConceptModel.assemble(sets, concepts, labels, training.subshots.firsts, fusion, training.cuts)
    model.save(output["model"])
    write_output(output["out_of_fold"], RawScores(training.role, out_of_fold(sets)))
    return BankSummary(list(summarise_training(sets, training, settings)), skipped)
