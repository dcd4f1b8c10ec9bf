"""Find events or concepts in videos, and say when they happen.

    vidence detect results/mine/events/model clip.mp4
    vidence detect results/mine/events/model new/ --output found.csv --evidence frames
    vidence detect results/mine/concepts/model clip.mp4 --output clip.vtt

A video that cannot be read is listed, the others are still scanned, and the exit status is 1.
"""

import argparse
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from vidence.cli.output import add_force, chosen_format, write_csv, write_parts
from vidence.console import counted, say
from vidence.console.progress import Bar, Display, seconds_left
from vidence.console.text import printable
from vidence.datasets.reading import some
from vidence.detection.formats import clock, csv_header, csv_rows, json_text, table_text, vtt_text
from vidence.detection.request import Position
from vidence.detection.results import VideoResult
from vidence.detection.scanner import MAX_DEFAULT_WORKERS, Scanner
from vidence.errors import InputError
from vidence.report.overwriting import check_outputs
from vidence.storage import write_text

_FORMATS = {".txt": "table", ".csv": "csv", ".json": "json", ".vtt": "vtt"}
_SCANNER_OPTIONS = ("only", "threshold", "evidence", "arrays", "encoder", "workers", "force")
_DEFAULT_WORKERS = f"the cores, up to {MAX_DEFAULT_WORKERS}; 1 for an encoder on a GPU"
NAMES_PER_SUFFIX = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="results/<dataset>/events/model or concepts/model, or a copy")
    add("videos", metavar="VIDEO", nargs="+", help="a video, or a folder to search for videos")
    add("-f", "--format", choices=list(_FORMATS.values()), help="default: by the suffix of --output, or else table")
    add("-o", "--output", type=Path, metavar="FILE", help="write here; for WebVTT of several videos, a folder")
    add("--evidence", type=Path, metavar="FOLDER", help="save the best frames of each yes here")
    add("--only", action="append", default=[], metavar="LABEL", help="report just this label; may be repeated")
    add("--threshold", type=float, metavar="P", help="say yes from this probability (default: the model's thresholds)")
    add("--all", action="store_true", help="list every label in the table, also where the answer is no")
    add("--arrays", type=Path, metavar="FOLDER", help="where <video>.npy or .npz lie, for precomputed features")
    add("--encoder", type=Path, metavar="FOLDER", help="a copy of the pretrained weights that the model uses")
    add("--workers", type=int, metavar="N", help=f"videos at a time (default: {_DEFAULT_WORKERS})")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add_force(parser)


def run(options: argparse.Namespace) -> int:
    kind = chosen_format(options, _FORMATS)
    settings = {name: getattr(options, name) for name in _SCANNER_OPTIONS}
    status = _Status(options.quiet, prints_results=options.output is None)
    with Scanner(options.model, **settings) as scanner:
        videos, others = scanner.sort_out(options.videos)
        in_a_folder = kind == "vtt" and (len(videos) > 1 or _is_folder(options.output))
        files = _subtitle_files(videos, options.output) if in_a_folder else {}
        check_outputs(files.values() or [options.output], force=options.force, inputs=[options.model, *videos])
        results = status.follow(scanner.scan(videos, status.show))
        _name_passed_over(others)
        if in_a_folder:
            options.output.mkdir(parents=True, exist_ok=True)
            for result in results:
                if result.findings:
                    write_text(files[result.video], vtt_text(result))
        elif kind == "csv":
            write_csv(options.output, csv_header(scanner.subject), csv_rows(results, scanner.labels))
        elif kind == "json":
            write_parts(options.output, json_text(results))
        elif kind == "vtt":
            if subtitles := [vtt_text(result) for result in results if result.findings]:
                write_parts(options.output, subtitles)
        else:
            write_parts(options.output, (table_text(result, scanner.subject, options.all) for result in results))
    return status.finish(len(videos))


def _is_folder(output: Path | None) -> bool:
    return output is not None and (output.is_dir() or not output.suffix)


def _name_passed_over(files: Iterable[str]) -> None:
    """A line for each suffix, so that a thousand pictures cannot hide one recording."""
    by_suffix = defaultdict(list)
    for file in files:
        by_suffix[Path(file).suffix.lower()].append(file)
    for names in by_suffix.values():
        say(f"Passed over, and scanned only if named: {some(names, NAMES_PER_SUFFIX)}")


def _subtitle_files(videos: Sequence[str], folder: Path | None) -> dict[str, Path]:
    """Named as the videos and laid out as they are, which is where players look for subtitles."""
    if folder is None or folder.is_file() or not _is_folder(folder):
        raise InputError(f"WebVTT takes a file per video, and there are {len(videos)}: give --output FOLDER")
    paths = {video: Path(os.path.normpath(Path(video).absolute())) for video in videos}
    root = os.path.commonpath([path.parent for path in paths.values()])
    uses = Counter(path.with_suffix("") for path in set(paths.values()))
    return {
        video: folder / f"{(path.with_suffix('') if uses[path.with_suffix('')] == 1 else path).relative_to(root)}.vtt"
        for video, path in paths.items()
    }


class _Status:
    """Progress and problems, on the standard error."""

    def __init__(self, quiet: bool, prints_results: bool) -> None:
        self._quiet, self._prints_results = quiet, prints_results
        self._display, self._start = Display(), 0.0
        self._failed: list[str] = []
        self._done = self._with_findings = 0
        self._interrupted = False

    def show(self, done: int, total: int, reached: Mapping[str, Position]) -> None:
        if self._quiet:
            return
        bars = [
            Bar(f"  at {clock(at.second)} of {Path(video).name}", 0, 0, at.seconds_left)
            for video, at in reached.items()
        ]
        estimates = [seconds_left(self._start, done, total - done), *(bar.seconds_left for bar in bars)]
        longest = max(filter(None, estimates), default=None) if done or len(bars) == total else None
        self._display.show([Bar("Scanning videos", done, total, longest), *bars])

    def follow(self, results: Iterable[VideoResult]) -> Iterator[VideoResult]:
        """Ctrl-C ends the results early, so that those already known are still written."""
        self._start = time.monotonic()
        try:
            for result in results:
                if self._prints_results or result.problem or result.note:
                    self._display.clear()
                if result.problem:
                    skipped = "" if result.findings else "; skipped"
                    say(printable(f"{result.video}: {result.problem}{skipped}"))
                if result.note:
                    say(printable(f"{result.video}: note: {result.note}"))
                if not result.findings:
                    self._failed.append(result.video)
                self._done += 1
                self._with_findings += bool(result.found)
                yield result
        except KeyboardInterrupt:
            if not self._done:
                raise
            self._interrupted = True
        finally:
            self._display.clear()

    def finish(self, total: int) -> int:
        if self._interrupted:
            say(f"Interrupted: the output holds {self._done:,} of {counted(total, 'video')}.")
            return 130
        if not self._quiet:
            read = total - len(self._failed)
            say(f"{counted(read, 'video')} scanned, {self._with_findings:,} with a yes.")
        if self._failed:
            say(f"Error: {len(self._failed):,} could not be read: {some(self._failed)}")
        return int(bool(self._failed))
