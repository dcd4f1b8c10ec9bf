"""The concepts of a small study in report.html, and in `vidence.detect`."""

import shutil

import numpy as np
import pytest
import yaml
from support.concepts import ConceptProject, run_jobs, write_trecvid
from support.pages import page_data
from support.workflow import ROOT, Project

import vidence
from vidence.concepts.index import ConceptIndex
from vidence.concepts.model import ConceptModel
from vidence.learn.calibration import Calibration
from vidence.tables.sheets import write_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    settings = {"path": "data/videos.csv", "segments": "data/segments.csv", "tasks": ["events", "concepts"]}
    concepts = {"min_positives": 3, "folds": 2, "C": [10], "negatives": 1, "shortest_shot": 0.5}
    project = Project(tmp_path_factory.mktemp("concepts"), {"datasets": {"small": settings}, "concepts": concepts}, 30)
    segments = [(row["video"], row["labels"], 1, 3) for row in project.rows]
    write_table(project.folder / "data" / "segments.csv", ("video", "label", "start", "end"), segments)
    (project.folder / "data" / "v27.mp4").write_bytes(b"a test video of rings that cannot be read")
    run_jobs(project, ["report"])
    return project


def test_the_page_has_the_aps_of_the_table_and_each_concepts_best_shots(study):
    data = page_data(study.folder / "results" / "small" / "report.html")
    events, task = data["tasks"]
    assert [subject["name"] for subject in events["subjects"]] == ["rings", "spokes"]
    aps = {(task["runs"][run], s["name"]): ap for s in task["subjects"] for run, ap, _ in s["curves"]}
    assert aps == pytest.approx(
        {(row["run"], row["concept"]): float(row["ap"]) for row in study.table("concepts/ap.csv")}
    )
    assert {subject["name"]: subject["unscored"] for subject in task["subjects"]} == {"rings": 1, "spokes": 0}
    labels = {row["video"]: row["labels"] for row in study.rows}
    for subject in task["subjects"]:
        assert len(subject["best"]) > 5
        for card in subject["cards"]:
            video = data["videos"][card["video"]][0].rpartition("/")[2].removesuffix(".mp4")
            assert (card["verdict"] == "relevant") == (labels[video] == subject["name"] and card["time"] >= 1)
            assert bool(card["timeline"]["truth"]) == (labels[video] == subject["name"])
            assert data["pictures"][card["picture"]]


def test_trecvids_keyframes_and_pooled_judgements(tmp_path):
    write_trecvid(tmp_path / "data")
    config = yaml.safe_load((ROOT / "config" / "trecvid.yaml").read_text().replace("../data/", f"{tmp_path}/data/"))
    config["datasets"] = {"tv": config["datasets"]["trecvid_2006"] | {"videos": None, "shot_reference": None}}
    project = Project(tmp_path, config)
    run_jobs(project, ["report"])
    report = tmp_path / "results" / "tv" / "report.html"
    data, measures = page_data(report), project.table("concepts/measures.csv")
    (task,) = data["tasks"]
    aps = {(task["runs"][run], s["name"]): ap for s in task["subjects"] for run, ap, _ in s["curves"]}
    assert aps == pytest.approx({(row["run"], row["concept"]): float(row["ap"]) for row in measures})
    assert "mean infAP" in report.read_text(encoding="utf-8")
    for subject in task["subjects"]:
        assert [card["item"] for card in subject["cards"] if card["verdict"] == "unjudged"] == ["shot141_2"]
        assert all(data["pictures"][card["picture"]] and card["video"] is None for card in subject["cards"])


def test_a_bank_without_test_videos_has_a_page(tmp_path):
    run_jobs(ConceptProject(tmp_path, ["train"] * 6), ["report"])
    assert "there are no test figures" in (tmp_path / "results" / "small" / "report.html").read_text(encoding="utf-8")


def test_detect_with_a_copied_bank_gives_the_scores_of_the_index(study, tmp_path):
    folder = study.folder / "results" / "small" / "concepts"
    index, rows = ConceptIndex.load(folder / "index"), [row for row in study.rows[20:] if row["video"] != "v27"]
    videos = [study.folder / "data" / row["path"] for row in rows]
    results = vidence.detect(shutil.copy(folder / "model", tmp_path), videos, evidence=tmp_path / "frames")
    for row, result in zip(rows, results, strict=True):
        shots = [n for n in range(len(index)) if index.shot(n).video == row["video"]]
        assert [np.float32(finding.score) for finding in result.findings] == index.scores[:, shots].max(axis=1).tolist()
    held_out = np.flatnonzero(index.in_splits("train"))
    for column, stored in enumerate(ConceptModel.load(folder / "model").calibrations):
        calibration, concept = Calibration(**stored), index.concepts[column]
        positives = sum(row["labels"] == concept for row in study.rows[:20])
        assert calibration.probability(index.scores[column, held_out]).sum() == pytest.approx(positives, abs=0.5)
        for finding in (result.findings[column] for result in results):
            assert finding.probability == calibration.probability(finding.score)
            assert finding.decision == (finding.score > calibration.threshold) == bool(finding.intervals[0].evidence)
