import re

import pytest
from support.workflow import Project

from vidence.errors import InputError
from vidence.pipeline.engine.shards import Entry, Shard
from vidence.pipeline.features import check_segments
from vidence.tables.sheets import write_table

HEADER = ("video", "label", "start", "end")


@pytest.mark.parametrize(("task", "target"), [("events", "tables"), ("concepts", "models")])
def test_segments_in_frames_are_refused_by_their_rows(tmp_path, task, target):
    project = Project(tmp_path, {"events": {"features": ["gcm"]}}, videos=12)
    project.config["datasets"]["small"] |= {"segments": "segments.csv", "tasks": [task]}
    rows = [("v00", "rings", 1, 3.9), ("v01.mp4", "spokes", 10, 30), ("v03", "rings", 1, 3), ("v04", "spokes", 2, 30)]
    write_table(tmp_path / "segments.csv", HEADER, rows)
    printed = project.run(target, "--keep-going", succeeds=False)
    assert set(re.findall(r"segments.csv, row (\d+): ends at 30 s, but v0[\w.]+ lasts 3.0 s", printed)) == {"3", "5"}
    assert "row 2" not in printed
    assert not (tmp_path / "results/small" / task).exists()


def check(folder, end, problem="", **about):
    write_table(folder / "segments.csv", HEADER, [("v", "jump", 0, end)])
    shard = Shard("any", "", {"v": Entry(problem=problem, about=about)})
    return check_segments.run([shard], folder / "segments.csv", {"v": end}, {"v": "/videos/v.mp4"})


@pytest.mark.parametrize(
    ("seconds", "frames", "late", "too_late"), [(9.2, 10, 11, 13), (3600, 1800, 3660, 4000), (155, 16, 170, 180)]
)
def test_an_end_may_be_a_little_late(tmp_path, seconds, frames, late, too_late):
    check(tmp_path, late, duration=seconds, frames=frames)
    with pytest.raises(InputError, match="row 2"):
        check(tmp_path, too_late, duration=seconds, frames=frames)


def test_a_video_that_was_read_in_part_is_no_fault_of_the_table(tmp_path):
    assert check(tmp_path, 60, duration=5.0, frames=5, problem="truncated") == {}
