import shutil
from pathlib import Path

import numpy as np
import pytest
from support.clips import moving_pictures, write_clip

from vidence.cli import main
from vidence.config.load import load_config
from vidence.pipeline.start import plan_run, read_studies
from vidence.tables.sheets import write_table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def make_videos(root, counts, seconds=5):
    clip, paths = write_clip("clip.mp4", moving_pictures(seconds), rate=1), []
    for label, count in counts.items():
        Path(root, label).mkdir(parents=True)
        paths += [Path(shutil.copy(clip, Path(root, label, f"{label}{n}.mp4"))) for n in range(count)]
    for path in paths:  # copies would be one group
        path.write_bytes(path.read_bytes() + f"{paths.index(path):07}".encode())
    return paths


def init(capsys, *arguments, status=0):
    assert main(["init", *arguments]) == status
    return "".join(capsys.readouterr())


def test_folders_give_counts_a_fitting_interval_and_a_config_that_plans(folder, capsys):
    make_videos("my clips: #1", {"dive": 6, "none": 9, "rare": 1})
    said = init(capsys, "my clips: #1", "--output", "study/my config.yaml")
    rows = [line.split() for line in said.splitlines()]
    assert ["dive", "4", "2"] in rows and ["none", "6", "3"] in rows
    assert "'rare' will be skipped: 1 positive training video in" in said and "about 5.0 s" in said
    assert "vidence run 'study/my config.yaml'" in said and "results/my_clips_1/events/model" in said
    assert {path.name for path in folder.iterdir()} == {"clip.mp4", "my clips: #1", "study"}
    (study,) = read_studies([Path("study/my config.yaml")], {})
    assert (study.settings.path, study.config.events.interval) == (folder / "my clips: #1", 0.5)
    assert sum(video.labels == ("dive",) for video in study.roles["test"]) == 2
    assert {job.wildcards["event"] for job in plan_run([study]).jobs["refit"].values()} == {"dive"}


@pytest.mark.parametrize("name", ["no", "007", "1e3", "null", "~me", "-x", "published", "видео", "a\"b'c", "[a]", "🎬"])
def test_any_folder_name_survives_yaml(folder, capsys, name):
    make_videos(name, {"a": 3, "b": 3}, seconds=1)
    init(capsys, f"./{name}")
    (settings,) = load_config([Path("config.yaml")]).datasets.values()
    assert settings.path == folder / name


def test_a_config_is_replaced_only_on_request(capsys):
    make_videos("v", {"a": 3, "b": 3}, seconds=70)
    Path("config.yaml").write_text("mine")
    assert "--force" in init(capsys, "v", status=1)
    assert Path("config.yaml").read_text() == "mine"
    assert "60 s or more" in init(capsys, "v", "--force")
    events = load_config([Path("config.yaml")]).events
    assert (events.interval, events.folds) == (2, 2)


def test_a_table_with_segments_and_arrays_beside_it(folder, capsys):
    videos = make_videos("set", {"a": 5, "none": 5})
    write_table("set/videos.csv", ("path", "labels"), [(v.relative_to("set"), v.parent.name) for v in videos])
    write_table("set/segments.csv", ("video", "label", "start", "end"), [("a0", "a", 1, 2)])
    Path("set/i3d").mkdir()
    for video in videos:
        np.save(f"set/i3d/{video.stem}.npy", np.full((2, 2), videos.index(video)))
    videos[0].write_bytes(b"rubbish")
    said = init(capsys, "set")
    config = load_config([Path("config.yaml")])
    assert (config.datasets["set"].format, config.datasets["set"].segments) == ("table", folder / "set/segments.csv")
    assert (config.precomputed.folder, config.events.features) == (folder / "set/i3d", ["sift_bow"])
    assert f"A run will skip {folder / videos[0]}: it is not a video" in said

    write_table("set/segments.csv", ("video", "label", "start", "end"), [("a0", "a", 2, 1)])
    write_table("set/arrays.csv", ("path", "labels"), [(f"i3d/{v.stem}.npy", v.parent.name) for v in videos])
    assert "row 2: the end (1) is not after the start (2)" in init(capsys, "set/arrays.csv", "--force")
    config = load_config([Path("config.yaml")])
    assert (config.datasets["arrays"].segments, config.events.features) == (None, ["precomputed"])


@pytest.mark.parametrize(
    ("counts", "arguments", "cause"),
    [
        ({"a": 9}, ["v"], "0 negative training videos"),
        ({"a": 9}, ["v/a"], "no video has a label"),
        ({"a": 1, "b": 1}, ["v"], "no event can be trained"),
        ({"a": 0}, ["v"], "holds no videos"),
        ({}, ["gone"], "no such file or folder"),
        ({"a": 3, "b": 3}, ["v", "--name", "../up"], "becomes a folder"),
        ({"a": 3, "b": 3}, ["v", "-o", "clip.mp4", "--force"], "ends in .yaml"),
    ],
)
def test_nothing_is_written_where_a_run_would_fail(capsys, counts, arguments, cause):
    make_videos("v", counts, seconds=1)
    assert cause in init(capsys, *arguments, status=1)
    assert not Path("config.yaml").exists()
