import shutil

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from support.concepts import PATTERNS, QUICK, ConceptProject, run_jobs

from vidence import ConceptBank
from vidence.concepts.index import ConceptIndex
from vidence.concepts.model import ConceptModel
from vidence.concepts.runs import Runs
from vidence.concepts.subshots import LabelledSubshots
from vidence.errors import InputError
from vidence.pipeline.engine.outputs import read_output
from vidence.tables.sheets import write_table

FEATURES = ("gcm", "edh", "gbr")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = ConceptProject(tmp_path_factory.mktemp("study"), ["train"] * 5 + ["fusion", "test", "test", ""])
    project.segments.append(("v00", "rare", 0, 2))
    assert run_jobs(project) == {"keyframes": 9, "detectors": 9}
    return project


@pytest.fixture
def project(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path, dirs_exist_ok=True)
    copy = ConceptProject(tmp_path)
    copy.rows, copy.segments = list(finished.rows), list(finished.segments)
    return copy


def runs_of(project):
    return read_output(project.folder / "work/small/concept_runs.npz", Runs)


def test_scores_are_the_library_banks_and_ap_is_scikit_learns(finished):
    train, test = (
        read_output(finished.folder / f"work/small/subshots/{p}.npz", LabelledSubshots) for p in ("train", "test")
    )
    bank = ConceptBank(**QUICK).fit(train.features, train.labels[:, 1:], train.subshots.group)
    expected, runs = bank.decision_function(test.features), runs_of(finished)
    assert runs.scores["fusion"][runs.subshots.split == "test"] == pytest.approx(expected, abs=1e-9)
    assert (runs.scores["gcm"][runs.subshots.split == "train", 0] == bank.detectors_["gcm"][0].out_of_fold).all()
    assert set(runs.subshots.video[runs.subshots.split == "fusion"]) == {"v05"}
    aps = [float(row["ap"]) for row in finished.table("concepts/ap.csv") if row["run"] == "fusion"]
    assert aps == pytest.approx(average_precision_score(test.labels[:, 1:] > 0, expected, average=None))
    assert [row["concept"] for row in finished.table("concepts/skipped.csv")] == ["rare"]


def test_the_model_alone_gives_the_indexed_scores_of_an_unlabelled_video(finished):
    folder = finished.folder / "results/small/concepts"
    index, model = ConceptIndex.load(folder / "index"), ConceptModel.load(folder / "model")
    rows, shots = (
        np.flatnonzero(index.in_splits("unlabelled")),
        list(model.score_video(finished.folder / "data/v08.mp4")),
    )
    assert [index.shot(row).name for row in rows] == ["shotv08_1", "shotv08_2", "shotv08_3"]
    assert [(shot.start, shot.end) for shot in shots] == [(0, 2), (2, 4), (4, 6)]
    assert np.array([shot.scores for shot in shots]) == pytest.approx(index.scores[:, rows].T, abs=1e-6)
    assert all(len(group.vectors) <= 15 for group in model.bank.sets)


@pytest.mark.slow
def test_edits_redo_only_their_own_work_and_match_a_fresh_run(project):
    project.config["jobs"] = {"concepts_per_job": 1, "videos_per_job": 3}
    assert run_jobs(project) == {}
    project.segments += [(f"v0{n}", "opening", 0, 2) for n in range(8)]
    assert run_jobs(project) == {"detectors": 3}
    project.add_scenes("test")
    assert run_jobs(project) == {"keyframes": 1}
    edited = project.tables()
    shutil.rmtree(project.folder / "work")
    del project.config["jobs"]
    assert run_jobs(project) == {"keyframes": 10, "detectors": 12}
    assert project.tables() == edited


def test_positives_of_an_unreadable_test_video_count_as_misses(project):
    (project.folder / "data/v07.mp4").write_bytes(b"no video")
    run_jobs(project)
    for row in project.table("concepts/measures.csv"):
        assert (row["test_positives"], row["unscored_positives"]) == ("2", "1")
        assert float(row["ap"]) == pytest.approx(float(row["ap_of_scored"]) / 2)


def test_annotators_are_merged_by_or_on_given_shots(project):
    shots = [(row["video"], f"s{n}", 2 * n, 2 * n + 2) for row in project.rows for n in range(3)]
    verdicts = [
        (v, f"s{start // 2}", c, 1 if c == label else -1)
        for v, label, start, _ in project.segments[:-1]
        for c in PATTERNS
    ]
    verdicts = [row for row in verdicts if row[:3] != ("v00", "s2", "rings")]
    verdicts += [("v00", "s1", "rings", 1), ("v00", "s0", "rings", -1), ("v00", "s2", "rings", 0)]
    write_table(project.folder / "shots.csv", ("video", "subshot", "start", "end"), shots)
    write_table(project.folder / "marks.csv", ("video", "subshot", "concept", "label"), verdicts)
    project.config["datasets"]["small"] |= {"segments": None, "shots": "shots.csv", "annotations": "marks.csv"}
    run_jobs(project)
    assert runs_of(project).labels[:3].tolist() == [[1, -1, -1], [1, 1, -1], [0, -1, 1]]

    write_table(
        project.folder / "marks.csv", ("video", "subshot", "concept", "label"), [("v00", "s7", "rings", 1), *verdicts]
    )
    with pytest.raises(InputError, match=r"marks.csv, row 2: v00 has no subshot 's7'"):
        run_jobs(project)


def test_a_study_without_test_videos_still_gives_a_model_and_an_index(project):
    project.rows = project.rows[:5]
    assert run_jobs(project, ["concept_figures"]) == {}
    assert {row["ap"] for row in project.table("concepts/ap.csv")} == {""}
    assert len(ConceptIndex.load(project.folder / "results/small/concepts/index")) == 15


def test_a_misspelt_or_untrainable_concept_is_named(project):
    project.config["concepts"]["only"] = ["ring"]
    with pytest.raises(InputError, match="did you mean `rings`"):
        run_jobs(project)
    project.config["concepts"]["only"] = ["rare"]
    with pytest.raises(InputError, match="rare: 1 of the 3 positive"):
        run_jobs(project)


@pytest.mark.slow
def test_real_footage_is_within_a_hundredth_of_the_reference_engine(data, tmp_path):
    lines = (data / "ucf-events/videos.csv").read_text().replace(",videos/", f",{data}/ucf-events/videos/").splitlines()
    (tmp_path / "videos.csv").write_text("\n".join(lines[::2]))
    project, means = ConceptProject(tmp_path), []
    project.config["datasets"]["small"] |= {"path": "videos.csv", "segments": str(data / "ucf-events/segments.csv")}
    for engine in ("fast", "reference"):
        project.config["concepts"] = {"engine": engine}
        run_jobs(project)
        means.append(float(project.table("concepts/ap_table.csv")[-1]["fusion"]))
    assert means[0] == pytest.approx(means[1], abs=0.01)
    assert means[0] > 3 / 14  # three times chance
