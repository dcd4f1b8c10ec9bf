"""Columbia374's text files: a row per subshot, with numbers, a % and the subshot's name."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidence.errors import InputError
from vidence.storage import note_file
from vidence.tables.sheets import read_lines


class Rows(NamedTuple):
    path: str
    lines: list[int]
    names: list[str]
    values: np.ndarray

    def check_names(self, expected: Sequence[str], origin: str) -> None:
        """All files of a video list the same subshots in the same order."""
        if self.names == list(expected):
            return
        for row, (found, wanted) in enumerate(zip_longest(self.names, expected)):
            if found != wanted:
                line = self.lines[row] if found else max(self.lines, default=0) + 1
                raise InputError(
                    f"{self.path}, line {line}: {f'the subshot is {found!r}' if found else 'the file ends'}, "
                    f"but {origin} has {repr(wanted) if wanted else 'no more'} there"
                )


def read_rows(path: str, width: int) -> Rows:
    lines, names, fields = [], [], []
    for line, text in read_lines(path):
        numbers, _, name = text.partition("%")
        cells, name = numbers.split(), name.strip()
        if len(cells) != width or not name:
            raise InputError(
                f"{path}, line {line}: expected {width} numbers, a % and the subshot's name, but found "
                f"{len(cells)} and {'a' if name else 'no'} name"
            )
        lines.append(line)
        names.append(name)
        fields += cells
    values = np.fromiter(map(_number, fields), np.float64, len(fields)).reshape(-1, width)
    if len(wrong := np.flatnonzero(~(np.abs(values) <= np.finfo(np.float32).max))):
        raise InputError(f"{path}, line {lines[wrong[0] // width]}: {fields[wrong[0]][:40]!r} is not a finite number")
    return Rows(path, lines, names, values)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def read_annotation(path: str) -> Rows:
    rows = read_rows(path, 1)
    if len(wrong := np.flatnonzero(~np.isin(rows.values, (-1, 0, 1)))):
        raise InputError(f"{path}, line {rows.lines[wrong[0]]}: the label must be 1, 0 or -1")
    return rows


def write_rows(path: Path, names: Sequence[str], values: np.ndarray, before_name: str = " ") -> None:
    """Nine digits give a float32 back exactly."""
    layout = "%.9g\t" * values.shape[1] + f"%%{before_name}%s"
    write_lines(path, (layout % (*row, name) for row, name in zip(values.tolist(), names, strict=True)))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="")
    note_file(path)
