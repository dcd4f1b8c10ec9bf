import subprocess
import sys
import unicodedata
from collections import Counter

import pytest
from support.data_sets import by_id, load, problems, touch

from vidence.datasets.collection import Segment


@pytest.fixture
def folder(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4", "c.mp4")
    return tmp_path


def table(folder, text, segments=None):
    (folder / "t.csv").write_text(text, encoding="utf-8")
    if segments is None:
        return {"path": "t.csv"}
    (folder / "s.csv").write_text(segments, encoding="utf-8")
    return {"path": "t.csv", "segments": "s.csv"}


def test_every_column(folder):
    text = "video,path,split,labels,group,Site\n9,b.mp4,Test,None,,x\n007,a.mp4,train,no | NA,g,=y\n-c,c.mp4,,,,\n"
    collection = load(folder, **table(folder, text))
    unknown, first, second = collection.videos
    assert collection.events == ("NA", "no")
    assert (first.id, first.split, first.labels, first.group) == ("007", "train", ("NA", "no"), "g")
    assert (first.path, first.size, first.columns) == (str(folder / "a.mp4"), 5, {"Site": "=y"})
    assert (second.split, second.labels, second.group) == ("test", (), "9")
    assert (unknown.id, unknown.split) == ("-c", "unlabelled")
    assert not (folder / "split.csv").exists()


def test_paths_alone_are_named_as_briefly_as_is_unique(tmp_path):
    names = ["x/v.1 [a].mp4", "x/w.mp4", "x/w.npy", "x/z.mp4", "y/z.mp4"]
    touch(tmp_path, *names)
    collection = load(tmp_path, **table(tmp_path, "path\n" + "\n".join(names).replace("/", "\\")))
    assert by_id(collection, "split") == dict.fromkeys(["v.1 [a]", "w.mp4", "w.npy", *names[3:]], "unlabelled")


@pytest.mark.parametrize(("on_disk", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_composed(tmp_path, on_disk, typed):
    touch(tmp_path, unicodedata.normalize(on_disk, "café.mp4"))
    collection = load(tmp_path, **table(tmp_path, unicodedata.normalize(typed, "path,labels\ncafé.mp4,été")))
    assert by_id(collection, "labels") == {"café": ("été",)}


def test_a_row_per_label(folder):
    collection = load(folder, **table(folder, "file,label,by\na.mp4,x,p\n./a.mp4,y,q\nb.mp4,x,p"))
    assert by_id(collection, "labels") == {"a": ("x", "y"), "b": ("x",)}
    assert collection.videos[0].columns == {"by": "p|q"}


def test_all_faults_come_at_once_with_their_rows(folder):
    rows = {
        "1,a.mp4,train,dog": None,
        "2,gone.mp4,train,dog": "No such file or directory: gone.mp4",
        "3,a.mp4,train,": "A blank label means 'unknown'",
        "4,a.mp4,trian,dog": "the split 'trian' is unknown",
        "5,a.mp4,,dog": "the split is blank",
        "6,a.mp4,test,Dog": "differ only in case",
        "7,a.mp4,test,none|dog": "cannot stand beside other labels",
        "1,b.mp4,train,dog": "also in row 2, with another path",
        '8,a.mp4,test,"dog, cat"': "may be one label or several",
        "9,,test,dog": "the path is blank",
        "10,C:\\me\\a.mp4,test,dog": "a Windows machine",
        "11,https://example.invalid/a.mp4,test,dog": "is an address",
        "12,.,test,dog": "not a file",
        "13,a.mp4,test,#N/A": "a spreadsheet's error",
        "#NAME?,a.mp4,test,dog": "a spreadsheet's error",
        "14,a.mp4,unlabelled,dog": "Remove one of the two",
    }
    text = "video,path,split,labels\n" + "\n".join(rows)
    found = problems(folder, **table(folder, text, "video,label,start,end\n1,dog,5,2"))
    assert len(found) == len(rows)
    assert found[0] == "s.csv, row 2: the end (2) is not after the start (5)"
    for line, message in list(enumerate(rows.values(), 2))[1:]:
        assert [message in problem for problem in found if problem.startswith(f"t.csv, row {line}:")] == [True]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("path,labels,split,group\na.mp4,x,train,g\nb.mp4,x,test,g", "both sides of the given split"),
        ("path,labels,split\na.mp4,x,train", "No video is in the test split"),
        ("path,labels,gruop\na.mp4,x,g\nb.mp4,x,g", "Should it be 'group'?"),
        ("path,labels,group\na.mp4,x,g\nb.mp4,x,", "no group in 1 labelled row,"),
        ("path,labels\na.mp4,pull ups\nb.mp4,pull_ups", "look alike"),
    ],
)
def test_doubts_are_noted(folder, text, note):
    assert note in " ".join(load(folder, **table(folder, text)).notes)


def test_segments_by_id_or_file_name(folder):
    segments = "Video;Label;Start (s);End (s)\nb.mp4;x|y;1,5;1:23,5\na;x;0;2\na;x;0;2\na;none;2;3\nz;x;0;1"
    collection = load(folder, **table(folder, "path,labels\na.mp4,x\nb.mp4,x", segments))
    assert collection.segments == (Segment("a", "x", 0, 2), Segment("b", "x", 1.5, 83.5), Segment("b", "y", 1.5, 83.5))
    assert collection.events == ("x",)
    assert "lacks: 'z'" in collection.notes[0]


def test_segments_label_a_table_without_labels(folder):
    segments = "video,label,start,end\na,x,0,1\na,none,1,2\nb,none,0,1"
    collection = load(folder, **table(folder, "path\na.mp4\nb.mp4\nc.mp4", segments))
    assert by_id(collection, "labels") == {"a": ("x",), "b": (), "c": ()}
    assert [video.split == "unlabelled" for video in collection.videos] == [False, False, True]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,x,0,1\n7,x,0,1", "s.csv, row 3: no video is called '7'. Is it '007'?"),
        ("q,x,0,1", "the videos are called '007'"),
        ("007,X,0,1", "differ only in case"),
        ('007,x,0,"1,250"', "a decimal mark or a thousands mark"),
        ("007,x,,1", "the start is blank"),
        ("", "lists no segments"),
    ],
)
def test_faults_in_segments(folder, rows, message):
    (found,) = problems(folder, **table(folder, "video,path,labels\n007,a.mp4,x", f"video,label,start,end\n{rows}"))
    assert message in found


