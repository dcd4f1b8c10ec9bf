"""`video_bow` on synthetic word counts, from packs to a stored model, against the plain formula."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.kernel_approximation import AdditiveChi2Sampler

from vidence import VideoBoWSVM
from vidence.events.detect import EventScanner
from vidence.events.labels import EventLabels, JudgedVideos
from vidence.events.model import KIND, EventModel
from vidence.events.packs import write_pack
from vidence.features.feature import Feature
from vidence.features.rows import FrameRow, describe_rows, stack_rows
from vidence.pipeline.events import cross_validate, refit, score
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
        return (FrameRow(n * SECONDS / len(frames), row[row > 0], np.flatnonzero(row)) for n, row in enumerate(frames))


def shares(name, video):
    frames = counts(name, video)
    return frames / np.maximum(frames.sum(axis=1, keepdims=True), 1)


def plain_vector(name, video):
    mean = shares(name, video).mean(axis=0)
    return mean if name == "shares" else np.sqrt(mean / mean.sum())


def pack_of(name):
    feature = Feature({"name": name}, "l1" if name == "shares" else "sqrt", WORDS, {})
    rows = {video: stack_rows(Extractor(name).rows(video, Coverage())) for video in VIDEOS}
    described = {video: describe_rows(own, WORDS, SECONDS) for video, own in rows.items()}
    return write_pack(Path(name), feature, described, rows.items())


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(names, **options):
        """The model, the refit, and its scores."""
        packs, methods = list(map(pack_of, names)), {"bow": {"method": "video_bow", "tolerance": 1e-6, **options}}
        truth = EventLabels(np.array(VIDEOS)[POSITIVE].tolist())
        shared = {"packs": packs, "cuts": [], "event": "event", "truth": truth, "methods": methods, "k": 3}
        groups = {video: video for video in VIDEOS}
        validation = cross_validate.run(groups=groups, cells={"bow": [(C, None)]}, folds=2, seed=0, **shared)
        fitted = refit.run(features="any", validations=[validation], pooling="paper", **shared)
        model = EventModel({pack.name: pack.feature for pack in packs}, [fitted.detectors["bow"].detector])
        (scored,) = score.run(packs, [fitted], JudgedVideos(dict.fromkeys(VIDEOS, ()), {}, {}), "any").detectors
        return model, fitted, scored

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

    np.testing.assert_allclose(scored.videos, plain_scores(slice(None)), atol=2e-3)
    held = fitted.folds == 0
    np.testing.assert_allclose(fitted.detectors["bow"].held_out[held, 0], plain_scores(~held)[held], atol=2e-3)
    model.save("model")
    assert [detected(EventModel.load("model"), video) for video in VIDEOS[:4]] == scored.videos[:4].tolist()


def test_frames_are_scored_one_by_one_and_set_the_background_level(train):
    model, _, scored = train(["words"])
    (detector,) = model.detectors
    scorer, frames = detector.parts[0].scorer, scored.frames.reshape(len(VIDEOS), SECONDS)
    np.testing.assert_allclose(
        frames[0], np.sqrt(shares("words", VIDEOS[0])) @ scorer.coef + scorer.intercept, atol=1e-5
    )
    background = detector.choice.levels.background
    assert abs(background - frames[~POSITIVE].mean()) < abs(background - scored.videos[~POSITIVE].mean())


def test_a_model_of_version_1_still_gives_its_frames_mean_score(train):
    model, _, scored = train(["words"])
    model.save("model")
    assert archive_header("model")["version"] == 2
    metadata, arrays = load_archive("model", KIND, 2)
    del metadata["detectors"][0]["parts"][0]["scorer"]["pooled"]
    save_archive("model", KIND, 1, metadata, arrays)
    mean = scored.frames[:SECONDS].mean()
    assert detected(EventModel.load("model"), VIDEOS[0]) == pytest.approx(mean, abs=1e-5)
    assert abs(scored.videos[0] - mean) > 0.01
