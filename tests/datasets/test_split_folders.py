import pytest
from support.data_sets import load, touch


def load_table(folder, paths, unlabelled=()):
    touch(folder, *paths, *unlabelled)
    rows = ["path,labels", *(f"{path},car" for path in paths), *(f"{path}," for path in unlabelled)]
    (folder / "t.csv").write_text("\n".join(rows), encoding="utf-8")
    collection = load(folder, path="t.csv")
    return [video.split for video in collection.videos], " ".join(collection.notes)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("clips/Training/car", "clips/test_set/car/day"),
        ("car/train", "bus/test"),
        ("test/train/train", "test/eval/train"),
    ],
)
def test_folders_give_a_table_its_split(tmp_path, train, test):
    splits, notes = load_table(tmp_path, [f"{train}/a.mp4", f"{test}/b.mp4", f"{test}/c.mp4"], ["new/d.mp4"])
    assert splits == ["train", "test", "test", "unlabelled"]
    assert "give the split" in notes
    assert not (tmp_path / "split.csv").exists()


@pytest.mark.parametrize(
    ("folders", "is_noted"), [("train train train", False), ("train car bus", False), ("train test more", True)]
)
def test_other_folders_leave_the_split_to_be_drawn(tmp_path, folders, is_noted):
    _, notes = load_table(tmp_path, [f"{folder}/{n}.mp4" for n, folder in enumerate(folders.split())])
    assert (tmp_path / "split.csv").exists()
    assert ("add a column 'split'" in notes) == is_noted


def test_a_stored_split_stays_until_it_is_deleted(tmp_path):
    paths = ["train/a.mp4", "test/b.mp4"]
    (tmp_path / "split.csv").write_text(f"video,split,test_share,seed\na,test,{1 / 3},0\nb,train,{1 / 3},0\n")
    splits, notes = load_table(tmp_path, paths)
    assert splits == ["test", "train"]
    assert "Delete it to use them" in notes
    (tmp_path / "split.csv").unlink()
    assert load_table(tmp_path, paths)[0] == ["train", "test"]
