"""Transcripts: SubRip (.srt) and WebVTT (.vtt) files, and which video each belongs to."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from vidence.datasets.collection import Video
from vidence.datasets.reading import VIDEO_SUFFIXES, Findings, clean_name, some, video_files
from vidence.errors import InputError
from vidence.tables.sheets import read_bytes

_SUFFIXES = (".srt", ".vtt")
_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-{{1,3}} ?>\s*{_TIME}(?:\s.*)?")
_LIKE_TIMING = re.compile(r"\s*-?\d+:[\d:.,\s]*(?:-+ ?>|[–—→])\s*(?:-?\d+:|$)|[\s\d:.,-]*-->[\s\d:.,-]*$")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_MARKUP = re.compile(r"<rt>[^<]*|</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
_LANGUAGE = re.compile(r"\.(?:[a-z]{2,3}(?:[-_]\w+)*|english)(?:\.(?:forced|sdh|cc|hi))?$")


class Cue(NamedTuple):
    start: float
    end: float
    text: str


def read_transcript(path: str | Path) -> list[Cue]:
    """Either format, whatever the file is called, without markup. An empty file has no cues."""
    content = read_bytes(Path(path))
    try:
        text = content.decode("utf-8").replace("\ufeff", "")
    except UnicodeDecodeError as error:
        number = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {number}: not UTF-8 text. Save it with the encoding UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text. Save it with the encoding UTF-8.")
    lines = [line.strip() for line in re.split(r"\r*\n|\r", text)]
    is_vtt = text.lstrip().startswith("WEBVTT")
    cues: list[tuple[float, float, list[str]]] = []
    problems, in_cue = [], False
    for n, line in enumerate(lines):
        opens_block = n == 0 or not lines[n - 1]
        if timing := _TIMING.fullmatch(line):
            start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
            if end < start:
                problems.append(f"{path}, line {n + 1}: the cue ends before it starts")
            if in_cue and (said := cues[-1][2]):  # its last line may be the new cue's number or name
                named = not opens_block and (said[-1].isdigit() or (is_vtt and not lines[n - 2]))
                if named or (not is_vtt and said[-1] == str(len(cues) + 1)):
                    said.pop()
            cues.append((start, end, []))
            in_cue = True
        elif _LIKE_TIMING.match(line):
            problems.append(f"{path}, line {n + 1}: write the times as 00:01:23,500 --> 00:01:25,000")
        elif is_vtt and opens_block and _NOT_A_CUE.match(line):
            in_cue = False
        elif in_cue and line:
            cues[-1][2].append(line)
    if not cues and not problems and not is_vtt and any(lines):
        problems.append(f"{path}: it has no line of times, so it is neither SRT nor WebVTT")
    if problems:
        raise InputError(problems)
    return [Cue(a, b, " ".join(html.unescape(_MARKUP.sub("", " ".join(said))).split())) for a, b, said in cues]


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def find_transcripts(videos: Sequence[Video], folder: Path | None, findings: Findings) -> dict[str, list[str]]:
    """By video, the files that are named after it: beside it, or at any depth in `folder`.

    A language may follow the name, as in talk.en.srt. Videos without a transcript are left out.
    """
    owners: dict[str, set[str]] = defaultdict(set)
    for video in videos:
        path = PurePosixPath(video.path)
        names = [video.id, path.name] if folder else [video.path]
        for name in filter(None, names):
            owners[_key(name)].add(video.id)
            owners[_key(_without_video_suffix(name))].add(video.id)
    if folder:
        files = {f"{folder}/{name}": name for name in video_files(folder, findings)[1]}
    else:
        folders = sorted({Path(video.path).parent for video in videos if video.path})
        files = {str(file): str(file) for parent in folders for file in sorted(parent.glob("[!.]*"))}
    found, strays = defaultdict(list), []
    for file, name in files.items():
        if name.lower().endswith(_SUFFIXES):
            matched = next((owners[key] for key in _readings(name, bool(folder)) if key in owners), set())
            if len(matched) > 1:
                findings.problems.append(f"{file} could belong to {some(sorted(matched))}. Name it as one's id.")
            elif matched:
                found[min(matched)].append(file)
            elif folder:
                strays.append(name)
    if strays:
        findings.notes.append(f"These transcripts are named after no video: {some(strays)}.")
    return dict(found)


def _readings(name: str, any_depth: bool) -> Iterator[str]:
    """The names of the videos that a file may mean, the most literal first."""
    parts = _key(name.rpartition(".")[0]).split("/")
    for first in range(len(parts) if any_depth else 1):
        yield (stem := "/".join(parts[first:]))
        yield _LANGUAGE.sub("", stem)


def _key(name: str) -> str:
    return clean_name(name).casefold()


def _without_video_suffix(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return stem if suffix.lower() in VIDEO_SUFFIXES else name
