"""Write a config for a folder or a table of videos, and say what is in it.

    vidence init videos/         a folder per label, and `none` for videos without any event
    vidence init videos.csv      a row per video, with the columns `path` and `labels`

Nothing but the config is written.
"""

import argparse
import shlex
from pathlib import Path

from vidence.cli.first_config import config_text, describe
from vidence.cli.survey import survey
from vidence.errors import InputError
from vidence.storage import write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="FOLDER_OR_TABLE", type=Path, help="a folder of videos, or a CSV, TSV or .xlsx table of them")
    add("-o", "--output", type=Path, default=Path("config.yaml"), metavar="FILE", help="default: config.yaml")
    add("--name", help="the data set's name, as in results/<name>/ (default: from the path)")
    add("--force", action="store_true", help="replace the config if it exists")


def run(options: argparse.Namespace) -> int:
    output: Path = options.output
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{output}: the name of a config ends in .yaml")
    if (output.exists() or output.is_symlink()) and not options.force:
        raise InputError(f"{output} exists. Choose another name with --output, or replace it with --force.")
    found = survey(options.path, options.name)
    print(describe(found))
    if not found.collection.events:
        raise InputError("no video has a label. Put the videos in a folder per label, or give a `labels` column.")
    if len(found.too_rare) == len(found.collection.events):
        raise InputError("no event can be trained. Each needs at least 2 training videos with it, and 2 without.")
    write_text(output, config_text(found, output.resolve().parent))
    config = shlex.quote(f"./{output}" if str(output).startswith("-") else str(output))
    print(
        f"\nWrote {output}. Next:\n"
        f"  vidence run {config}\n"
        f"  open results/{found.name}/report.html in a browser\n"
        f"  vidence detect results/{found.name}/events/model NEW_VIDEO"
    )
    return 0
