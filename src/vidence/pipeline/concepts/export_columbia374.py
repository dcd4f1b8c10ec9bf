"""Write features, models, scores, annotation and lists as the Columbia374 distribution has them."""

from collections.abc import Iterator
from pathlib import Path

from vidence.concepts.exchange.export import set_of, write_models, write_videos
from vidence.concepts.model import ConceptModel
from vidence.pipeline.concepts.outputs import (
    LabelledSubshots,
    RawScores,
)


def run(parts: Iterator[LabelledSubshots], scores: Iterator[RawScores], model: Path, name: str, folder: Path) -> None:
    """The first part is that of training, whose set holds the models."""
    bank, sets = ConceptModel.load(model), []
    for part, scored in zip(parts, scores, strict=True):
        sets.append(folder / set_of(list(part.subshots.by_video()), name))
        labels = part.labels_of(bank.concepts)
        write_videos(sets[-1], part.subshots, bank.concepts, part.features, labels, scored.by_feature)
    write_models(sets[0], bank)