def test_real_table(data, tmp_path):
    source = data / "ucf-events"
    collection = load(tmp_path, path=source / "videos.csv", segments=source / "segments.csv")
    text = (source / "videos.csv").read_text()
    assert Counter(by_id(collection, "split").values()) == {side: text.count(f",{side},") for side in ("train", "test")}
    assert (len(collection.videos), len(collection.events), collection.notes) == (613, 8, ())
    assert len({segment.label for segment in collection.segments}) == 14


def test_reading_and_scoring_import_no_heavy_library():
    code = "import sys, vidence.datasets.load, vidence.metrics, vidence.cli.evaluate; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "scipy", "sklearn", "numba", "openpyxl"} & set(modules)


@pytest.mark.parametrize("column", ["subset", "set", "Partition", "what for"])
@pytest.mark.parametrize("names", [("train", "test"), ("Training set", "eval"), ("train", "dev"), ("training", "test")])
def test_a_split_is_found_whatever_its_column_is_called(folder, column, names):
    text = f"path,labels,{column}\na.mp4,x,{names[0]}\nb.mp4,x,{names[1]}\nc.mp4,none,{names[1]}"
    collection = load(folder, **table(folder, text))
    assert by_id(collection, "split") == {"a": "train", "b": "test", "c": "test"}
    assert collection.videos[0].columns == {column: names[0]}


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("set", "indoor outdoor indoor"),
        ("vehicle", "train bus train"),
        ("test", "t1 t2 t3"),
        ("folder", "train bus car"),
        ("format", "Test Test ODI"),
        ("camera", "test test test"),
    ],
)
def test_other_columns_are_not_taken_for_a_split(folder, column, cells):
    rows = "".join(f"\n{name}.mp4,x,{cell}" for name, cell in zip("abc", cells.split(), strict=True))
    load(folder, **table(folder, f"path,labels,{column}{rows}"))
    assert (folder / "split.csv").exists()


