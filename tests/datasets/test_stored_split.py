"""The generated split, through edits to a table or to folders. The files hold no video."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.data_sets import by_id, load, problems, touch

from vidence.tables.sheets import write_table


class Listed:
    """A table with a dictionary per row. A file holds its first name."""

    def __init__(self, folder, count=60, **columns):
        self.folder, self.rows, self.stored = folder, [], folder / "split.csv"
        for n in range(count):
            self.add(f"v{n:02}", "abc"[n % 3], **{name: value(n) for name, value in columns.items()})

    def add(self, name, label, content=None, **columns):
        touch(self.folder, f"{name}.mp4", content=content)
        self.rows.append({"path": f"{name}.mp4", "labels": label, **columns})

    def load(self, **settings):
        write_table(self.folder / "t.csv", list(self.rows[0]), (row.values() for row in self.rows))
        return load(self.folder, path="t.csv", **settings)

    def sides(self, **settings):
        return {Path(video.path).stem: video.split for video in self.load(**settings).videos}


@pytest.fixture
def videos(tmp_path):
    return Listed(tmp_path, group=lambda n: f"g{n // 2}")


def test_edits_move_no_video(videos):
    first, written, rows = videos.sides(), videos.stored.stat(), videos.rows
    videos.rows = [row | {"labels": "z"} for row in rows[:4:-1]]
    assert videos.sides().items() < first.items()
    assert videos.stored.stat().st_ino == written.st_ino
    videos.rows = list(rows)
    for row in rows:
        videos.add(f"new{row['path'][:3]}", "a", group=row["group"])
    joined = videos.sides()
    assert all(joined[name] == joined[f"new{name}"] == side for name, side in first.items())


def test_new_groups_join_alike_in_any_order(tmp_path):
    at_once, in_turns = Listed(tmp_path / "a"), Listed(tmp_path / "b")
    assert at_once.sides() == in_turns.sides()
    for videos, steps in ((at_once, [range(600)]), (in_turns, [range(300, 600), range(300)])):
        for step in steps:
            for n in step:
                videos.add(f"new{n}", "a")
            assert "New to " in videos.load().notes[0]
    assert at_once.sides() == in_turns.sides()
    assert 170 < sum(side == "test" for name, side in at_once.sides().items() if "new" in name) < 230


def test_renumbering_the_rows_moves_no_video(tmp_path):
    videos = Listed(tmp_path, video=str)
    first = videos.sides()
    gone, *videos.rows = videos.rows
    for n, row in enumerate(videos.rows):
        row["video"] = str(n)
    assert videos.sides().items() < first.items()
    videos.rows.append(gone | {"video": "59"})
    assert videos.sides() == first


def test_namesakes_in_another_class_move_no_video(tmp_path):
    def sides():
        return {video.path: video.split for video in load(tmp_path, path="v").videos}

    touch(tmp_path / "v", *(f"diving/{n}.mp4" for n in range(15)), *(f"none/{n}.mp4" for n in range(15, 30)))
    first = sides()
    touch(tmp_path / "v", *(f"swing/{n}.mp4" for n in range(30)))
    assert first.items() < sides().items()


def test_a_video_that_is_encoded_again_keeps_its_side(videos):
    first = videos.sides()
    for row in videos.rows:
        touch(videos.folder, row["path"], content=f"smaller {row['path']}".encode())
        row["labels"] = "a"
    assert videos.sides() == first


def test_a_replaced_split_is_kept_and_is_taken_up_again(videos):
    videos.sides()
    for n in range(20):
        videos.add(f"new{n}", "a", group=f"new{n}")
    first, file = videos.sides(), videos.stored.read_bytes()
    assert videos.sides(seed=1) != first
    assert (videos.folder / "split.replaced-1.csv").read_bytes() == file
    assert Counter(videos.sides(test_share=0.5).values())["test"] == pytest.approx(40, abs=2)
    assert videos.sides() == first
    videos.stored.unlink()
    assert videos.sides() != first


def test_joined_groups_go_to_train(tmp_path):
    videos = Listed(tmp_path, group=str)
    first, file = videos.sides(), videos.stored.read_bytes()
    pair = [next(name for name in first if first[name] == side) for side in ("train", "test")]
    for name in pair:
        videos.rows[int(name[1:])]["group"] = "one"
    assert videos.sides() == first | {pair[1]: "train"}
    assert (tmp_path / "split.replaced-1.csv").read_bytes() == file


def test_a_split_that_is_cut_anywhere_is_kept_and_named(tmp_path):
    videos = Listed(tmp_path, 12)
    videos.sides()
    whole = videos.stored.read_bytes()
    for length in range(len(whole) - 1):
        videos.stored.write_bytes(whole[:length])
        assert problems(tmp_path, path="t.csv")[-1] == "Delete split.csv to draw a new split."
        assert videos.stored.read_bytes() == whole[:length]


def test_a_misspelt_side_is_named(videos):
    videos.sides()
    videos.stored.write_text(videos.stored.read_text().replace("train", "tarin", 1))
    assert "neither train nor test" in problems(videos.folder, path="t.csv")[0]


def test_copies_under_other_names_are_one_group(tmp_path):
    videos = Listed(tmp_path, 30)
    for row in list(videos.rows):
        videos.add(f"copy of {row['path'][:3]}", row["labels"], content=row["path"].encode())
    collection = videos.load()
    assert len(set(by_id(collection, "group").values())) == 30
    sides = by_id(collection, "split")
    assert all(sides[f"v{n:02}"] == sides[f"copy of v{n:02}"] for n in range(30))
    assert Counter(sides.values())["test"] == 18
    assert collection.notes[0].startswith("Identical files count as one group: 'copy of v00 = v00'")


def test_copies_join_their_groups_but_not_through_a_given_test_video(tmp_path):
    videos = Listed(tmp_path, 0)
    for name, content, split, group in ("a1tA", "b1tB", "c2tB", "d2tD", "e3tE", "f4tF", "g3TG", "h4TG"):
        videos.add(name, "x", content.encode(), split="train" if split == "t" else "test", group=group)
    collection = videos.load()
    assert "".join(by_id(collection, "group").values()) == "AAAAEFGG"
    assert "both sides of the given split, which flatters AP: 'e = g', 'f = h'" in collection.notes[0]


def test_copies_with_conflicting_labels_are_reported(tmp_path):
    touch(tmp_path / "v", "dog/a.mp4", "none/b.mp4", content=b"same")
    assert "conflicting labels: 'a' is 'dog', 'b' is 'none'" in load(tmp_path, path="v").notes[1]


def test_large_files_that_differ_in_one_byte_are_no_copies(tmp_path):
    touch(tmp_path / "v", "dog/a.mp4", content=bytes(10**6))
    touch(tmp_path / "v", "cat/a.mp4", content=bytes(20_000) + b"\1" + bytes(10**6 - 20_001))
    shutil.copy(tmp_path / "v/cat/a.mp4", tmp_path / "v/cat/b.mp4")
    assert by_id(load(tmp_path, path="v"), "group") == {"b": "b", "cat/a.mp4": "b", "dog/a.mp4": "dog/a.mp4"}
