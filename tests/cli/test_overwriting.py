"""The commands replace their own earlier results, and nothing else unless they are forced."""

from fractions import Fraction
from pathlib import Path

import cv2
import pytest
from support.clips import moving_pictures, write_clip
from support.event_models import arrays_with, column_model
from support.search import index_of

from vidence.cli import main
from vidence.detection.scanner import Scanner

DETECT = "detect model in --arrays arrays --workers 1"
# A command, the files that it writes, and what a user might keep under such a name.
COMMANDS = [
    (f"{DETECT} -o out.csv", "out.csv", b"video,path,labels\na,in/a.mp4,first\n"),
    (f"{DETECT} -o out.json", "out.json", b'[\n{"video": "a.mp4", "labels": []}\n]\n'),
    (f"{DETECT} -o out.txt", "out.txt", b"in/a.mp4 (the good one)\n  looks fine\n"),
    (f"{DETECT} -f vtt -o in", "in/*.vtt", b"WEBVTT\n\n00:00:01.000 --> 00:00:02.000\nHello\n"),
    ("detect model in/a.mp4 --arrays arrays -o a.vtt", "a.vtt", b"WEBVTT\n\nNOTE to be translated\n"),
    (f"{DETECT} --evidence frames", "frames/*/*.jpg", b"\xff\xd8\xff\xe1 retouched"),
    ("search boat -o out.csv", "out.csv", b"rank,score,video\n"),
    ("search boat -o out.json", "out.json", b'{\n  "query": "boat"\n}\n'),
    ("search boat -o out.txt", "out.txt", b"notes\n"),
    ("search boat -o out.html", "out.html", b"<!doctype html>\n<title>Mine</title>\n"),
    ("search --list -o out.txt", "out.txt", b"boat\n"),
    ("search boat --thumbnails frames", "frames/*.jpg", b"\xff\xd8\xff\xe1 retouched"),
    ("evaluate run qrels --output out.csv", "out.csv", b"topic,title\n1,boats\n"),
    ("evaluate my.detection.csv Ref.csv --output out.csv", "out.csv", b"event,name\nE1,parade\n"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    def anamorphic(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    monkeypatch.chdir(tmp_path)
    column_model(tmp_path / "model")
    (tmp_path / "in").mkdir()
    for name in "ab":
        video = write_clip(tmp_path / "in" / f"{name}.mp4", moving_pictures(30), prepare=anamorphic)
        arrays_with(tmp_path / "arrays" / f"{name}.npy", 3, first=[1])
    index_of({"boat": [0.1, 0.9], "water": [0.5, 0.7]}, "b", video).save("results/mine/concepts/index")
    Path("run").write_text("1 Q0 a 1 1 t")
    Path("qrels").write_text("1 0 a 1")
    Path("Ref.csv").write_text("TrialID,Targ\n1.E1,y\n2.E1,n\n")
    Path("my.detection.csv").write_text("TrialID,Score\n1.E1,0.9\n2.E1,0.1\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("command", "pattern", "theirs"), COMMANDS, ids=[command for command, _, _ in COMMANDS])
def test_only_earlier_results_are_replaced_unless_forced(folder, capsys, monkeypatch, command, pattern, theirs):
    assert main(command.split()) == 0
    written = contents(folder)
    assert main(command.split()) == 0
    assert contents(folder) == written

    file = max(folder.glob(pattern))
    file.write_bytes(theirs)
    capsys.readouterr()
    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "_listen", lambda *_: pytest.fail("a video was scanned"))
        assert main(command.split()) == 1
    assert contents(folder) == written | {file: theirs}
    message = capsys.readouterr().err
    assert file.name in message and "--force" in message

    assert main([*command.split(), "--force"]) == 0
    assert contents(folder) == written


def test_subtitles_with_a_cue_added_by_hand_are_kept(folder):
    command = ["detect", "model", "in/a.mp4", "--arrays", "arrays", "-o", "a.vtt"]
    assert main(command) == 0
    with Path("a.vtt").open("a") as file:
        file.write("\n00:00:02.000 --> 00:00:03.000\nHello\n")
    assert main(command) == 1
    assert "Hello" in Path("a.vtt").read_text()


def test_a_long_table_with_a_remark_is_kept_though_its_labels_hold_a_no(folder):
    column_model(folder / "model", ["wears no helmet"])
    command = [*DETECT.split(), "-o", "out.txt"]
    assert main(command) == 0
    remarked = Path("out.txt").read_text() * 50 + "Checked.\n"  # each row that can be read in two ways doubles a search
    Path("out.txt").write_text(remarked)
    assert main(command) == 1
    assert Path("out.txt").read_text() == remarked


@pytest.mark.parametrize(
    "command", [f"{DETECT} -f csv -o model", f"{DETECT} -f csv -o in/b.mp4", "evaluate run qrels --output qrels"]
)
def test_not_even_force_replaces_an_input(folder, capsys, command):
    before = contents(folder)
    assert main([*command.split(), "--force"]) == 1
    assert "would overwrite an input" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize("command", [f"{DETECT} --evidence frames", "search boat --thumbnails frames"])
def test_pictures_of_anamorphic_video_have_the_shape_that_is_shown(folder, command):
    assert main(command.split()) == 0
    assert {cv2.imread(str(file)).shape for file in folder.glob("frames/**/*.jpg")} == {(48, 128, 3)}
