"""Run the workflow on a config. Results go to results/ in the current folder.

Whatever follows the config is passed to Snakemake, such as --cores 4, --dry-run or --directory elsewhere.
All cores are used unless --cores says otherwise. `--profile slurm` submits to a cluster.
Snakemake's messages and the jobs' go to logs/run.log.
"""

import argparse
import os
import re
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import snakemake.cli
from snakemake.exceptions import print_exception

import vidence
from vidence.cli.run_console import RunConsole
from vidence.config.load import check_config

_PROFILE_OPTION = re.compile(r"--pro(f|fi|fil|file)?(=(?P<name>.+))?")  # Snakemake takes abbreviations
_PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="a YAML config, as `vidence init` writes it")
    parser.add_argument(
        "--verbose", action="count", default=0, help="show Snakemake's and the jobs' messages; twice, for debugging"
    )
    rest = parser.add_argument("snakemake_options", nargs=argparse.REMAINDER, metavar="...", help="for Snakemake")
    rest.required = False  # argparse would ask for it along with a missing config


def run(options: argparse.Namespace) -> None:
    """Exits with Snakemake's status."""
    check_config([options.config])  # Snakemake reads the file first, and is less clear about one that is not YAML
    package = Path(vidence.__file__).parent
    root = package if (package / "Snakefile").exists() else package.parents[1]  # a wheel, or a checkout
    profiles = root / "workflow" / "profiles"
    verbosity = options.verbose + options.snakemake_options.count("--verbose")
    passed = _with_packaged_profiles([word for word in options.snakemake_options if word != "--verbose"], profiles)
    if usual := os.environ.get(_PROFILE_VARIABLE):
        os.environ[_PROFILE_VARIABLE] = _located(usual, profiles)
    cores = [] if (usual or "--profile" in passed) and _sets_the_cores(passed) else ["--cores", "all"]
    command = ["--configfile", str(options.config.absolute()), *cores, *["--verbose"] * (verbosity > 1)]
    command += [] if verbosity else ["--nocolor"]  # its messages are for the log
    command += ["--workflow-profile", str(profiles / "default"), "--snakefile", str(root / "Snakefile"), *passed]
    with RunConsole(verbose=verbosity > 0):
        _call_snakemake(command)


def _call_snakemake(words: list[str]) -> None:
    """Its `main`, but for the line about our own profile."""
    sys.argv = ["snakemake", *words]  # for its help and its logs
    try:
        parser, parsed = _parsed_silently(words) or snakemake.cli.parse_args(words)  # to print the help or a fault
        succeeded = snakemake.cli.args_to_api(parsed, parser)
    except Exception as error:
        print_exception(error)
        succeeded = False
    sys.exit(int(not succeeded))


def _parsed_silently(words: list[str]) -> tuple[argparse.ArgumentParser, argparse.Namespace] | None:
    with suppress(SystemExit), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        return snakemake.cli.parse_args(words)
    return None


def _sets_the_cores(words: list[str]) -> bool:
    """Whether the options or their profile limit the cores, or send the jobs elsewhere."""
    if not (found := _parsed_silently(words)):
        return False
    return bool(found[1].cores or found[1].jobs) or found[1].executor not in (None, "local")


def _with_packaged_profiles(words: list[str], profiles: Path) -> list[str]:
    """The options with each profile located."""
    passed, rest = [], iter(words)
    for word in rest:
        if word == "--":  # only targets follow
            passed += [word, *rest]
        elif (match := _PROFILE_OPTION.fullmatch(word)) and (name := match["name"] or next(rest, None)):
            passed += ["--profile", _located(name, profiles)]
        else:
            passed.append(word)
    return passed


def _located(name: str, profiles: Path) -> str:
    """`slurm` is ours, and so is its path in a checkout, unless the user has a profile in that place."""
    path, packaged = Path(name), profiles / Path(name).name
    is_ours = packaged.is_dir() and packaged.parts[-len(path.parts) :] == path.parts
    return str(packaged) if is_ours and not any(path.glob("*.yaml")) else name
