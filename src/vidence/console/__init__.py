"""What users read while Vidence works. No code digest covers this package, or a statement that calls a `say`."""

import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from vidence.console.text import counted, format_table, printable_lines

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Remarks", "counted", "remarks", "say", "say_result", "say_warning"]


@dataclass
class Remarks:
    """What is said again at the end of a run."""

    results: list[tuple[str, list[str], list[list[Any]]]] = field(default_factory=list)
    """The title, header and rows of each table."""
    warnings: list[str] = field(default_factory=list)


remarks = Remarks()
"""Those of this process."""


def say(text: str) -> None:
    """On the standard error, which in a job is its log."""
    print(printable_lines(text), file=sys.stderr, flush=True)


def say_warning(text: str) -> None:
    """Something that went wrong without stopping the run."""
    remarks.warnings.append(text)
    say(text)


def say_result(title: str, table: "pd.DataFrame") -> None:
    header, rows = list(table), table.to_dict("split")["data"]
    remarks.results.append((title, header, rows))
    say(f"{title}\n{format_table(header, rows)}")