def test_a_remark_is_no_split_but_is_named(folder):
    touch(folder, *(f"{n}.mp4" for n in range(30)))
    rows = "".join(f"\n{n}.mp4,x,{'' if n else 'test'}" for n in range(30))
    assert "'remark' has 'test'" in load(folder, **table(folder, f"path,labels,remark{rows}")).notes[0]
    assert (folder / "split.csv").exists()


def test_two_columns_may_give_the_same_split(folder):
    text = "path,labels,subset,folder\na.mp4,x,training,train\nb.mp4,x,testing,test"
    assert by_id(load(folder, **table(folder, text)), "split") == {"a": "train", "b": "test"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phase\na.mp4,x,training\nb.mp4,x,match", "The column 'phase' was taken for the split"),
        ("use\na.mp4,x,\nb.mp4,x,test", "The column 'use' was taken for the split"),
        ("subset\na.mp4,x,train\nb.mp4,x,tset", "row 3: the split 'tset' is unknown"),
        ("subset\na.mp4,x,\nb.mp4,x,test", "row 2: the split is blank"),
        ("split\na.mp4,x,train\nb.mp4,x,test\nc.mp4,x,eval", "row 4: the split 'eval' is unknown"),
        ("is_test\na.mp4,x,0\nb.mp4,x,1", "the column 'is_test' seems to give a split"),
        ("split1,split2\na.mp4,x,train,test\nb.mp4,x,test,train", "'split1', 'split2' holds a split"),
    ],
)
def test_a_split_that_is_not_clear_stops_the_run(folder, text, message):
    (found,) = problems(folder, **table(folder, f"path,labels,{text}"))
    assert message in found


def labelled(folder, cell):
    return table(folder, 'path,labels\nb.mp4,none\na.mp4,"' + cell.replace('"', '""') + '"')


@pytest.mark.parametrize(
    "cell",
    ['{"choices": ["jump", "wave, fast"]}', '["jump", "wave, fast"]', "['wave, fast', 'jump']", "jump|wave, fast|"],
)
def test_a_list_in_a_cell_is_its_labels(folder, cell):
    assert load(folder, **labelled(folder, cell)).events == ("jump", "wave, fast")


def test_a_json_list_is_read_with_jsons_escapes(folder):
    assert load(folder, **labelled(folder, r'["in\/out", "\ud83c\udf9e"]')).events == ("in/out", "🎞")


@pytest.mark.parametrize("cell", ["lifting it, then letting go", "[noise]", "(other)", "hot dog"])
def test_a_phrase_is_one_label(folder, cell):
    assert load(folder, **labelled(folder, cell)).events == (cell,)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        *((cell, "may be one label or several") for cell in ("c001;c002", "c1, c2", "a b; c d", "a b,c d", "[1, 2]")),
        *((cell, "not a plain list") for cell in ("['a' 'b']", '{"labels": 3}', '[{"start": 1}]', "['a', b]")),
        (r'["\ud83c"]', "not a plain list"),
        ("[]", "may mean 'no event here' or 'unknown'"),
    ],
)
def test_labels_that_may_be_several_stop_the_run(folder, cell, message):
    (found,) = problems(folder, **labelled(folder, cell))
    assert found.startswith("t.csv, row 3: ") and message in found


def test_label_studios_export(data, tmp_path):
    source = data / "reported/label-studio-choices/videos.csv"
    assert load(tmp_path, path=source).events == ("jump", "wave")
