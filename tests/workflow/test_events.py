"""One small study with the awkward cases in it, from video files to tables, through `vidence run`."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from support.workflow import Project, read_csv

from vidence import ProportionSVM
from vidence.events.model import EventModel
from vidence.tables.sheets import write_table

AWKWARD_IDS = ("-rf", "007", "a b.c [1] {x}", 'it\'s "$(touch hacked)"', "видео 犬", "=1+1")
ESCAPING = "../../<b>spokes"


def vidence_run(project):
    project.write()
    command = [sys.executable, "-c", "import sys, vidence.cli; sys.exit(vidence.cli.main())", "run", "config.yaml"]
    return subprocess.run([*command, "--cores", "2"], cwd=project.folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("events") / "my study's folder", videos=30)
    data = project.folder / "data"
    for row, name in zip(project.rows[17:], AWKWARD_IDS, strict=False):
        (data / row["path"]).rename(data / f"{name}.mp4")
        row |= {"video": name, "path": f"{name}.mp4"}
    project.add_video("rare", "chequers", "train")
    project.add_video("unknown", "", "")
    project.add_video("broken", "rings", "test")
    (data / "broken.mp4").write_bytes(b"not a video")
    project.add_video("twin", "none", "test")
    shutil.copyfile(data / "v02.mp4", data / "twin.mp4")
    for row in project.rows:
        row |= {"labels": row["labels"].replace("spokes", ESCAPING), "camera": "north"}
    segments = [(row["video"], "rings", 1, 3) for row in project.rows if row["labels"] == "rings"]
    write_table(data / "segments.csv", ("video", "label", "start", "end"), segments)
    project.config["datasets"]["small"] |= {"segments": "data/segments.csv", "published": {"video_bow": 0.39}}
    done = vidence_run(project)
    assert done.returncode == 0, done.stderr
    project.printed = done.stdout + done.stderr
    return project


def test_a_run_starts_with_its_counts_and_runs_nothing_but_the_users_data(study):
    assert "small: 34 videos: 21 train, 12 test, 1 unlabelled (scored only); 11 labelled `none`" in study.printed
    assert [path.name for path in (study.folder / "results").iterdir()] == ["small"]


def test_ap_is_scikit_learns_on_the_test_scores_and_an_unreadable_positive_is_a_miss(study):
    scores = [row for row in study.table("events/test_scores.csv") if row["video"] != "broken"]
    labels = {row["video"]: row["labels"] for row in study.rows}
    aps = study.table("events/ap.csv")
    assert [(row["method"], row["event"]) for row in aps] == [
        (method, event) for method in ("video_bow", "multi_psvm") for event in (ESCAPING, "rings")
    ]
    for row in aps:
        relevant = [labels[video["video"].lstrip("'")] == row["event"] for video in scores]
        values = [float(video[f"sift_bow/{row['method']}/{row['event']}"]) for video in scores]
        found = sum(relevant) / (sum(relevant) + (row["event"] == "rings"))
        assert float(row["ap"]) == pytest.approx(average_precision_score(relevant, values) * found)
    mean, published = study.table("events/ap_table.csv")[-2:]
    assert float(mean["video_bow"]) == pytest.approx(np.mean([float(row["ap"]) for row in aps[:2]]))
    assert published == {"event": "published mean", "video_bow": "0.39", "multi_psvm": ""}
    assert "counted as missed: 1 test positive." in study.printed


def test_the_workflow_agrees_with_the_estimator(study, monkeypatch):
    from scipy import sparse

    from vidence.events.packs import Pack
    from vidence.pipeline.engine.outputs import read_output

    monkeypatch.chdir(study.folder)
    pack = read_output("work/small/pack_labelled/sift_bow.npz", Pack)
    frames = sparse.csr_array(
        (pack.bags.values, pack.bags.indices.astype(int), pack.bags.row_starts), (len(pack.times), 64)
    )
    bags = {video: frames[pack.bag_starts[n] : pack.bag_starts[n + 1]] for n, video in enumerate(pack.videos)}
    train = sorted((row["video"], row["labels"] == "rings") for row in study.rows if row["split"] == "train")
    (chosen,) = (r for r in study.table("events/detectors.csv") if (r["method"], r["event"]) == ("multi_psvm", "rings"))
    model = ProportionSVM(C=1, Cp=100, pooling=chosen["pooling"]).fit(
        [bags[v] for v, _ in train], [y for _, y in train]
    )
    scores = {row["video"]: row["sift_bow/multi_psvm/rings"] for row in study.table("events/test_scores.csv")}
    tested = [video for video in scores if video.startswith("v")]
    np.testing.assert_allclose(
        model.decision_function([bags[v] for v in tested]) + model.threshold_,
        [float(scores[v]) for v in tested],
        atol=1e-5,
    )


def test_no_video_and_no_event_vanishes(study):
    videos = {row["video"]: row for row in study.table("videos.csv")}
    assert len(videos) == 34
    assert videos["broken"]["status"] == "skipped"
    assert videos["broken"]["cause"]
    assert videos["twin"]["cause"] == "identical to the training video v02"
    (skipped,) = study.table("events/skipped.csv")
    assert skipped["event"] == "chequers"
    assert "too few for 2 folds" in skipped["cause"]
    record = json.loads((study.folder / "results/small/provenance.json").read_text())
    assert record["videos"] == {"ok": 33, "skipped": 1, "test videos identical to a training video": 1}
    assert list(record["stored_inputs"]) == ["stored/small/sift_bow.codebook.npz"]


def test_predictions_cover_every_video_with_the_users_columns(study):
    rows = study.table("events/predictions.csv")
    assert list(rows[0]) == ["video", "event", "probability", "decision", "start", "end", "split", "camera"]
    assert {row["video"].lstrip("'") for row in rows} == {row["video"] for row in study.rows}
    assert not any(row["video"].startswith("=") for row in rows)
    for row in rows:
        if row["video"] == "broken":
            assert row["probability"] == row["decision"] == ""
        else:
            assert 0 < float(row["probability"]) < 1
            assert 0 <= float(row["start"]) < float(row["end"]) <= 3
    model = EventModel.load(study.folder / "results/small/events/model")
    assert model.features["sift_bow"].arrays["centres"].shape == (64, 128)


def test_figures_and_localisation_are_written_and_a_label_cannot_leave_the_results(study):
    events = study.folder / "results/small/events"
    assert {p.name for p in events.glob("figures/*.png")} == {
        "ap.png",
        "proportions.png",
        "cross_validation.sift_bow.png",
    }
    assert len(list(events.glob("evidence/*.png"))) == 2
    assert [row["event"] for row in read_csv(events / "localisation.csv")] == ["rings", "rings"]
    assert list(study.folder.parent.iterdir()) == [study.folder]
    assert not list(study.folder.rglob("hacked"))


def test_config_and_table_faults_are_reported_together_before_any_job(tmp_path):
    project = Project(tmp_path, {"events": {"fold": 3}}, videos=3)
    project.rows[0]["path"] = "gone.mp4"
    project.rows[1]["labels"] = ""
    lines = project.run(succeeds=False).partition("Error: nothing was run.\n")[2].splitlines()
    assert len(lines) == 3
    assert "unknown key `events.fold`; did you mean" in lines[0]
    assert any("videos.csv, row 2" in line and "gone.mp4" in line for line in lines)
    assert any("videos.csv, row 3" in line and "none" in line for line in lines)
    assert not (tmp_path / "logs").exists()
