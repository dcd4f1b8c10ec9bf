"""Write features, models, scores, annotation and lists as the Columbia374 distribution has them."""

from collections.abc import Iterator
from pathlib import Path

from vidence.concepts.exchange.export import set_of, write_models, write_videos
from vidence.concepts.model import ConceptModel
from vidence.concepts.subshots import LabelledSubshots
from vidence.pipeline.concepts.outputs import RawScores


def run(roles: Iterator[LabelledSubshots], scores: Iterator[RawScores], model: Path, name: str, folder: Path) -> None:
    """The first role is that of training, whose set holds the models."""
    stored, sets = ConceptModel.load(model), []
    for role, scored in zip(roles, scores, strict=True):
        sets.append(folder / set_of(list(role.subshots.by_video()), name))
        labels = role.labels_of(stored.concepts)
        write_videos(sets[-1], role.subshots, stored.concepts, role.features, labels, scored.by_feature)
    write_models(sets[0], stored)
