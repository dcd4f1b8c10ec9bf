"""Variants, shots, sound and fusion, from generated videos to `vidence detect`; and the two further targets."""

import numpy as np
import pytest
from support.lossless_video import write_lossless
from support.workflow import Project, read_csv

import vidence
from vidence.config.load import check_config
from vidence.events.aligned_packs import AlignedPacks
from vidence.events.model import EventModel
from vidence.events.packs import Pack
from vidence.pipeline.engine.outputs import read_output
from vidence.pipeline.engine.shards import Shard
from vidence.pipeline.events.cached_learner import CachedLearner

EVENTS = {
    "features": ["gcm", "mfcc_bow"],
    "methods": ["psvm"],
    "C": [10],
    "fusion": ["late", "joint"],
    "variants": {
        "rbf": {"method": "mi_svm_instance", "kernel": "rbf"},
        "chi2": {"method": "psvm", "kernel": "chi2", "features": ["mfcc_bow"]},
        "mapped": {"method": "psvm", "feature_map": "intersection", "features": ["mfcc_bow"]},
        "shots": {"method": "multi_psvm", "granularities": [1, "shot"]},
    },
    "granularity_study": [[1], ["shot", "video"]],
}
KINDS = ("red", "whistle", "none", "none")


def write_video(path, kind, silent, random):
    """Two shots, of 1 and 2 seconds. An alarm is a red picture or a whistle, in the second."""
    colours = [(20, 20, 20), (230, 30, 30) if kind == "red" else (30, 30, 230)]
    images = [np.uint8(random.integers(0, 20, (24, 32, 3)) + colours[n >= 4]) for n in range(12)]
    times = np.arange(48_000) / 16_000
    samples = random.normal(0, 300, len(times)) + 9000 * np.sin(6283 * times) * (times > 1) * (kind == "whistle")
    write_lossless(path, images, 4, sound=() if silent else [(0, samples.astype(np.int16)[:, None])])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("methods"), {"events": EVENTS, "mfcc_bow": {"words": 16, "samples": 999}})
    (project.folder / "data").mkdir()
    random = np.random.default_rng(0)
    for n in range(48):
        name, kind = f"v{n:02d}", KINDS[n % 4]
        write_video(project.folder / "data" / f"{name}.mkv", kind, kind != "whistle" and n % 3 == 0, random)
        labels, split = "none" if kind == "none" else "alarm", "train" if n < 32 else "test"
        project.rows.append({"video": name, "path": f"{name}.mkv", "labels": labels, "split": split})
    project.run()
    return project


@pytest.mark.slow
def test_every_variant_is_an_entry_and_only_fusion_finds_both_kinds_of_alarm(study):
    aps = {(row["features"], row["method"]): float(row["ap"]) for row in study.table("events/ap.csv")}
    methods = {features: [m for f, m in aps if f == features] for features, _ in aps}
    assert methods == {
        "gcm": ["psvm", "rbf", "shots"],
        "mfcc_bow": ["psvm", "chi2", "mapped", "rbf", "shots"],
        "joint": ["psvm", "shots"],
        "late_fusion": ["psvm", "rbf", "shots", "best"],
    }
    assert aps["joint", "psvm"] == aps["late_fusion", "best"] == aps["late_fusion", "rbf"] == 1
    assert all(
        0.6 < ap < aps["late_fusion", "psvm"] for (features, _), ap in aps.items() if features in EVENTS["features"]
    )
    assert {row["status"] for row in study.table("videos.csv")} == {"ok"}  # the silent ones too
    assert len(study.table("events/late_fusion.csv")) == 4 * 2


@pytest.mark.slow
def test_shots_end_at_the_cuts(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    cuts = [read_output(file, Shard) for file in study.folder.glob("work/small/cuts/train.*.npz")]
    packs = AlignedPacks([read_output("work/small/pack_training/gcm.npz", Pack)])
    trainer = CachedLearner("", packs, {"method": "multi_psvm", "granularities": ["shot"]}, cuts).trainer
    assert trainer.instances.weights.tolist() == [1, 2] * 32


@pytest.mark.slow
def test_detect_serves_the_fused_model_as_the_workflow_does(study):
    model = study.folder / "results/small/events/model"
    assert set(EventModel.load(model).features) == {"gcm", "mfcc_bow"}
    rows = study.table("events/predictions.csv")[-12:]
    results = vidence.detect(model, [study.folder / "data" / f"{row['video']}.mkv" for row in rows], workers=1)
    assert [result.findings[0].probability for result in results] == [float(row["probability"]) for row in rows]
    assert [bool(result.found) for result in results] == [row["labels"] == "alarm" for row in study.rows[-12:]]


@pytest.mark.slow
def test_the_granularity_study_runs_on_request_and_disturbs_nothing(study):
    folder = study.folder / "results/small/events/granularities"
    assert not folder.exists()
    assert study.work_of_run("granularity_study").keys() == {"cells", "fits"}
    single, shots = read_csv(folder / "detectors.csv")
    assert (single["granularities"], shots["granularities"]) == ("1", "shot+video")
    assert single["ap"] == study.table("events/ap.csv")[0]["ap"]  # frames alone are the single-granular ∝SVM
    assert "Nothing to be done" in study.run()
    assert "needs `published_tables.folder`" in study.run("published_tables", succeeds=False)


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"psvm": {"method": "psvm"}}, "already names"),
        ({"../x": {"method": "psvm"}}, "file names"),
        ({"x": {"method": "psvm", "kernel": "rbf", "feature_map": "chi2"}}, "either"),
        ({"x": {"method": "psvm", "granularities": ["shot"]}}, "`psvm` takes no `granularities`"),
        ({"x": {"method": "psvm", "gamma": 2}}, "take `gamma`"),
        ({"x": {"method": "psvm", "kernel": "chi2"}}, "`gcm` is none"),
        ({"x": {"method": "psvm", "features": "edh"}}, "`edh` is not in"),
    ],
)
def test_a_variant_that_cannot_work_is_named(variant, message):
    values = {"datasets": {"a": {"path": "a.csv"}}, "events": {"features": "gcm", "variants": variant}}
    config, problems = check_config([], values)
    assert message in "".join(problems or config.events.conflicts())
