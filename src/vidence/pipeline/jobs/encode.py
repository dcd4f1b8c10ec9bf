"""Extraction with a pretrained encoder: a rule of its own, so that it can ask for a GPU."""

from typing import Any

from vidence.pipeline.jobs import extract
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output


def run(prepared: str, **arguments: Any) -> Record:
    """The output also names the encoder, for provenance."""
    extracted = extract.run(prepared=prepared, **arguments)
    return output(**extracted.metadata, encoders=read_output(prepared).metadata["encoders"])
