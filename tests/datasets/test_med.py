from collections import Counter

import pytest
from support.data_sets import by_id, load, problems, touch
from support.distributions import Clip, lay_out_med11, lay_out_med12

from vidence.config.datasets import MedDataset
from vidence.datasets.formats.med import trial_indexes
from vidence.datasets.formats.med_trials import (
    read_detections,
    read_thresholds,
    read_trial_index,
    write_detections,
    write_thresholds,
)


@pytest.fixture
def file(tmp_path):
    touch(tmp_path, "source.bin")
    return tmp_path / "source.bin"


@pytest.fixture
def med11(tmp_path, file):
    clips = [
        Clip("000001", file, "train", ("E006", "E007")),
        Clip("000002", file, "train", ("E001",), near_misses=("E006",)),
        Clip("000003", file, "devt"),
        Clip("000004", file, "test", ("E006",)),
        Clip("000005", None, "test", ("E007",)),
    ]
    return lay_out_med11(tmp_path, clips)


def edit(folder, name, old, new):
    (path,) = folder.glob(f"databases/{name}.csv")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_med11(tmp_path, med11):
    collection = load(tmp_path, **med11)
    assert collection.events == tuple(f"E{number:03}" for number in range(6, 16))
    assert collection.titles["E006"] == "Event_6"
    assert [(v.id, v.split, v.labels, v.missing, v.ignored_for) for v in collection.videos] == [
        ("000001", "train", ("E006", "E007"), False, ()),
        ("000002", "train", (), False, ()),
        ("000004", "test", ("E006",), False, ()),
        ("000005", "test", ("E007",), True, ()),
    ]
    assert collection.videos[0].path == str(tmp_path / "video/EVENTS/1/HVC000001.mp4")


def test_options(tmp_path, med11):
    options = {"train": ["EVENTS", "DEVT_20110615"], "near_misses": "ignore", "events": ["event 6"]}
    collection = load(tmp_path, **med11 | options)
    assert collection.events == ("E006",)
    assert by_id(collection, "split")["000003"] == "train"
    assert {video.id: video.ignored_for for video in collection.videos if video.ignored_for} == {"000002": ("E006",)}


def test_trial_ids_that_need_the_index(tmp_path, med11):
    expected = load(tmp_path, **med11)
    edit(tmp_path, "*Ref", ".E0", "-")
    edit(tmp_path, "*TrialIndex", ".E0", "-")
    assert load(tmp_path, **med11) == expected


def test_a_clip_without_a_trial_is_not_evaluated_for_that_event(tmp_path, med11):
    edit(tmp_path, "*Ref", '"000004.E008","n"\n', "")
    assert by_id(load(tmp_path, **med11), "ignored_for")["000004"] == ("E008",)


def test_med12_is_split_and_its_near_misses_stay_in_the_test(tmp_path, file):
    clips = [Clip(f"{n:06}", file, "train", *([("E021",)] if n < 6 else [(), ("E021",)])) for n in range(15)]
    collection = load(tmp_path, **lay_out_med12(tmp_path, clips), near_misses="ignore")
    assert Counter((video.split, video.labels, video.ignored_for) for video in collection.videos) == {
        ("train", ("E021",), ()): 4,
        ("test", ("E021",), ()): 2,
        ("train", (), ("E021",)): 6,
        ("test", (), ()): 3,
    }


def test_own_split(tmp_path, med11):
    (tmp_path / "own.csv").write_text("video;Split\n000001;test\n000004;Train\n")
    assert by_id(load(tmp_path, **med11, split="own.csv"), "split") == {"000001": "test", "000004": "train"}
    (tmp_path / "own.csv").write_text("video;Split\n1;test\n000004;Train\n")
    assert problems(tmp_path, **med11, split="own.csv") == ["own.csv, row 2: no video is called '1'. Is it '000001'?"]


def test_faults_come_at_once(tmp_path, med11):
    edit(tmp_path, "*JudgementMD", "near_miss", "nearly")
    found = problems(tmp_path, **med11 | {"train": ["EVENTS", "EVENT"], "test": ["DEVT"], "events": ["E099"]})
    expected = ["row 5: the INSTANCE_TYPE 'nearly'", "no EVENT_*ClipMD.csv", "cannot be evaluated", "no event 'E099'"]
    assert all(message in problem for message, problem in zip(expected, found, strict=True))
    assert "in a training set and in a test set" in " ".join(problems(tmp_path, **med11 | {"test": "EVENTS"}))


def test_submission_files(tmp_path):
    scores = {"E006": {"000002": 1 / 3, "000001": 1e-9}}
    write_detections(tmp_path / "d.csv", scores)
    assert (tmp_path / "d.csv").read_text().startswith('"TrialID","Score"\n"000001.E006","1e-09"\n')
    assert read_detections(tmp_path / "d.csv") == scores
    index = {"T1": ("000002", "E006"), "T2": ("000001", "E006"), "T3": ("000001", "E007")}
    write_detections(tmp_path / "d.csv", scores, index)
    assert read_detections(tmp_path / "d.csv", index) == scores
    write_thresholds(tmp_path / "t.csv", {"E006": 0.25})
    assert (tmp_path / "t.csv").read_text() == (
        '"EventID","DetectionThreshold","DetectionTPT","EAGTPT"\n"E006","0.25","",""\n'
    )
    assert read_thresholds(tmp_path / "t.csv") == {"E006": 0.25}
    with pytest.raises(ValueError, match="between 0 and 1"):
        write_detections(tmp_path / "d.csv", {"E006": {"1": 1.5}})


def test_thresholds_have_the_columns_of_both_of_nists_profiles(tmp_path, data):
    def header(path):
        return path.read_text().splitlines()[0].split(",")

    write_thresholds(tmp_path / "t.csv", {"E006": 0.25})
    assert header(tmp_path / "t.csv")[:3] == header(data / "med-scoring/MTest.derivSys.sys.thresh.csv")
    assert header(tmp_path / "t.csv") == header(data / "med-scoring/MTest.derivSys.med13.sys.thresh.csv")[:4]


def test_detections_under_nists_own_trial_ids(tmp_path, data):
    index = read_trial_index(data / "med-scoring/MTest.derivSys.sys.index.csv")
    theirs = data / "med-scoring/MTest.derivSys.sys.detect.csv"
    write_detections(tmp_path / "d.csv", read_detections(theirs, index), index)
    assert sorted((tmp_path / "d.csv").read_text().splitlines()) == sorted(theirs.read_text().splitlines())


def test_the_trial_index_of_the_test_set_is_found(med11):
    assert [path.name for path in trial_indexes(MedDataset(**med11))] == ["MED11TEST_20111028_TrialIndex.csv"]
