"""Turn Columbia374's model files into one stored model."""

from pathlib import Path

from vidence.concepts.exchange.matlab import read_models
from vidence.concepts.summary import BankSummary, summarise_stored


def run(files: dict[str, dict[str, str]], output: dict[str, Path]) -> BankSummary:
    model = read_models(files)
    model.save(output["model"])
    return BankSummary(summarise_stored(model), {})
