"""Find a table's split, whatever its column is called: one that is overlooked would have the test videos train."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from vidence.datasets.collection import TEST, TRAIN
from vidence.datasets.reading import Findings, some
from vidence.datasets.split_names import split_names
from vidence.errors import InputError
from vidence.tables.sheets import Table

_LIKELY_NAME = re.compile("split|set$|partition|phase|usage|fold(?!er)", re.IGNORECASE)
_FLAG_PREFIX = re.compile(r"^(is|in|for)[\s_-]*", re.IGNORECASE)
_FLAGS = {"", "0", "1", "0.0", "1.0", "true", "false", "yes", "no", "y", "n", "x"}
_LEAST_TEST_SHARE = 0.05


def split_column(table: Table, other_columns: Sequence[str], findings: Findings) -> str:
    """`split`, which the table may lack, unless that is blank and another column reads like it."""
    if any(table.columns.get("split", ())):
        return "split"
    splits = {column: split_names(_commonest(table.columns[column])) for column in other_columns}
    found = [column for column in other_columns if _holds_splits(column, table.columns[column], splits[column])]
    if len({tuple(map(splits[column].get, table.columns[column])) for column in found}) > 1:
        raise InputError(f"{table.path}: each of the columns {some(found)} holds a split. Call one of them 'split'.")
    if found:
        findings.notes.append(f"{table.path}: the column {found[0]!r} gives the split.")
        return found[0]
    for column in other_columns:
        if _flags_a_side(column, table.columns[column]):
            raise InputError(
                f"{table.path}: the column {column!r} seems to give a split. "
                "Add a column 'split' with train or test in each row, or rename it if it means something else."
            )
        if tests := [name for name, split in splits[column].items() if split == TEST]:
            findings.notes.append(
                f"{table.path}: the column {column!r} has {some(tests)}, but is only carried along. "
                "If it gives the split, call it 'split'."
            )
    return "split"


def _commonest(cells: Sequence[str]) -> list[str]:
    return [value for value, _ in Counter(filter(None, cells)).most_common(20)]


def _holds_splits(column: str, cells: Sequence[str], names: Mapping[str, str]) -> bool:
    """Under any other name it must show two sides, or mark test videos alone: a remark may be 'test' too."""
    splits = set(names.values())
    if not splits & {TRAIN, TEST}:
        return False
    if _LIKELY_NAME.search(column):
        return True
    named, filled = sum(cell in names for cell in cells), sum(map(bool, cells))
    if splits == {TEST}:
        return _LEAST_TEST_SHARE * len(cells) <= named == filled < len(cells)
    return len(splits) > 1 and 2 * named > filled


def _flags_a_side(column: str, cells: Sequence[str]) -> bool:
    if not {TRAIN, TEST} & set(split_names([_FLAG_PREFIX.sub("", column)]).values()):
        return False
    values = {cell.lower() for cell in cells}
    return len(values) > 1 and values <= _FLAGS
