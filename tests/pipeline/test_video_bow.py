"""`video_bow` on synthetic word counts, from packs to a stored model, against the plain formula."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.kernel_approximation import AdditiveChi2Sampler

from vidence import VideoBoWSVM
from vidence.events.detect import EventScanner
from vidence.events.detector import Detector
from vidence.events.model import KIND, EventModel
from vidence.features.feature import Feature
from vidence.features.rows import Row, stack_rows
from vidence.features.vectors import frame_vectors
from vidence.pipeline.jobs import cross_validate, refit, score
from vidence.pipeline.output import output, write_output
from vidence.pipeline.packs import Pack, checksum_of
from vidence.storage import archive_header, load_archive, save_archive
from vidence.video.source import Coverage

WORDS, C = 12, 3.0
VIDEOS = [f"v{n:02d}" for n in range(30)]
POSITIVE = np.arange(30) % 3 == 0
SECONDS = 100
pytestmark = pytest.mark.filterwarnings("ignore:the model puts all")


def counts(name, video):
    """A frame a second of `words` and `shares`, and two of `sounds`, of which some are silent."""
    number = VIDEOS.index(video)
    random = np.random.default_rng([number, len(name), ord(name[1])])
    rates = random.exponential(1, (SECONDS * (1 + (name == "sounds")), WORDS)) ** 2
    rates[:20, 0] += 6 * POSITIVE[number]
    return random.poisson(rates) * (random.random((len(rates), 1)) > 0.2)


class Extractor:
    dimensions = WORDS

    def __init__(self, name):
        self.name = name

    def rows(self, video, coverage):
        frames, coverage.duration = counts(self.name, video), SECONDS
        return (Row(n * SECONDS / len(frames), row[row > 0], np.flatnonzero(row)) for n, row in enumerate(frames))


def shares(name, video):
    frames = counts(name, video)
    return frames / np.maximum(frames.sum(axis=1, keepdims=True), 1)


def plain_vector(name, video):
    mean = shares(name, video).mean(axis=0)
    return mean if name == "shares" else np.sqrt(mean / mean.sum())


def write_pack(name):
    feature = Feature({"name": name}, "l1" if name == "shares" else "sqrt", WORDS, {})
    rows = stack_rows(row for video in VIDEOS for row in Extractor(name).rows(video, Coverage()))
    files = {part: f"{name}.{part}" for part in ("values", "indices")}
    frame_vectors(rows, feature.normalise, {}).tofile(files["values"])
    rows["indices"].tofile(files["indices"])
    arrays = {
        "bag_starts": np.arange(len(VIDEOS) + 1) * len(counts(name, VIDEOS[0])),
        "row_starts": np.cumsum([0, *rows["lengths"]]),
        "times": rows["times"],
        "durations": np.full(len(VIDEOS), float(SECONDS)),
    }
    stored = {"files": files, "checksums": {part: checksum_of(Path(file)) for part, file in files.items()}}
    return saved(name, output(arrays, key=name, videos=VIDEOS, feature=feature.description(), **stored))


def saved(name, record):
    write_output(f"{name}.npz", record)
    return f"{name}.npz"


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "groups.json").write_text(json.dumps({video: video for video in VIDEOS}))
    about = {video: {"ignored_for": [], "labels": []} for video in VIDEOS}
    (tmp_path / "test.json").write_text(json.dumps({"videos": about, "segments": []}))

    def run(names, **options):
        """The model, the refit's arrays, and the scoring job's."""
        packs, settings = list(map(write_pack, names)), {"method": "video_bow", "tolerance": 1e-6, **options}
        truth = {"positive": np.array(VIDEOS)[POSITIVE].tolist(), "ignored": []}
        shared = {"packs": packs, "cuts": [], "event": "event", "truth": truth, "k": 3}
        work = [{"name": "bow", "settings": settings, "cells": [(C, None)]}]
        folds = saved("folds", cross_validate.run(groups="groups.json", work=work, folds=2, seed=0, **shared))
        fitted = refit.run(features="any", validations=[folds], methods={"bow": settings}, pooling="paper", **shared)
        detector = Detector.restore(fitted.metadata["detectors"]["bow"], fitted.arrays, "bow/")
        model = EventModel({name: Pack(pack).feature for name, pack in zip(names, packs, strict=True)}, [detector])
        return model, fitted.arrays, score.run(packs, [saved("refit", fitted)], "test.json").arrays

    return run


def detected(model, video):
    scanner = EventScanner(model, {name: Extractor(name) for name in model.features})
    tracks = {name: scanner.scan(name, video, Coverage(), lambda seconds: None) for name in model.features}
    return model.conclude(tracks)[0].score


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["words"], {}),
        (["shares"], {}),
        (["words"], {"feature_map": "chi2", "square": True}),
        (["shares", "sounds", "words"], {}),
    ],
    ids=str,
)
def test_training_validation_scoring_and_detection_all_see_the_pooled_histogram(train, names, options):
    model, fitted, scored = train(names, **options)
    vectors = np.array([np.concatenate([plain_vector(name, video) for name in names]) for video in VIDEOS])
    vectors = (AdditiveChi2Sampler().fit_transform(vectors**2) if options else vectors / len(names) ** 0.5)[:, None]

    def plain_scores(trained):
        return VideoBoWSVM(C, tol=1e-6).fit(vectors[trained], POSITIVE[trained]).decision_function(vectors)

    np.testing.assert_allclose(scored["scores"][:, 0], plain_scores(slice(None)), atol=2e-3)
    held = fitted["folds"] == 0
    np.testing.assert_allclose(fitted["bow/held_out"][held, 0], plain_scores(~held)[held], atol=2e-3)
    model.save("model")
    assert [detected(EventModel.load("model"), video) for video in VIDEOS[:4]] == scored["scores"][:4, 0].tolist()


def test_frames_are_scored_one_by_one_and_set_the_background_level(train):
    model, _, scored = train(["words"])
    (detector,) = model.detectors
    scorer, frames = detector.parts[0].scorer, scored["frames/0"].reshape(len(VIDEOS), SECONDS)
    np.testing.assert_allclose(
        frames[0], np.sqrt(shares("words", VIDEOS[0])) @ scorer.coef + scorer.intercept, atol=1e-5
    )
    background = detector.choice.levels.background
    assert abs(background - frames[~POSITIVE].mean()) < abs(background - scored["scores"][~POSITIVE].mean())


def test_a_model_of_version_1_still_gives_its_frames_mean_score(train):
    model, _, scored = train(["words"])
    model.save("model")
    assert archive_header("model")["version"] == 2
    metadata, arrays = load_archive("model", KIND, 2)
    del metadata["detectors"][0]["parts"][0]["scorer"]["pooled"]
    save_archive("model", KIND, 1, metadata, arrays)
    mean = scored["frames/0"][:SECONDS].mean()
    assert detected(EventModel.load("model"), VIDEOS[0]) == pytest.approx(mean, abs=1e-5)
    assert abs(scored["scores"][0, 0] - mean) > 0.01
