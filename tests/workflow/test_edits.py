"""What each kind of edit costs. Work is counted in the cache, where repeated work would be recorded twice."""

import os
import shutil

import pytest
from support.workflow import ROOT, Project, make_video

from vidence.demo import write_video

pytestmark = pytest.mark.slow
EVENTS, FOLDS = 2, 2


def changed_files(project, edit):
    def stamps():
        files = [*project.folder.glob("results/**/*"), *project.folder.glob("work/small/*/*.npz")]
        return {path: path.stat().st_mtime_ns for path in files if path.is_file()}

    before = stamps()
    edit()
    return {str(path.relative_to(project.folder)) for path, stamp in stamps().items() if before.get(path) != stamp}


def side_of(project, video):
    return next(row["split"] for row in project.table("videos.csv") if row["video"] == video)


@pytest.mark.parametrize("split_column", [True, False], ids=["given split", "generated split"])
def test_each_edit_redoes_only_its_own_work_and_the_chain_ends_as_a_fresh_run(tmp_path, split_column):
    config = {"events": {"methods": ["multi_psvm"], "only": ["rings"]}}
    project = Project(tmp_path / "study", config, videos=21, split=split_column)
    events = project.config["events"]
    assert project.work_of_run() == {"features": 21, "cells": FOLDS, "fits": 2}

    assert "Nothing to be done" in project.run()
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run()

    del events["only"]  # a new event: its folds, its refit and its final model
    assert project.work_of_run() == {"cells": FOLDS, "fits": 2}

    events["methods"].append("video_bow")  # its final model is trained only for the events that it wins
    work = project.work_of_run()
    assert work.keys() == {"cells", "fits"}
    assert work["cells"] == EVENTS * FOLDS
    assert EVENTS <= work["fits"] <= 2 * EVENTS

    shutil.rmtree(project.folder / ".snakemake")
    events["Cp"].append(50)
    work = project.work_of_run()
    assert work["cells"] == EVENTS * FOLDS
    assert "features" not in work

    project.add_video("unlabelled", "", "" if split_column else None)
    assert project.work_of_run() == {"features": 1}
    assert [row["event"] for row in project.table("events/predictions.csv") if row["video"] == "unlabelled"] == [
        "rings",
        "spokes",
    ]

    project.add_video("added", "rings", "test" if split_column else None)  # this name's hash falls on the test side
    validations = changed_files(project, lambda: work.update(new=project.work_of_run()))
    assert side_of(project, "added") == "test"
    assert work["new"] == {"features": 1, "fits": EVENTS}  # the final model alone
    assert not any("cross_validate" in path or "refit" in path for path in validations)

    row = next(row for row in project.rows if row["labels"] == "none" and side_of(project, row["video"]) == "train")
    row["labels"] = "rings"
    assert project.work_of_run() == {"cells": 3 * FOLDS, "fits": 3}  # three cells, of that event alone

    replaced = project.folder / "data" / row["path"]
    make_video(replaced, "rings", seed=1000)
    os.utime(replaced, (10**9, 10**9))
    work = project.work_of_run()
    assert (work["features"], work["cells"]) == (1, EVENTS * 3 * FOLDS)

    project.config["plots"]["dpi"] = 60
    redrawn = changed_files(project, project.run)
    assert "results/small/events/figures/ap.png" in redrawn
    assert not any(path.endswith((".csv", "model")) for path in redrawn - {"results/small/videos.csv"})
    assert not any(rule in path for path in redrawn for rule in ("extract", "pack", "cross_validate", "refit", "score"))

    shutil.copytree(project.folder / "data", project.folder / "moved", copy_function=shutil.copyfile)
    shutil.rmtree(project.folder / "data")
    project.config["datasets"]["small"]["path"] = "moved/videos.csv"
    assert project.work_of_run() == {}

    fresh = project.fresh_copy(tmp_path / "fresh")
    fresh.config["jobs"] = {"videos_per_job": 1, "cells_per_job": 1} if split_column else {"videos_per_job": 5}
    fresh.run()
    assert fresh.tables() == project.tables()
    assert (fresh.folder / "results/small/events/model").read_bytes() == (
        project.folder / "results/small/events/model"
    ).read_bytes()
    if split_column:
        assert len(list(fresh.folder.glob("work/small/extract/*.npz"))) == 23
        assert len(list(fresh.folder.glob("work/small/cross_validate/*.npz"))) == EVENTS * 3


def test_code_and_codebook_edits_redo_what_depends_on_them(tmp_path):
    source = tmp_path / "src"
    shutil.copytree(ROOT / "src", source)  # with its compiled code, which is keyed by content
    project = Project(tmp_path / "study", {"events": {"methods": ["video_bow"]}}, videos=18)
    project.environment = os.environ | {"PYTHONPATH": str(source)}
    everything = {"features": 18, "cells": EVENTS * FOLDS, "fits": 2 * EVENTS}
    assert project.work_of_run() == everything

    with (source / "vidence/learn/linear/solver.py").open("a") as file:
        file.write("EDITED = True\n")
    assert project.work_of_run() == {"cells": EVENTS * FOLDS, "fits": 2 * EVENTS}

    project.config["sift_bow"]["words"] = 48
    assert project.work_of_run() == everything

    codebook = project.folder / "stored/small/sift_bow.codebook.npz"
    first = codebook.read_bytes()
    codebook.unlink()
    assert project.work_of_run() == {}
    assert codebook.read_bytes() == first

    project.rows[2]["split"] = "test"  # it fed the codebook
    assert project.work_of_run() == everything
    assert codebook.read_bytes() != first


def test_moving_a_video_to_another_class_folder_extracts_nothing(tmp_path):
    config = {"datasets": {"small": {"path": "data"}}, "events": {"methods": ["video_bow"]}}
    project = Project(tmp_path, config)
    for n in range(21):
        label = ("rings", "spokes", "none")[n % 3]
        write_video(tmp_path / "data" / label / f"clip {n}.mp4", [(label.replace("none", "dots"), 2)], n)
    project.run()
    split = (tmp_path / "stored/small/split.csv").read_bytes()
    (tmp_path / "data/none/clip 2.mp4").rename(tmp_path / "data/rings/clip 2.mp4")
    assert "features" not in project.work_of_run()
    assert (tmp_path / "stored/small/split.csv").read_bytes() == split
