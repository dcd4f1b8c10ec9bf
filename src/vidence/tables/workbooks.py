"""The sheets of an .xlsx file as rows of the text that a spreadsheet shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from vidence.errors import InputError

_ROW, _CELL = re.compile(rb"<(?:\w+:)?row[ />]"), re.compile(rb"<(?:\w+:)?c[ />]")
_BLOCK_BYTES = 2**20


def count_rows_and_cells(path: Path, content: bytes, max_bytes: int) -> Iterator[tuple[int, int]]:
    """Running counts for each part of the workbook, from its tags: parsing as many cells would take minutes."""
    with _named_damage(path):
        archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > max_bytes:
        raise InputError(f"{path}: unpacks to more than the limit of {max_bytes // 2**20} MiB for a table")
    for member in (member for member in archive.infolist() if member.filename.endswith(".xml")):
        rows = cells = 0
        with _named_damage(path), archive.open(member) as file:
            while block := file.read(_BLOCK_BYTES):
                rows, cells = rows + len(_ROW.findall(block)), cells + len(_CELL.findall(block))
                yield rows, cells


def worksheets(path: Path, content: bytes) -> list[Callable[[], Iterator[tuple[int, list[str]]]]]:
    """For each visible sheet, a call that gives its numbered rows."""
    with _named_damage(path), warnings.catch_warnings(action="ignore"):  # about styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    return [partial(_rows, path, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


@contextmanager
def _named_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{path}: damaged, or not an .xlsx workbook ({error})") from error


def _rows(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
    with _named_damage(path):
        for line, cells in enumerate(sheet.iter_rows(), 1):
            yield line, ["" if cell is EMPTY_CELL else _shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        hours_and_minutes = f"{int(minutes // 60)}:{int(minutes % 60):02}"
        # A spreadsheet takes a typed 1:23 for hours and minutes, but still shows what was typed.
        as_typed = not seconds and "s" not in cell.number_format.lower()
        return hours_and_minutes if as_typed else f"{hours_and_minutes}:{seconds:09.6f}".rstrip("0").rstrip(".")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        is_padded = set(cell.number_format) == {"0"}
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return str(value)
