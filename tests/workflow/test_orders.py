"""What the rules feed each job, and which orders an edit changes."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from support.concepts import ConceptProject, planned_orders, run_jobs
from support.workflow import ArrayProject, Project

from vidence import fingerprint
from vidence.reproduce.learning_sets import FILES


def orders_of(project):
    project.write()
    with chdir(project.folder):
        return planned_orders()


def test_a_finished_job_keeps_its_order_until_it_loses_an_output(tmp_path):
    project = ConceptProject(tmp_path, ["train"] * 6 + ["test"])
    run_jobs(project, last=["concept_model"])

    def written():
        return {file.name: file.read_bytes() for file in tmp_path.glob("work/small/*.json")}

    before = written()
    orders_of(project)
    assert written() == before
    (tmp_path / "work/small/out_of_fold.npz").unlink()
    orders_of(project)
    assert [name for name, text in written().items() if text != before[name]] == ["concept_model.json"]


def test_data_sets_that_share_training_get_their_roles_in_order(tmp_path):
    project = ConceptProject(tmp_path, ["train", "train", "test", ""], export=True)
    project.write()
    for table in ("videos", "segments"):
        shutil.copy(tmp_path / f"data/{table}.csv", tmp_path / f"data/twin_{table}.csv")
    project.add_scenes("test")  # so only the test videos differ
    small = project.config["datasets"]["small"]
    project.config["datasets"]["twin"] = small | {"path": "data/twin_videos.csv", "segments": "data/twin_segments.csv"}
    inputs = orders_of(project)["work/twin/export_columbia374.json"].input
    assert inputs["roles"][0] == "work/small/subshots/train.npz"
    for name in ("roles", "scores"):
        assert [Path(file).stem for file in inputs[name]] == ["train", "test", "unlabelled"]


def test_each_feature_fusion_and_comparison_gets_its_own_files(tmp_path):
    events = {"features": ["gcm", "edh"], "fusion": ["joint", "late"], "only": ["rings"]}
    project = Project(tmp_path, {"events": events | {"granularity_study": [[1, "shot"]]}}, videos=9)
    orders = orders_of(project)

    def fed(job, name):
        return [file.removeprefix("work/small/")[:-4] for file in orders[f"work/small/{job}.json"].input[name]]

    assert fed("refit/methods.edh.rings", "packs") == ["pack_training/edh"]
    assert fed("refit/methods.joint.rings", "packs") == ["pack_training/gcm", "pack_training/edh"]
    assert fed("score/methods.gcm", "detectors") == ["refit/methods.gcm.rings"]
    assert fed("score/methods.late_fusion", "detectors") == ["fuse/rings"]
    assert fed("score/granularities.gcm", "detectors") == ["refit/granularities.gcm.rings"]
    assert fed("refit/granularities.gcm.rings", "cuts") != []
    assert fed("refit/methods.gcm.rings", "cuts") == fed("final_model", "cuts") == []
    assert not any("granularities" in file for file in fed("final_model", "detectors") + fed("event_tables", "scores"))


def rules_reached_by_an_edit(project, module, monkeypatch, request):
    before, read = orders_of(project), fingerprint._read_module
    monkeypatch.setattr(fingerprint, "_read_module", lambda m: ("edited", read(m)[1]) if m == module else read(m))
    fingerprint.code_digest.cache_clear()
    request.addfinalizer(fingerprint.code_digest.cache_clear)
    return {order.module.rpartition(".")[2] for path, order in orders_of(project).items() if order != before[path]}


@pytest.mark.parametrize("module", ["vidence.learn.methods.psvm", "vidence.learn.linear.solver"])
def test_an_edit_to_a_learner_reaches_all_that_it_computes(tmp_path, monkeypatch, request, module):
    for file in FILES.values():
        (tmp_path / "sets" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "sets" / file).touch()
    project = ArrayProject(tmp_path, {"events": {"methods": ["psvm"]}, "published_tables": {"folder": "sets"}})
    changed = rules_reached_by_an_edit(project, module, monkeypatch, request)
    assert {"cross_validate", "event_tables", "predict", "published_table", "provenance"} <= changed
    assert "extract" not in changed


def test_an_edit_to_the_report_reaches_the_provenance_that_it_shows(tmp_path, monkeypatch, request):
    project, module = ArrayProject(tmp_path), "vidence.report.html.page"
    changed = rules_reached_by_an_edit(project, module, monkeypatch, request)
    assert changed == {"provenance", "report"}
