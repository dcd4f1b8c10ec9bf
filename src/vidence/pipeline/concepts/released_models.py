"""Turn Columbia374's model files into one stored model."""

from pathlib import Path

from vidence.concepts.exchange.matlab import read_models
from vidence.concepts.summary import BankSummary, summarise


def run(files: dict[str, dict[str, str]], output: dict[str, Path]) -> BankSummary:
    model = read_models(files)
    model.save(output["model"])
    detectors = ((group.feature, *pair) for group in model.bank.sets for pair in group.detectors.items())
    return BankSummary([summarise(feature, model.concepts[column], svm) for feature, column, svm in detectors], {})
