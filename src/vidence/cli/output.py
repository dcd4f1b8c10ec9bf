"""A command's answer, written whole to a file, or else to the standard output."""

import argparse
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from vidence.errors import InputError
from vidence.storage import atomic_path
from vidence.tables.sheets import csv_lines, write_table


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="also replace files that Vidence did not write")


def chosen_format(options: argparse.Namespace, by_suffix: Mapping[str, str]) -> str:
    kind = options.format or ("table" if options.output is None else by_suffix.get(options.output.suffix.lower()))
    if kind is None:
        raise InputError(f"{options.output}: give --format, or a name that ends in {', '.join(by_suffix)}")
    return str(kind)


def write_parts(output: Path | None, parts: Iterable[str]) -> None:
    if output is None:
        for part in parts:
            print(part, end="", flush=True)
        return
    with atomic_path(output) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(parts)


def write_csv(output: Path | None, header: Sequence[str], rows: Iterable[tuple]) -> None:
    if output is None:
        sys.stdout.buffer.write("".join(csv_lines(header, rows)).encode())  # UTF-8 in any locale
    else:
        write_table(output, header, rows)
