"""Write a bank in the layout of the Columbia374 distribution. Scores keep the paper's form of fusion."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from vidence.concepts.exchange.matlab import write_model
from vidence.concepts.model import ConceptModel
from vidence.concepts.subshots import Subshots
from vidence.datasets.formats.columbia374 import file_name
from vidence.datasets.formats.columbia374_rows import write_lines, write_rows
from vidence.learn.concept.fusion import sigmoid


def set_of(videos: Sequence[str], default: str) -> str:
    """TRECVID's videos say which set they belong to."""
    years = {match and match[1] for match in (re.match(r"(TRECVID\d{4})_", video) for video in videos)}
    return (years.pop() if len(years) == 1 else None) or default


def write_models(folder: Path, model: ConceptModel) -> None:
    for feature, scaler, vectors, detectors in model.bank.sets:
        for column, svm in detectors.items():
            concept = file_name(model.concepts[column])
            write_model(folder / "models" / concept / f"subshot_{feature}" / "model.mat", svm, scaler, vectors)


def write_videos(
    folder: Path,
    subshots: Subshots,
    concepts: Sequence[str],
    features: Mapping[str, np.ndarray],
    labels: np.ndarray,
    scores: Mapping[str, np.ndarray],
) -> None:
    """The lists, features, annotation and scores of whole partitions."""
    partitions = defaultdict(list)
    for video, rows in subshots.by_video().items():
        partitions[subshots.split[rows.start]].append(video)
        stem, names = file_name(video), subshots.name[rows].tolist()
        write_lines(folder / "lists" / f"{stem}.prg", names)
        for feature, matrix in features.items():
            write_rows(folder / "features" / f"subshot_{feature}" / f"{stem}.{feature}", names, matrix[rows])
        for column, concept in enumerate(map(file_name, concepts)):
            if labels[rows].any():
                write_rows(folder / "annotation" / concept / f"{stem}.ann", names, labels[rows, column, None], "\t")
            pairs = {f: np.column_stack([raw[rows, column], sigmoid(raw[rows, column])]) for f, raw in scores.items()}
            for feature, pair in (pairs | {"ave": np.mean(list(pairs.values()), axis=0)}).items():
                write_rows(folder / "scores" / concept / f"subshot_{feature}" / f"{stem}.res", names, pair)
    for split, videos in partitions.items():
        write_lines(folder / "lists" / f"{folder.name.lower()}_{split}.pat", videos)
