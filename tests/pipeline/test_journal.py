import numpy as np

from vidence.fingerprint import digest
from vidence.pipeline.engine.journal import Journal


def filled(folder):
    journal = Journal(folder)
    for n in range(3):
        journal.put(digest(n), {"n": n}, {"values": np.arange(n * 2, dtype=np.uint16).reshape(n, 2)})
    (file,) = folder.iterdir()
    return file, file.read_bytes()


def found(folder):
    journal = Journal(folder)
    records = {n: record for n in range(3) if (record := journal.get(digest(n)))}
    for n, record in records.items():
        assert record.metadata == {"n": n}
        np.testing.assert_array_equal(
            record.arrays["values"], np.arange(n * 2, dtype=np.uint16).reshape(n, 2), strict=True
        )
    return list(records)


def test_a_file_cut_anywhere_keeps_its_whole_records(tmp_path):
    file, content = filled(tmp_path)
    ends = [n for n in range(1, len(content)) if content.startswith(b"VDJ1", n)] + [len(content)]
    for length in range(len(content) + 1):
        file.write_bytes(content[:length])
        assert found(tmp_path) == [n for n, end in enumerate(ends) if end <= length]


def test_no_changed_byte_is_trusted(tmp_path):
    file, content = filled(tmp_path)
    for position in range(len(content)):
        file.write_bytes(content[:position] + bytes([content[position] ^ 0x81]) + content[position + 1 :])
        assert len(found(tmp_path)) < 3


def test_a_damaged_record_gives_way_to_a_later_copy(tmp_path):
    file, content = filled(tmp_path)
    file.write_bytes(content[:-1] + b"\xff")
    Journal(tmp_path).put(digest(2), {"n": 2}, {"values": np.arange(4, dtype=np.uint16).reshape(2, 2)})
    assert found(tmp_path) == [0, 1, 2]


def test_only_files_of_overlapping_slots_are_opened(tmp_path):
    Journal(tmp_path, 10, 20).put(digest(0), {})
    assert [len(Journal(tmp_path, *slots)) for slots in ((0, 9), (0, 10), (20, 30), (21, 30))] == [0, 1, 1, 0]


def test_other_programs_files_are_passed_over(tmp_path):
    file, _ = filled(tmp_path)
    for name in (f"._{file.name}", "._x.journal", f"{file.stem} (conflicted copy 2024-01-02).journal"):
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    assert len(found(tmp_path)) == 3
