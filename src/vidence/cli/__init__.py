"""Detect events in video from one label per video, and train and search banks of concept detectors."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from vidence import __version__
from vidence.console import say
from vidence.errors import VidenceError

# Each is a module with `add_arguments(parser)` and `run(options)`. Only the one that is called is imported.
_COMMANDS = {
    "init": "write a config for a folder or a table of videos",
    "run": "run the workflow on a config",
    "detect": "find events or concepts in videos with a stored model",
    "search": "find shots by words, through a bank of concepts",
    "evaluate": "score a run against its judgements",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="vidence", description=__doc__)
    parser.add_argument("--version", action="version", version=f"vidence {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if name in arguments[:1]:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(command=module.run)
            module.add_arguments(command)
    options = parser.parse_args(arguments)
    try:
        return int(options.command(options))
    except BrokenPipeError:
        return 1
    except (VidenceError, OSError) as error:
        say(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
