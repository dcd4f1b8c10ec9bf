import json
import signal
import subprocess
import sys

import pytest
from support.event_models import arrays_with, column_model
from support.workflow import read_csv

from vidence.cli import main
from vidence.console.progress import Display


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    column_model(tmp_path / "model")
    arrays_with(tmp_path / "in" / "x" / "a.npy", 10, first=[2, 3])
    arrays_with(tmp_path / "in" / "y" / "a.npy", 10)
    return tmp_path


def detect(*arguments):
    return main(["detect", "model", *arguments, "--workers", "1"])


def test_a_bad_video_is_listed_and_fails_the_command_after_the_rest_is_written(capsys):
    assert detect("gone.npy", "in", "--output", "found.csv") == 1
    rows = [(row["video"], row["decision"], row["start"], row["end"]) for row in read_csv("found.csv")]
    assert rows[:3] == [("gone.npy", "", "", "")] * 2 + [("in/x/a.npy", "yes", "1.5", "3.5")] and len(rows) == 6
    out, err = capsys.readouterr()
    assert out == "" and "gone.npy: no such file; skipped" in err and "2 videos scanned, 1 with a yes" in err


def test_the_files_that_are_passed_over_in_a_folder_are_named(folder, capsys):
    for name in [*(f"{number}.jpg" for number in range(30)), "recorder.dav", "x/clip.mp4"]:
        (folder / "in" / name).touch()
    assert detect("in", "--quiet") == 0
    err = capsys.readouterr().err
    assert "'in/recorder.dav'" in err and "'in/x/clip.mp4'" in err and "and 20 more" in err and ".npy" not in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "model", "-f", "csv"], "would overwrite"),
        (["-o", "in/y/a.npy", "-f", "json"], "would overwrite"),
        (["-o", "found.xlsx"], "give --format"),
        (["-o", "in", "-f", "csv"], "not a regular file"),
    ],
)
def test_a_wrong_output_is_refused_and_nothing_is_lost(folder, capsys, options, cause):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert detect("in", *options) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


@pytest.mark.slow
def test_each_format_on_the_standard_output(capfd):
    def printed(*options):
        assert detect("in/x/a.npy", "--quiet", *options) == 0
        out, err = capfd.readouterr()
        assert err == ""
        return out

    assert printed().splitlines()[-1].split() == ["first", "0.881", "yes", "0:01.5-0:03.5"]
    assert printed("-f", "vtt") == "WEBVTT\n\n00:00:01.500 --> 00:00:03.500\nfirst (88%)\n"
    assert printed("-f", "csv").splitlines()[1] == "in/x/a.npy,first,0.8807970779778823,yes,1.5,3.5,,,"
    assert json.loads(printed("-f", "json"))[0]["findings"][0]["decision"] is True


@pytest.mark.slow
def test_subtitles_of_several_videos_mirror_their_folders(folder, capsys):
    assert detect("in", "-f", "vtt") == 1
    assert "give --output FOLDER" in capsys.readouterr().err
    assert detect("in", "-f", "vtt", "-o", "subtitles") == 0
    assert "first" in (folder / "subtitles" / "x" / "a.vtt").read_text()
    assert (folder / "subtitles" / "y" / "a.vtt").read_text() == "WEBVTT\n"


@pytest.mark.slow
def test_an_interrupt_keeps_the_videos_that_are_done(folder):
    arrays_with(folder / "long.npy", 2_000_000)
    command = [sys.executable, "-c", "import sys, vidence.cli; sys.exit(vidence.cli.main())", "detect", "model"]
    command += ["in/x/a.npy", "gone.npy", "long.npy", "--workers", "1", "-o", "found.json"]

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal) as process:
        assert "gone.npy" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.stderr.read()
    assert process.returncode == 130
    assert json.loads((folder / "found.json").read_text())[0]["video"] == "in/x/a.npy"


@pytest.mark.parametrize(("options", "interruptions"), [([], 3), (["-o", "found.csv"], 1)])
def test_the_bar_makes_way_only_for_what_is_printed(monkeypatch, options, interruptions):
    cleared = []
    monkeypatch.setattr(Display, "clear", lambda display: cleared.append(display))
    assert detect("gone.npy", "in", *options) == 1
    assert len(cleared) == interruptions + 1  # and once at the end
