"""Counts, times and tables as text. Importing a library for tables would slow every `detect` and `search`."""

import math
from collections.abc import Sequence
from unicodedata import combining, east_asian_width

_GAP = "  "


def counted(count: int, singular: str, plural: str = "") -> str:
    """`1 event` or `2,000 events`. A verb goes in both forms: `counted(n, "video has", "videos have")`."""
    return f"{count:,} {noun(count, singular, plural)}"


def noun(count: int, singular: str, plural: str = "") -> str:
    return singular if count == 1 else plural or f"{singular}s"


def duration(seconds: float) -> str:
    """`45 s`, `12 min` or `2 h 5 min`."""
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def printable(text: str) -> str:
    """One line without control characters, which a terminal would obey, or bytes that are not Unicode."""
    return "".join(letter if letter.isprintable() else " " for letter in valid_unicode(text))


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def valid_unicode(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def format_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], *, decimals: int = 3, width: float = math.inf
) -> str:
    """Aligned text. Columns that pass `width` continue below, beside a copy of the first."""
    first, *others = (_column(values, decimals) for values in zip(header, *rows, strict=True))
    blocks = [first]
    for column in others:
        if blocks[-1] is not first and _width(blocks[-1][0] + _GAP + column[0]) > width:
            blocks.append(first)
        blocks[-1] = [line + _GAP + cell for line, cell in zip(blocks[-1], column, strict=True)]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)


def _column(values: Sequence[object], decimals: int) -> list[str]:
    cells = [
        ("-" if math.isnan(value) else f"{value:.{decimals}f}") if isinstance(value, float) else printable(str(value))
        for value in values
    ]
    widest, is_numeric = max(map(_width, cells)), any(isinstance(value, int | float) for value in values)
    padded = ((cell, " " * (widest - _width(cell))) for cell in cells)
    return [padding + cell if is_numeric else cell + padding for cell, padding in padded]


def _width(text: str) -> int:
    """In a terminal's cells, of which a Chinese character takes two and an accent none."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(letter) in ("W", "F") else 1 for letter in text if not combining(letter))
