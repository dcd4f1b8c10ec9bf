"""Find a table's split, whatever its column is called: one that is overlooked would have the test videos train."""

import re
from collections import Counter
from collections.abc import Sequence

from vidence.datasets.collection import TEST, TRAIN
from vidence.datasets.reading import Findings, some
from vidence.datasets.sheets import Table
from vidence.datasets.split_names import split_names
from vidence.errors import InputError

_LIKELY_NAME = re.compile("split|set$|partition|phase|usage|fold", re.IGNORECASE)
_FLAG_PREFIX = re.compile(r"^(is|in|for)[\s_-]*", re.IGNORECASE)
_FLAGS = {"", "0", "1", "0.0", "1.0", "true", "false", "yes", "no", "y", "n", "x"}


def split_cells(table: Table, own_columns: Sequence[str], findings: Findings) -> list[str]:
    """Each row's cell of `split`, or else of the one column that reads like it."""
    if any(cells := table.columns.get("split", [""] * len(table.lines))):
        return cells
    found = [column for column in own_columns if _holds_splits(column, table.columns[column])]
    if len(found) > 1:
        raise InputError(f"{table.path}: each of the columns {some(found)} holds a split. Call one of them 'split'.")
    if found:
        findings.notes.append(f"{table.path}: the column {found[0]!r} gives the split.")
        return table.columns[found[0]]
    if flags := [column for column in own_columns if _flags_a_side(column, table.columns[column])]:
        raise InputError(
            f"{table.path}: the column {flags[0]!r} seems to give a split. "
            "Add a column 'split' with train or test in each row, or rename it if it means something else."
        )
    return cells


def _holds_splits(column: str, cells: Sequence[str]) -> bool:
    counts = Counter(filter(None, cells))
    names = split_names(value for value, _ in counts.most_common(20))
    splits, mostly = set(names.values()), 2 * sum(counts[name] for name in names) > counts.total()
    if _LIKELY_NAME.search(column):
        return bool(splits & {TRAIN, TEST})
    return mostly and (TEST in splits or (TRAIN in splits and len(splits) > 1))


def _flags_a_side(column: str, cells: Sequence[str]) -> bool:
    if not {TRAIN, TEST} & set(split_names([_FLAG_PREFIX.sub("", column)]).values()):
        return False
    values = {cell.lower() for cell in cells}
    return len(values) > 1 and values <= _FLAGS
