"""Fetch a pretrained encoder's weights to the shared disk. It runs beside Snakemake: nodes may lack a network."""

from pathlib import Path

from vidence.features.weights import fetch_weights, fetched_revision
from vidence.pipeline.features.outputs import Preparation


def run(model: str, output: dict[str, Path]) -> Preparation:
    folder = output["weights"].with_suffix("")
    settings = {"weights": fetch_weights(model, folder), "revision": fetched_revision(folder)}
    return Preparation(settings, model=model, folder=str(folder))
