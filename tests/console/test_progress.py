import sys
import time
from types import SimpleNamespace

import pytest
from support.terminal import in_terminal, screen

from vidence.cli.stages import Stages
from vidence.console.progress import Bar, Display, Progress
from vidence.demo import write_video
from vidence.detection.worker import _reporter


@pytest.fixture
def clock(monkeypatch):
    """Set its one item to the time."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


def test_a_log_gets_few_lines_and_none_twice(clock, capsys):
    display = Display()
    for clock[0] in range(100):
        display.show([Bar("videos", min(clock[0], 30), 2000, 600), Bar("later", 0, 1, waiting=True)])
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["videos: 20 of 2,000, about 10 min left", "videos: 30 of 2,000, about 10 min left"]


@pytest.mark.parametrize("columns", [45, 70, 200])
def test_bars_fit_the_terminal_obey_no_markup_and_leave_no_trace(columns):
    script = """import sys, vidence.console.progress as p
p.SECONDS_BEFORE_BARS = 0
display = p.Display()
display.show([p.Bar("[red]a\\x07" + " long" * 50, 1000, 2000, 7500), p.Bar("text")])
print("<drawn>", end="", file=sys.stderr, flush=True)
display.clear()"""
    status, written = in_terminal([sys.executable, "-c", script], columns)
    first, second = screen(written.partition("<drawn>")[0]).split("\n")
    assert first.startswith("[red]a  l") and first.endswith("1,000 of 2,000 2 h 5 min left")
    assert len(first) < columns and ("━" in first) == (columns > 45)
    assert (status, second, screen(written)) == (0, "text", "")


def test_a_stage_shows_its_time_left_and_the_bars_of_its_jobs(clock, tmp_path, monkeypatch):
    monkeypatch.setattr(Progress, "shared_in", tmp_path / "1")
    stages = Stages(["report", *["extract"] * 3])
    stages.start(0, "extract", tmp_path / "0")
    clock[0] = 100
    assert stages.finish(0) is None
    stages.start(1, "extract", tmp_path / "1")
    progress = Progress("videos", 5)
    progress.advance(reused=True)
    clock[0] = 110
    progress.advance()
    assert list(stages.bars()) == [
        Bar("Extracting features", 1, 3, 190),
        Bar("  videos", 2, 5, 30),
        Bar("Writing results", 0, 1, waiting=True),
    ]
    stages.start(2, "extract", tmp_path / "2")
    clock[0] = 120
    assert (stages.finish(1), stages.finish(2)) == (None, "Extracting features: done in 2 min")


def test_a_long_video_gets_a_time_left_over_all_its_readings(clock, tmp_path):
    write_video(tmp_path / "clip.mp4", [("rings", 4)], 0)
    sent = []
    reached = _reporter(SimpleNamespace(send=sent.append), tmp_path / "clip.mp4", passes=2)
    for clock[0], second in ((1, 0), (10, 2), (25, 1)):
        reached(second)
    assert [position.seconds_left for position in sent] == [None, pytest.approx(30), pytest.approx(15)]


def test_bars_return_at_once_after_making_way(clock, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    display = Display()
    clock[0] = 10
    for title in ("first", "second"):
        display.show([Bar(title)])
        display.clear()
        assert title in capsys.readouterr().err
