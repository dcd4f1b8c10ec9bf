"""The labels in a table's cells."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vidence.datasets.reading import NO_EVENT, Findings, check_labels, clean_label
from vidence.errors import InputError
from vidence.tables.sheets import Table

_LIST = re.compile(r"""\[\s*\]|\{\s*\}|[\[({][\s\[{]*["'].*[\])}]""", re.DOTALL)


def labels_of_rows(table: Table, findings: Findings) -> list[tuple[str, ...]]:
    """Each row's sorted labels, with `none` among them."""
    parsed: dict[str, tuple[str, ...]] = {}
    first_seen: dict[str, str] = {}
    may_be_several: dict[str, str] = {}
    for row in table.rows:
        if (cell := row.cells.get("labels", "")) in parsed:
            continue
        is_list = _LIST.fullmatch(cell)
        try:
            parts = _listed(cell) if is_list else _joined(cell)
        except InputError as error:
            findings.problems.append(f"{table.at(row)}: {error}")
            parts = [NO_EVENT]
        parsed[cell] = tuple(sorted(set(map(clean_label, parts)) - {""}))
        for label in parsed[cell]:
            first_seen.setdefault(label, table.at(row))
            if not (is_list or cell.endswith("|")):
                may_be_several.setdefault(label, table.at(row))
    check_labels(first_seen, findings)
    _check_joined(may_be_several, first_seen, findings)
    return [parsed[row.cells.get("labels", "")] for row in table.rows]


def _joined(cell: str) -> list[str]:
    if "\n" in cell:
        raise InputError("the labels hold a line break. Join several labels by '|'.")
    return cell.split("|")


def _listed(cell: str) -> list[str]:
    """A list as JSON or Python writes it, or Label Studio's {"choices": [...]}."""
    value = _parsed(" ".join(cell.split()))
    if isinstance(value, dict):
        value = value.get("choices")
    is_list = isinstance(value, list | tuple | set) and all(isinstance(label, str) for label in value)
    # NumPy prints a list without commas, which Python would read as one long word.
    if not is_list or re.search(r"""["']\s+["']""", cell):
        raise InputError(f"{cell[:60]!r} is not a plain list of labels. Join several labels by '|'.")
    if not value:
        raise InputError(f"{cell!r} may mean 'no event here' or 'unknown'. Write {NO_EVENT!r}, or leave it blank.")
    return list(value)


def _parsed(text: str) -> Any:
    """JSON comes first, since Python would misread its escapes of a slash or an emoji."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = parse(text)
            json.dumps(value, ensure_ascii=False, default=list).encode()  # half of a character is no text
            return value
    return None


def _check_joined(labels: Mapping[str, str], known: Mapping[str, str], findings: Findings) -> None:
    """Only a phrase, such as 'lifting it, then letting go', is taken as one label although it holds a comma."""
    for label, where in labels.items():
        parts = [part.strip() for part in re.split("[,;]", label)]
        words = re.split(r"\s*[\s/+&]\s*", label)
        is_phrase = not re.search(r";|,\S", label) and any(" " in part for part in parts)
        if len(parts) > 1 and (not is_phrase or any(part in known for part in parts)):
            findings.problems.append(
                f"{where}: {label!r} may be one label or several. Join several by '|', or end the one with '|'."
            )
        elif len(parts) > 1 or (len(words) > 1 and all(word in known for word in words)):
            findings.notes.append(f"{where}: {label!r} counts as one label. Several are joined by '|'.")
