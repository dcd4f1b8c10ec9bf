"""Turn Columbia374's model files into one stored model."""

from pathlib import Path

from vidence.concepts.exchange.matlab import read_models
from vidence.pipeline.concepts.outputs import (
    BankSummary,
)


def run(files: dict[str, dict[str, str]], output: dict[str, Path]) -> BankSummary:
    model = read_models(files)
    model.save(output["model"])
    detectors = [
        {"feature": part.feature, "concept": model.concepts[column], "C": float(C), "gamma": machine.gamma}
        | {"support_vectors": len(machine.support)}
        for part in model.sets
        for column, machine, C in zip(part.columns, part.machines, part.C, strict=True)
    ]
    return BankSummary(detectors)
