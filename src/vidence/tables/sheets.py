"""The one reader of the tables that users write, and the one writer of the tables that they get."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import NamedTuple, TextIO

from vidence.console import counted
from vidence.errors import InputError
from vidence.storage import atomic_path

MAX_TABLE_BYTES = 256 * 2**20
MAX_ROWS = 3_000_000
MAX_CELLS = 30_000_000
MAX_ROW_CHARACTERS = 100_000
_HEADER_WITHIN = 50
_BLOCK_BYTES = 2**20
_DELIMITERS = ",;\t"
_END = "\0end"
_UNCLOSED = "a quotation mark is never closed"
# What a spreadsheet would run. Apostrophes are matched too, so that escaping can be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")

Lines = Iterator[tuple[int, list[str]]]


class _Reading(NamedTuple):
    """A sheet, or a text file split at one delimiter."""

    rows: Callable[[], Lines]
    """Each call starts at the top."""
    most_rows: int


class TableRow(NamedTuple):
    line: int
    """As an editor or a spreadsheet counts it."""
    cells: dict[str, str]
    """Stripped text for every column of the table."""


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]
    columns: dict[str, list[str]]
    """The cells of each column: known columns as the caller spells them, the others as the file does."""

    @cached_property
    def rows(self) -> list[TableRow]:
        cells = (dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True))
        return list(map(TableRow, self.lines, cells))

    def at(self, row: TableRow) -> str:
        return place(self.path, row.line)


def place(path: str | Path, line: int) -> str:
    return f"{path}, row {line}"


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = (), aliases: Mapping[str, str] | None = None
) -> Table:
    """Read a CSV, TSV or .xlsx file as text, below the header: the row that names every `required` column.

    Case, spaces, hyphens and underscores in the header do not matter. `aliases` maps other names to known columns,
    and applies where the known column itself is absent.
    """
    path = Path(path)
    names = _Names({_key(name): name for name in (*required, *optional)}, aliases or {})
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    readings = _worksheets(path) if is_workbook else _delimited_readings(path)
    starts = [list(islice(reading.rows(), _HEADER_WITHIN)) for reading in readings]
    found = []
    for start, reading in zip(starts, readings, strict=True):
        known = [set(names.of(set(cells))).intersection(names.known.values()) for _, cells in start]
        if headers := [index for index, columns in enumerate(known) if columns >= set(required)]:
            best = max(headers, key=lambda index: len(known[index]))
            found.append((len(known[best]), start[best], best + 1, reading))
    if not found:
        raise InputError(_no_header(path, required, names, list(chain(*starts))))
    if is_workbook and len(found) > 1:
        raise InputError(f"{path}: {len(found)} sheets have the columns {', '.join(required)}. Keep one of them.")
    _, (line, header), skip, reading = max(found, key=lambda option: (option[0], len(option[1][1])))
    if reading.most_rows * len(header) > MAX_CELLS:  # count first, since a kept cell takes some 60 bytes
        deque(_within_limits(path, islice(reading.rows(), skip, None), len(header)), maxlen=0)
    return _table(path, line, names.of(header), _within_limits(path, islice(reading.rows(), skip, None), len(header)))


def write_table(
    path: str | Path, header: Sequence[str], rows: Iterable[Iterable[object]], *, quote_all: bool = False
) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(header, rows, quote_all=quote_all))


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]], *, quote_all: bool = False) -> Iterator[str]:
    """Floats keep every digit, None and NaN are blank, and formulas stay text."""
    for row in chain([header], rows):
        cells = (_quoted(cell) if quote_all or _NEEDS_QUOTES.search(cell) else cell for cell in map(_written, row))
        yield ",".join(cells) + "\n"


def read_lines(path: str | Path) -> list[tuple[int, str]]:
    """The numbered lines of a UTF-8 file within the limits, stripped, and without the blank ones."""
    lines = map(str.strip, _opened(_checked_text(Path(path))[0]))
    return [(number, text) for number, text in enumerate(lines, 1) if text]


def _checked_text(path: Path) -> tuple[bytes, int]:
    """The file and its number of lines. No decoded copy is held, which could take four times its size."""
    content, advice = read_bytes(path), "not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx."
    decoder = codecs.getincrementaldecoder("utf-8")()
    for start in range(0, len(content), _BLOCK_BYTES):
        held = len(decoder.getstate()[0])
        try:
            decoder.decode(content[start : start + _BLOCK_BYTES], final=start + _BLOCK_BYTES >= len(content))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, start - held + error.start) + 1
            raise InputError(f"{place(path, line)}: {advice}") from error
    if b"\0" in content:
        raise InputError(f"{path}: {advice}")
    if (line_ends := content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")) > MAX_ROWS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
    return content, line_ends + 1


def _opened(content: bytes) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")


def read_bytes(path: Path) -> bytes:
    """A file within the size limit."""
    try:
        if path.stat().st_size <= MAX_TABLE_BYTES:
            with path.open("rb") as file:
                content = file.read(MAX_TABLE_BYTES + 1)  # a pipe has no size
            if len(content) <= MAX_TABLE_BYTES:
                return content
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    raise InputError(f"{path}: larger than the limit of {MAX_TABLE_BYTES // 2**20} MiB for a table")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


@dataclass(frozen=True)
class _Names:
    known: Mapping[str, str]
    aliases: Mapping[str, str]

    def of(self, header: Iterable[str]) -> list[str]:
        names = [self.known.get(_key(cell), _read(cell)) for cell in header]
        usable = {_key(alias): name for alias, name in self.aliases.items() if name not in names}
        return [usable.get(_key(name), name) for name in names]


def _no_header(path: Path, required: Sequence[str], names: _Names, start: list[tuple[int, list[str]]]) -> str:
    needed = f"it needs a header row with {', '.join(map(repr, required))}"
    if start and all(cells and cells[-1].endswith(_END) for _, cells in start):
        return f"{place(path, 1)}: {_UNCLOSED}"
    filled = [(line, names.of(dict.fromkeys(cells))) for line, cells in start if "".join(cells).strip()]
    if not filled:
        return f"{path}: the table is empty; {needed}"
    line, best = max(filled, key=lambda row: (len(set(row[1]) & set(names.known.values())), -row[0], len(row[1])))
    absent = ", ".join(repr(name) for name in required if name not in best)
    return f"{place(path, line)}: no column {absent} among {', '.join(map(repr, best))[:200]}; {needed}"


def _worksheets(path: Path) -> list[_Reading]:
    from vidence.tables.workbooks import count_rows_and_cells, worksheets  # openpyxl is slow to import

    content, most_rows = read_bytes(path), 0
    for rows, cells in count_rows_and_cells(path, content, MAX_TABLE_BYTES):
        _check_size(path, rows, cells)
        most_rows = max(most_rows, rows)
    return [_Reading(rows, most_rows) for rows in worksheets(path, content)]


def _delimited_readings(path: Path) -> list[_Reading]:
    content, count = _checked_text(path)
    for line, text in enumerate(iter(partial(_opened(content).readline, MAX_ROW_CHARACTERS), ""), 1):
        if len(text) == MAX_ROW_CHARACTERS and text[-1] != "\n":
            raise InputError(f"{place(path, line)}: over the limit of {MAX_ROW_CHARACTERS:,} characters")
    return [_Reading(partial(_delimited, content, delimiter), count) for delimiter in _DELIMITERS]


def _delimited(content: bytes, delimiter: str) -> Lines:
    """Rows with their first line. One with an open quotation mark comes last, as a cell that ends in `_END`."""
    reader = csv.reader(chain(_opened(content), ["\n", _END]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells != [_END]:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        yield line, [_END]


def _within_limits(path: Path, body: Lines, width: int) -> Lines:
    """The rows that are not blank."""
    cells = 0
    for line, row in body:
        if "".join(row).strip():
            cells += width
            yield line, row
        if line > MAX_ROWS + 1 or cells > MAX_CELLS:
            _check_size(path, line - 1, cells)


def _check_size(path: Path, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")


def _table(path: Path, header_line: int, names: list[str], body: Lines) -> Table:
    problems = [
        f"{place(path, header_line)}: {count} columns are called {name!r}"
        for name, count in Counter(filter(None, names)).items()
        if count > 1
    ]
    width, lines = len(names), []
    cells: list[str] = []
    for line, row in body:
        if row[-1].endswith(_END):
            problems.append(f"{place(path, line)}: {_UNCLOSED}")
            break
        if len(row) != width:
            if "".join(row[width:]).strip():
                problems.append(
                    f"{place(path, line)}: {counted(len(row), 'cell')}, but the header has {width}. "
                    "Name every column, and put a cell that holds the separator in double quotes."
                )
            row = row[:width] + [""] * (width - len(row))
        lines.append(line)
        cells += row
    if problems:
        raise InputError(problems)
    return Table(path, lines, {name: _column(cells[index::width]) for index, name in enumerate(names) if name})


def _column(cells: list[str]) -> list[str]:
    return list(map(_read if "'" in "".join(cells) else str.strip, cells))


def _read(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _written(value: object) -> str:
    if isinstance(value, float | int | Real):
        return "" if value != value else str(value)
    text = "" if value is None else str(value)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
