"""Run the workflow on a config. Results go to results/ in the current folder.

Whatever follows the config is passed to Snakemake, such as --cores 4, --dry-run or --directory elsewhere.
All cores are used unless --cores says otherwise. `--profile slurm` submits to a cluster.
"""

import argparse
import os
import re
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import vidence
from vidence.config.load import check_config

_PROFILE_OPTION = re.compile(r"--pro(f|fi|fil|file)?(=(?P<name>.+))?")  # Snakemake takes abbreviations
_PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="a YAML config, as `vidence init` writes it")
    parser.add_argument("snakemake_options", nargs=argparse.REMAINDER, metavar="...", help="options for Snakemake")


def run(options: argparse.Namespace) -> int:
    check_config([options.config])  # Snakemake reads the file first, and is less clear about one that is not YAML
    package = Path(vidence.__file__).parent
    root = package if (package / "Snakefile").exists() else package.parents[1]  # a wheel, or a checkout
    profiles = root / "workflow" / "profiles"
    passed = _with_packaged_profiles(options.snakemake_options, profiles)
    if usual := os.environ.get(_PROFILE_VARIABLE):
        os.environ[_PROFILE_VARIABLE] = _located(usual, profiles)
    cores = [] if (usual or "--profile" in passed) and _sets_the_cores(passed) else ["--cores", "all"]
    command = [sys.executable, "-m", "snakemake", "--configfile", str(options.config.absolute()), *cores]
    command += ["--workflow-profile", str(profiles / "default"), "--snakefile", str(root / "Snakefile"), *passed]
    os.execv(sys.executable, command)


def _sets_the_cores(words: list[str]) -> bool:
    """Whether the options or their profile limit the cores, or send the jobs elsewhere."""
    from snakemake.cli import parse_args  # slow to import

    with suppress(SystemExit), redirect_stdout(StringIO()), redirect_stderr(StringIO()):  # the run says it all again
        given = parse_args(words)[1]
        return bool(given.cores or given.jobs) or given.executor not in (None, "local")
    return False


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
