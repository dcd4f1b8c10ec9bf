"""What the readers of all formats share: findings, labels, ids and files."""

import os
import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from vidence.console import counted
from vidence.errors import InputError

UNSPLIT = ""
"""The split of a labelled video for which the data set names none. `load_collection` fills it in."""
NO_EVENT = "none"
BARE_STREAMS = frozenset({"264", "265", "avc", "h264", "h265", "hevc"})
VIDEO_SUFFIXES = BARE_STREAMS | frozenset({
    "3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv", "gif", "m1v", "m2t", "m2ts", "m2v", "m4v", "mjpeg", "mkv",
    "mod", "mov", "mp4", "mpe", "mpeg", "mpg", "mts", "mxf", "ogv", "qt", "rm", "rmvb", "ts", "vob", "webm", "wmv",
    "y4m",
})  # fmt: skip
SPREADSHEET_ERRORS = frozenset({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"})
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


@dataclass
class Findings:
    """Gathered while reading, so that all faults are reported at once."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.extend(error.problems)

    def raise_problems(self) -> None:
        if self.problems:
            raise InputError(dict.fromkeys(self.problems))


def some(names: Iterable[str], shown: int = 3) -> str:
    """The first few names, for a message."""
    names = list(names)
    return ", ".join(map(repr, names[:shown])) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


@lru_cache(maxsize=4096)
def clean_label(text: str) -> str:
    """One spelling for labels that look the same."""
    label = " ".join(clean_name(text).split())
    return NO_EVENT if label.casefold() == NO_EVENT else label


def clean_name(text: str) -> str:
    """One line of valid, composed Unicode, whichever system wrote the name."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.encode(errors="surrogateescape").decode(errors="backslashreplace"))
    return " ".join(text.splitlines()).strip()


def check_labels(first_seen: Mapping[str, str], findings: Findings) -> None:
    """Report labels that may or may not be meant as others. `first_seen` gives a place for each label."""
    spellings: dict[str, str] = {}
    lookalikes: dict[str, str] = {}
    for label, where in first_seen.items():
        other = spellings.setdefault(label.casefold(), label)
        similar = lookalikes.setdefault(_bare(label), label)
        if label in SPREADSHEET_ERRORS:
            findings.problems.append(f"{where}: {label} is a spreadsheet's error, not a label")
        elif other != label:
            findings.problems.append(
                f"{where}: the labels {label!r} and {other!r} ({first_seen[other]}) differ only in case. "
                "Spell them alike, or give them different names."
            )
        elif similar != label:
            findings.notes.append(f"{where}: the labels {label!r} and {similar!r} look alike, but count as two.")


def _bare(label: str) -> str:
    return re.sub(r"[\s_.,;'\"-]", "", unicodedata.normalize("NFKC", label)).casefold()


def report_unknown_videos(unknown: Mapping[str, str], ids: Iterable[str], any_known: bool, findings: Findings) -> None:
    """A part of a data set may use the whole set's tables, but a misspelt video must not lose its rows.

    `unknown` gives the place of each name that is not among `ids`.
    """
    if not unknown:
        return

    def loosely(name: str) -> str:
        return name.casefold().lstrip("0")

    similar = {loosely(video): video for video in sorted(ids)}
    for name, where in unknown.items():
        if loosely(name) in similar:
            findings.problems.append(f"{where}: no video is called {name!r}. Is it {similar[loosely(name)]!r}?")
    where = next(iter(unknown.values()))
    if any_known:
        findings.notes.append(f"{where}: left out the rows of videos that the data set lacks: {some(unknown)}.")
    else:
        findings.problems.append(f"{where}: names {some(unknown)}, but the videos are called {some(similar.values())}")


def short_ids(paths: Sequence[str]) -> list[str]:
    """For each of these distinct paths its file's stem; failing uniqueness its name, and then the path itself."""
    names = [path.rpartition("/")[2] for path in paths]
    ids = [clean_name(name.rpartition(".")[0]) or clean_name(name) for name in names]
    for longer in (names, paths, paths):
        uses = Counter(ids)
        if len(uses) == len(ids):
            return ids
        ids = [short if uses[short] == 1 else clean_name(long) for short, long in zip(ids, longer, strict=True)]
    uses = Counter(ids)
    return [short if uses[short] == 1 else ascii(path) for short, path in zip(ids, paths, strict=True)]


def file_state(path: str) -> tuple[int, int]:
    """The size and a stamp, or an OSError. Size and date alone would miss two files that have swapped names."""
    state = os.stat(path)  # noqa: PTH116 (a Path per video would double the time to load a collection)
    if not stat.S_ISREG(state.st_mode):
        raise OSError(0, "A folder or a device, not a file")
    return state.st_size, hash((state.st_mtime_ns, state.st_ctime_ns, state.st_ino))


def found_videos(
    folder: Path, located: Mapping[str, str | None], naming: str, findings: Findings
) -> dict[str, tuple[str, int, int]]:
    """Path, size and stamp of those of a benchmark's videos that are on disk. The rest are counted."""
    root, states = f"{folder.absolute()}/", {}
    for video, path in located.items():
        if path:
            with suppress(OSError):
                states[video] = root + path, *file_state(root + path)
    if located and not states:
        findings.problems.append(
            f"{folder}: holds none of the {counted(len(located), 'listed video')}. Name them {naming}."
        )
    elif missing := [video for video in located if video not in states]:
        findings.notes.append(
            f"{folder}: lacks {len(missing):,} of the {counted(len(located), 'listed video')}: {some(missing)}."
        )
    return states


def video_files(folder: Path, findings: Findings) -> tuple[list[str], list[str]]:
    """The videos below `folder` and the other files, as sorted relative paths. Hidden ones are left out."""
    videos: list[str] = []
    others: list[str] = []

    def visit(directory: str, prefix: str, above: frozenset[Path]) -> None:
        real = Path(directory).resolve()
        if real in above:  # a link back up
            return
        try:
            entries = list(os.scandir(directory))
        except OSError as error:
            findings.problems.append(f"{directory}: {error.strerror}")
            return
        for entry in entries:
            name = entry.name
            if name.startswith(".") or name in _SYSTEM_FOLDERS:
                continue
            if entry.is_dir():
                visit(entry.path, f"{prefix}{name}/", above | {real})
            else:
                (videos if name.rpartition(".")[2].lower() in VIDEO_SUFFIXES else others).append(prefix + name)

    visit(str(folder), "", frozenset())
    return sorted(videos), sorted(others)
