"""Which files a command may replace: only its own earlier results, which are known by their content.

So nothing is kept beside them, and they are still known after a copy or an upgrade.
"""

import mmap
import re
from collections.abc import Iterable
from pathlib import Path

from vidence.errors import InputError

_STAMP = rb"\d{2,}:\d\d:\d\d\.\d{3}"
_RESULTS = (
    # detect
    rb"video,(event|concept),probability,decision,start,end,other_intervals,evidence,problem\n",
    rb'\[\n\{"video": "([^"\\]|\\.)*", "findings": \[.*\], "duration": ',
    rb"(.+\n  not read: .*\n|.+\)\n  (event|concept) +probability +decision +when\n(  (?>.* (yes|no)\b).*\n)+)+\Z",
    rb"WEBVTT\n(\n" + _STAMP + rb" --> " + _STAMP + rb"\n.* \(\d+%\)\n)*\Z",
    # search
    rb"rank,score,video,shot,start,end,keyframe_time,path,split,concepts,thumbnail\n",
    rb'\{\n  "query": ".*",\n  "matches": \[',
    rb"rank +score +video +when +concepts\n( *\d+ .*\n)+\Z",
    rb"<!doctype html>\n(<.*>\n){5}<title>.* \xc2\xb7 Vidence</title>\n",
    # evaluate
    rb"(run,)?topic,relevant,retrieved,found,AP,infAP\n",
    rb"event,targets,non-targets,AP,(P_miss,P_fa,actual NDC,)?minimum NDC\n",
)
_RESULT = re.compile(b"|".join(b"(?:%b)" % pattern for pattern in _RESULTS))
PICTURE_NAME = re.compile(r"\d+-.*-\d+\.\d{3}s\.jpg")
"""Of evidence and thumbnails: a number, a subject and a time."""
# OpenCV's header, up to the start of its quantisation table. Cameras and editors write others.
_PICTURE = re.compile(re.escape(bytes.fromhex("ffd8ffe000104a46494600010100000100010000ffdb004300020101010101020101")))


def check_outputs(
    outputs: Iterable[Path | None], *, force: bool, inputs: Iterable[str | Path | None] = (), content: str | None = None
) -> None:
    """Refuse what must not be replaced. Not even `force` replaces `inputs`. `content`, if known, may replace itself."""
    read = {Path(path).resolve() for path in inputs if path}
    problems = []
    for output in filter(None, outputs):
        if output.resolve() in read:
            problems.append(f"{output}: this would overwrite an input. Choose another name.")
        elif output.exists() and not output.is_file():
            problems.append(f"{output}: not a regular file. Choose another name.")
        elif output.exists() and not (force or _is_a_result(output, content)):
            problems.append(
                f"{output}: may not be an earlier result of Vidence, and this would overwrite it. "
                "Choose another name, or give --force."
            )
    if problems:
        raise InputError(problems)


def _is_a_result(path: Path, content: str | None) -> bool:
    if not path.stat().st_size:
        return True
    pattern = _PICTURE if PICTURE_NAME.fullmatch(path.name) else _RESULT
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as held:
        same = content is not None and held[: len(content.encode()) + 1] == content.encode()
        return same or bool(pattern.match(held))
