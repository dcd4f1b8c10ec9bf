"""Pack the training videos' frame vectors. This settles the feature, with its scaler."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vidence.events.packs import Pack, RowSummaries, common_dimensions, write_pack
from vidence.features.feature import Feature
from vidence.features.vectors import stored_scaler
from vidence.learn.kernel_scaling import Scaler, moments
from vidence.pipeline.engine.shards import Shard, check_failures, read_entries, read_records
from vidence.pipeline.features.outputs import Preparation


def run(
    shards: list[Shard],
    prepared: Preparation | None,
    settings: dict[str, Any],
    normalise: str,
    max_failed_share: float,
    output: dict[str, Path],
) -> Pack:
    videos, prepared = readable(shards, max_failed_share), prepared or Preparation()
    dimensions, scaler = common_dimensions(videos), {}
    if normalise == "standardise":
        # Summed in the order of the ids, since the order of the cache depends on how the videos were bundled.
        parts = {video: moments(rows["values"].reshape(-1, dimensions)) for video, rows in rows_of(shards)}
        scaler = stored_scaler(Scaler.from_moments([parts[video] for video in videos]))
    feature = Feature(settings | prepared.settings, normalise, dimensions, prepared.arrays | scaler)
    return write_pack(output["pack"].with_suffix(""), feature, videos, rows_of(shards))


def readable(shards: list[Shard], max_failed_share: float) -> RowSummaries:
    check_failures(entries := read_entries(shards), max_failed_share)
    return {video: entry.about for video, entry in entries.items() if entry.key}


def rows_of(shards: list[Shard]) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    return ((video, record.arrays) for video, record in read_records(shards))
