"""A pseudo-terminal for a command, and the text that it leaves on the screen."""

import os
import pty
import re
import subprocess
from contextlib import suppress

_CODE = re.compile(r"(\x1b\[[0-9;?]*[a-zA-Z]|\r|\n)")


def in_terminal(command, columns=100, **options):
    """The exit status and all that was written, with its control codes."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": str(columns), "LINES": "40"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment, **options) as process:
        os.close(theirs)
        written = b""
        with suppress(OSError):  # how Linux ends the reading
            while part := os.read(ours, 65536):
                written += part
    os.close(ours)
    return process.returncode, written.decode()


def screen(written):
    """What is left once the codes that move up and erase a line have been obeyed."""
    lines, row = [""], 0
    for part in _CODE.split(written):
        if part == "\n":
            row += 1
            lines += [""] * (row == len(lines))
        elif part == "\x1b[1A":
            row -= 1
        elif part == "\x1b[2K":
            lines[row] = ""
        elif not _CODE.fullmatch(part):
            lines[row] += part
    return "\n".join(lines).strip()
