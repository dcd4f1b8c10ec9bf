"""Cache one of CCV's released features, as videos of one frame each."""

from pathlib import Path

from vidence.datasets.ccv import read_ccv_features
from vidence.errors import InputError
from vidence.features.rows import Row, describe_rows, stack_rows
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import SLOTS, Journal, Record
from vidence.pipeline.output import output
from vidence.storage import note_file


def run(folder: str, name: str, videos: list[str], stamps: list) -> Record:
    """`stamps` only make the order change with the released files."""
    cache, wanted, entries = f"{CACHE}/features/ccv_{name}", set(videos), {}
    journal = Journal(cache)
    for video, vector in read_ccv_features(Path(folder), name):
        if vector.min() < 0:
            raise InputError(f"{folder}: the {name.upper()} histogram of {video} has a negative count")
        if video in wanted:
            rows = stack_rows([Row(0.0, vector)])
            facts = describe_rows(rows, len(vector), duration=0.0)
            if journal.get(facts["content"]) is None:
                journal.put(facts["content"], facts, rows)
            entries[video] = facts | {"key": facts["content"], "digest": facts["content"]}
    for file in journal.files_of(entry["key"] for entry in entries.values()):
        note_file(file)
    return output(cache=cache, slots=[0, SLOTS - 1], videos=entries)
