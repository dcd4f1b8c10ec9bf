"""Extraction with a pretrained encoder: a rule of its own, so that it can ask for a GPU."""

from typing import Any

from vidence.pipeline.engine.shards import Shard, Source
from vidence.pipeline.features.extract import extract
from vidence.pipeline.features.outputs import Preparation


def run(videos: list[Source], settings: dict[str, Any], weights: Preparation) -> Shard:
    return extract(videos, settings, weights)
