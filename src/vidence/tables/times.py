"""Times as people type them: 83.5, 83,5, 83.5 s, 1:23.5 or 0:01:23,500."""

import re
from collections.abc import Iterable

_TIME = re.compile(
    r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?(\d{1,12}(?:[.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?\s*(?:s|secs?|seconds?)?"
)
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?!\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d{3})+(?=\.\d)|(?:\.\d{3})+(?=,\d)|(?:[\s'’]\d{3})+)")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses in a way that cannot separate thousands."""
    return {
        mark for cell in map(_ungrouped, cells) for mark in ".," if mark in cell and not _MAY_BE_THOUSANDS.match(cell)
    }


def parse_time(text: str, marks: Iterable[str] = ()) -> float:
    """Seconds, or a ValueError that says what is wrong. `marks` are the `decimal_marks` of the whole table."""
    text = _ungrouped(text)
    match = _TIME.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r} is not a time. Write seconds (83.5), m:ss (1:23.5) or h:mm:ss, from 0 up.")
    doubtful = _MAY_BE_THOUSANDS.match(text)
    if doubtful and doubtful[1] not in (set(marks) or {"."}):
        whole, decimal = doubtful[0].replace(doubtful[1], ""), doubtful[0] + "0"
        raise ValueError(f"{text!r} may have a decimal mark or a thousands mark. Write {decimal} or {whole}.")
    hours, minutes = int(match[1] or 0), int(match[2] or 0)
    seconds = float(match[3].replace(",", ".") + (match[4] or ""))
    if (match[2] and seconds >= 60) or (match[1] and minutes >= 60):
        raise ValueError(f"{text!r} is not a time: minutes and seconds after a colon stay below 60")
    return round(3600 * hours + 60 * minutes + seconds, 9)


def _ungrouped(text: str) -> str:
    """Without those thousands marks that can be nothing else, as in 1,250.5 or 1 250."""
    grouped = _GROUPED.match(text)
    return re.sub(r"\D", "", grouped[0]) + text[grouped.end() :] if grouped else text
