"""A bank that is fitted in Python, saved and applied to video."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.concepts import PATTERNS, QUICK, ConceptProject, run_jobs

import vidence
from vidence import ConceptBank
from vidence.concepts.model import ConceptModel
from vidence.errors import InputError

CONCEPTS = ["rare", *PATTERNS]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A shot has two subshots, or one at the end of its video."""
    project = ConceptProject(tmp_path_factory.mktemp("study"), ["train"] * 6 + [""], shortest_shot=3)
    project.segments.append(("v00", "rare", 0, 2))
    run_jobs(project, ["concept_model"])
    return project


@pytest.fixture(scope="module")
def training(study):
    """Features, labels, videos and shots, gathered as in docs/python.md."""
    rows, labels, videos, shots = [], [], [], []
    for video in (row["video"] for row in study.rows if row["split"]):
        subshots, features = vidence.keyframe_features(study.folder / f"data/{video}.mp4", shortest_shot=3)
        rows.append(features)
        for subshot in subshots:
            shown = {c for v, c, start, end in study.segments if v == video and start <= subshot.keyframe_time < end}
            labels.append([concept in shown for concept in CONCEPTS])
            videos.append(video)
            shots.append(subshot.shot_name(video))
    assert len(set(shots)) < len(shots)
    return {name: np.vstack([row[name] for row in rows]) for name in rows[0]}, np.array(labels), videos, shots


def test_it_is_the_workflows_model_and_detects_as_that_does(study, training, tmp_path):
    X, Y, videos, shots = training
    with pytest.warns(UserWarning, match="concept 0: 1 of the 3"):
        bank = ConceptBank(**QUICK).fit(X, Y, videos)
    ConceptModel.from_bank(bank, CONCEPTS, shots, shortest_shot=3).save(tmp_path / "model")
    models = tmp_path / "model", study.folder / "results/small/concepts/model"
    assert models[0].read_bytes() == models[1].read_bytes()
    (ours,), (theirs,) = (vidence.detect(model, [study.folder / "data/v06.mp4"]) for model in models)
    assert [finding.label for finding in ours.findings] == list(PATTERNS)
    assert ours.findings == theirs.findings


@pytest.mark.parametrize("fusion", ["standardised", "paper"])
def test_some_of_the_features_and_a_data_frames_names_will_do(study, training, tmp_path, fusion):
    X, Y, videos, _ = training
    bank = ConceptBank(**QUICK).fit(
        {name: X[name] for name in ("gbr", "gcm")}, pd.DataFrame(Y[:, 1:], columns=PATTERNS), videos
    )
    ConceptModel.from_bank(bank.set_params(fusion=fusion)).save(tmp_path / "model")
    _, features = vidence.keyframe_features(video := study.folder / "data/v06.mp4")
    expected = bank.decision_function({name: features[name] for name in ("gbr", "gcm")}).max(axis=0)
    (result,) = vidence.detect(tmp_path / "model", [video])
    assert {f.label: f.score for f in result.findings} == pytest.approx(dict(zip(PATTERNS, expected, strict=True)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X["gcm"], r"features \(225 dimensions\): for a video, Vidence computes only gcm \(225\)"),
        (lambda X: X | {"mine": X["gbr"]}, r"mine \(48 dimensions\)"),
        (lambda X: X | {"gcm": X["gcm"][:, :9]}, r"gcm \(9 dimensions\)"),
        (lambda X: X | {"edh": X["edh"] * 100}, "edh: its values were scaled"),
        (lambda X: X | {"gbr": X["gbr"] - X["gbr"].mean()}, "gbr: its values were scaled"),
    ],
)
def test_features_that_no_video_gives_are_refused(training, change, message):
    X, Y, videos, _ = training
    with pytest.raises(InputError, match=message):
        ConceptModel.from_bank(ConceptBank(**QUICK).fit(change(X), Y[:, 1:], videos), PATTERNS)


def test_bad_arguments_are_named(training):
    X, Y, videos, _ = training
    bank = ConceptBank(**QUICK).fit(X, Y[:, 1:], videos)
    for names in (None, "abc", PATTERNS[:2], ["a", "b", "a"], ["a", "b", ""], [1, 2, 3]):
        with pytest.raises(InputError, match="a different name is needed for each of the 3 columns"):
            ConceptModel.from_bank(bank, names)
    with pytest.raises(InputError, match=r"shots: one is needed for each of the 18 rows.*\ncut_threshold must be"):
        ConceptModel.from_bank(bank, PATTERNS, [1, 2], cut_threshold=0)
    del bank.labels_
    with pytest.raises(InputError, match="Fit it again"):
        ConceptModel.from_bank(bank, PATTERNS)


@pytest.mark.parametrize(
    ("modules", "slow"),
    [
        ("detection.models pipeline.concepts.concept_model pipeline.concepts.chain_detectors", "sklearn pandas"),
        ("pipeline.concepts.concept_tables pipeline.concepts.for_report", "sklearn numba"),
    ],
)
def test_jobs_and_detect_import_no_slow_library_that_they_do_not_use(modules, slow):
    code = "".join(f"import vidence.{module}; " for module in modules.split()) + "import sys; print(*sys.modules)"
    assert not set(slow.split()) & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
