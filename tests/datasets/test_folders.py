import pytest
from support.data_sets import by_id, load, problems, touch


def test_classes_none_and_unlabelled(tmp_path):
    touch(tmp_path / "v", "dog/a.MP4", "dog/2024/b.mov", "train/c.mkv", "None/d.mp4", "e.mp4", "unlabelled/f.mp4")
    touch(tmp_path / "v", "dog/Thumbs.db", "dog/._a.MP4", ".trash/g.mp4", "__MACOSX/dog/h.mp4", "dog/notes.txt")
    (tmp_path / "v/dog/up").symlink_to(tmp_path / "v")
    collection = load(tmp_path, path="v")
    assert by_id(collection, "labels") == {"a": ("dog",), "b": ("dog",), "c": ("train",), "d": (), "e": (), "f": ()}
    assert [video.id for video in collection.videos if video.split == "unlabelled"] == ["e", "f"]
    assert collection.events == ("dog", "train")
    assert collection.notes[0].endswith("not named as videos: 'dog/notes.txt'.")


def test_split_folders(tmp_path):
    touch(tmp_path / "v", "Train/dog/a.mp4", "val/dog/b.mp4", "test/dog/c.mp4", "d.mp4")
    expected = {"a": "train", "b": "validation", "c": "test", "d": "unlabelled"}
    assert by_id(load(tmp_path, path="v"), "split") == expected


@pytest.mark.parametrize(
    "names", [("train", "eval"), ("train", "dev"), ("train_set", "dataset_test"), ("Training Videos", "hold-out")]
)
@pytest.mark.parametrize("layout", ["{side}/{label}", "{label}/{side}"])
def test_split_folders_by_other_names_or_inside_the_classes(tmp_path, names, layout):
    places = [layout.format(side=side, label=label) for side in names for label in ("dog", "none")]
    touch(tmp_path / "v", *(f"{place}/{n}.mp4" for n, place in enumerate(places)))
    collection = load(tmp_path, path="v")
    assert collection.events == ("dog",)
    assert by_id(collection, "split") == {"0": "train", "1": "train", "2": "test", "3": "test"}


@pytest.mark.parametrize("classes", [("bus", "train"), ("dog training", "weight_training", "yoga")])
def test_classes_that_sound_like_splits_may_have_the_same_subfolders(tmp_path, classes):
    touch(tmp_path / "v", *(f"{name}/2024/{name}.mp4" for name in (*classes, "none")), "unlabelled_videos/new.mp4")
    collection = load(tmp_path, path="v")
    assert collection.events == classes
    assert by_id(collection, "split")["new"] == "unlabelled"


def test_a_bare_stream_beside_its_wrapped_copy_is_no_second_video(tmp_path):
    touch(tmp_path / "v", "dog/a.h264", "dog/a.mp4", "dog/b.h264", "none/c.mp4")
    collection = load(tmp_path, path="v")
    assert [video.path.rpartition("/")[2] for video in collection.videos] == ["a.mp4", "b.h264", "c.mp4"]
    assert "'dog/a.h264'" in collection.notes[0]


def test_dev_beside_a_test_is_validation(tmp_path):
    touch(tmp_path / "v", "train/dog/a.mp4", "dev/dog/b.mp4", "eval/dog/c.mp4")
    assert by_id(load(tmp_path, path="v"), "split") == {"a": "train", "b": "validation", "c": "test"}


def test_moving_a_file_corrects_its_label_and_nothing_else(tmp_path):
    touch(tmp_path / "v", *(f"{label}/{label}{n}.mp4" for label in ("cat", "dog") for n in range(6)))
    before = load(tmp_path, path="v")
    (tmp_path / "v/cat/cat0.mp4").rename(tmp_path / "v/dog/cat0.mp4")
    after = load(tmp_path, path="v")
    assert by_id(after, "split") == by_id(before, "split")
    assert by_id(after, "labels") == by_id(before, "labels") | {"cat0": ("dog",)}


def test_copies_are_one_video_but_namesakes_are_two(tmp_path):
    touch(tmp_path / "v", "cat/a.mp4", "dog/a.mp4", "a.mp4", content=b"same" * 50_000)
    touch(tmp_path / "v", "cat/b.mp4", "dog/b.mp4")
    expected = {"a": ("cat", "dog"), "cat/b.mp4": ("cat",), "dog/b.mp4": ("dog",)}
    assert by_id(load(tmp_path, path="v"), "labels") == expected


def test_any_file_name_is_an_id_that_the_stored_split_keeps(tmp_path):
    names = ["-x", "=1+1", "'=a", "007", 'a "b", c;', " padded ", "padded", "视频", "bad\udcff", "two\nlines", "cr\rx"]
    touch(tmp_path / "v", *(f"dog/{name}.mp4" for name in names))
    first = load(tmp_path, path="v")
    stored = (tmp_path / "split.csv").read_bytes()
    assert len(by_id(first, "split")) == len(names)
    assert load(tmp_path, path="v") == first
    assert (tmp_path / "split.csv").read_bytes() == stored


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["dog/a.txt"], "holds no videos, only 'dog/a.txt'"),
        (["dog/a.mp4", "Dog/b.mp4"], "differ only in case"),
        (["dog/a.mp4", "none/a.mp4"], "contradict each other"),
        (["train/dog/a.mp4", "test/dog/a.mp4"], "contradict each other"),
        (["train/dog/a.mp4", "test/b.mp4"], "test/b.mp4: a test video needs a class folder"),
        (["train/dog/a.mp4", "test/dog/b.mp4", "cat/c.mp4"], "'cat' lies beside the train and test folders"),
        (["train/dog/a.mp4", "unseen/dog/b.mp4"], "'train' seems to be a side of a split, with the classes 'dog'"),
        (["train_256/dog/a.mp4", "val_256/dog/b.mp4"], "'train_256' and 'val_256' seem to be the sides of a split"),
        (["ucfTrain01/dog/a.mp4", "UCF_TEST01/dog/b.mp4"], "seem to be the sides of a split"),
        (["none/a.mp4", "test/none/b.mp4"], "'test' seems to be a side of a split"),
        (["dog/a.mp4", "test/dog/b.mp4"], "'test' seems to be a side of a split"),
        (["dog/train/a.mp4", "dog/test/b.mp4", "cat/c.mp4"], "'cat/' has videos in neither"),
    ],
)
def test_faults(tmp_path, files, message):
    touch(tmp_path / "v", *files, content=b"same")
    (found,) = problems(tmp_path, path="v")
    assert message in found


def test_a_missing_folder_and_a_broken_link_are_named(tmp_path):
    assert problems(tmp_path, format="folders", path="v") == ["v: No such file or directory"]
    (tmp_path / "v/dog").mkdir(parents=True)
    (tmp_path / "v/dog/a.mp4").symlink_to("gone")
    assert problems(tmp_path, path="v") == ["v/dog/a.mp4: No such file or directory"]
