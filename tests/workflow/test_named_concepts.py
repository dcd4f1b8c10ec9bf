import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from support.concepts import ConceptProject, run_jobs, write_trecvid
from support.workflow import Project, read_csv

import vidence
from vidence.concepts.index import ConceptIndex
from vidence.errors import InputError

BOTH = ("named_index", "concept_runs")


@pytest.fixture
def stand_in(monkeypatch):
    """In place of siglip: an image is its mean colour, and a name is the colour that it ends in."""
    encoder = SimpleNamespace(
        size=(32, 32),
        encode=lambda images: np.array([image.mean(axis=(0, 1)) / 255 for image in images], np.float32),
        encode_text=lambda texts: np.eye(3)[[("red", "green", "blue").index(text.split()[-1]) for text in texts]],
    )
    monkeypatch.setattr("vidence.pipeline.features.weights.fetch_weights", lambda *_: "digest")
    for job in ("embed_keyframes", "named_index"):
        monkeypatch.setattr(f"vidence.pipeline.concepts.{job}.Encoder", lambda *_, **__: encoder)


def named_index(project, data_set="small"):
    return ConceptIndex.load(project.folder / "results" / data_set / "concepts" / "named-index")


def test_names_need_no_labels_and_a_new_one_encodes_no_frame(stand_in, tmp_path):
    project = ConceptProject(tmp_path, [None, None], names=["deep_red"])
    project.config["datasets"]["small"] = {"path": "data/videos.csv", "tasks": ["concepts"]}
    (tmp_path / "data" / "broken.mp4").write_bytes(b"no video")
    project.rows.append({"video": "broken", "path": "broken.mp4"})
    assert run_jobs(project, [*BOTH, "provenance"])["embeddings"] == 2
    (encoder,) = json.loads((tmp_path / "results/small/provenance.json").read_text())["encoders"].values()
    assert encoder["weights"] == "digest"
    red = np.array(named_index(project).scores[0])

    project.config["concepts"]["names"] = ["blue", "deep_red"]
    assert run_jobs(project, BOTH) == {}
    assert named_index(project).scores[1].tobytes() == red.tobytes()
    assert vidence.search("red", tmp_path).hits[0].score == red.max() > red.min()


@pytest.mark.slow
def test_named_and_trained_concepts_are_searched_together(stand_in, tmp_path):
    project = ConceptProject(tmp_path, ["test", *["train"] * 4, None], names=["red"])
    run_jobs(project, BOTH)
    assert list(vidence.search("red rings", tmp_path).hits[0].concepts) == ["rings", "red"]


@pytest.mark.slow
def test_keyframe_files_are_encoded_as_their_videos_are(stand_in, tmp_path):
    write_trecvid(tmp_path / "data")
    folders = {key: f"data/trecvid/{key}" for key in ("keyframes", "videos", "shot_reference")}
    data_set = {"format": "trecvid", "path": "data/columbia374", "test": 2005, **folders}
    project = Project(tmp_path, {"datasets": {"tv": data_set}, "concepts": {"names": ["red", "blue"]}})
    run_jobs(project, ["named_index"])
    from_files = np.array(named_index(project, "tv").scores)
    del project.config["datasets"]["tv"]["keyframes"]
    assert run_jobs(project, ["named_index"])["embeddings"] > 0
    np.testing.assert_allclose(named_index(project, "tv").scores, from_files, atol=0.05)


def test_faults_in_the_names_come_before_any_job(tmp_path):
    project = Project(tmp_path, {"concepts": {"names": ["?", "Sky_Diving", "sky diving"]}}, videos=1)
    with pytest.raises(InputError, match=r"(?s)`\?` has no words.*are the same name.*tasks: \[concepts\]"):
        run_jobs(project)


@pytest.mark.slow
def test_siglip_finds_real_scenes_in_a_folder_without_labels(data, tmp_path):
    pytest.importorskip("transformers")
    segments, events = read_csv(data / "ucf-events" / "segments.csv"), ["archery", "baby_crawling", "sky_diving"]
    paths = {row["video"]: row["path"] for row in read_csv(data / "ucf-events" / "videos.csv")}
    (tmp_path / "data").mkdir()
    for event in events:
        video = next(row["video"] for row in segments if row["label"] == event)
        shutil.copy(data / "ucf-events" / paths[video], tmp_path / "data" / f"{video}.mp4")
    data_sets = {"mine": {"path": "data", "tasks": ["concepts"]}}
    Project(tmp_path, {"datasets": data_sets, "concepts": {"names": events}}).run("--cores", "1")

    assert (tmp_path / "results" / "mine" / "report.html").exists()
    for query, event in zip(["archery", "crawling babies", "skydiving"], events, strict=True):
        best = vidence.search(query, tmp_path).hits[0]
        shown = (row for row in segments if row["video"] == best.video)
        assert [row["label"] for row in shown if float(row["start"]) <= best.keyframe_time < float(row["end"])] == [
            event
        ]
