"""Fetch a pretrained encoder's weights to the shared disk. It runs beside Snakemake: nodes may lack a network."""

from vidence.features.weights import fetch_weights, fetched_revision
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output


def run(model: str, folder: str, stamps: list) -> Record:
    """`stamps` only make the order change with the files of a model that is a folder."""
    settings = {"weights": fetch_weights(model, folder), "revision": fetched_revision(folder)}
    return output(settings=settings, local={"folder": folder}, encoders={model: settings})
