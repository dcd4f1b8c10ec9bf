"""Compare every keyframe's cached vector with each name's, and write the index."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidence.concepts.index import ConceptIndex
from vidence.concepts.search.named import named_scores, text_of
from vidence.concepts.subshots import LabelledSubshots, Subshots
from vidence.console import counted, say
from vidence.features.encoders import Encoder
from vidence.pipeline.engine.shards import Shard, read_records
from vidence.pipeline.facts import Listing
from vidence.pipeline.features.outputs import Preparation


def run(
    roles: Iterator[LabelledSubshots],
    embedded: list[Shard],
    weights: Preparation,
    videos: Listing,
    names: list[str],
    output: dict[str, Path],
) -> None:
    encoder, folder = Encoder(weights.folder, digest=weights.settings["weights"]), output["index"].parent
    texts = encoder.encode_text([text_of(name) for name in names])
    subshots = Subshots.join([role.subshots for role in roles])
    cosines, rows = np.empty((len(subshots), len(names)), np.float32), subshots.by_video()
    for video, record in read_records(embedded):
        # Unlike a BLAS product, this rounds a cosine the same way whatever other names there are.
        cosines[rows[video]] = np.einsum("kd,nd->kn", record.arrays["rows"], texts)
    paths = {video: about.path for video, about in videos.items()}
    index = ConceptIndex.build(subshots, names, named_scores(cosines), paths)
    index.save(folder)
    say(f"{folder}: {counted(len(index), 'shot')}, ready for `vidence search`")
