"""Scan videos with a stored model, several at a time.

The work is done by child processes that start afresh, as the workflow's jobs do. So scores do not depend on the
caller's thread settings, a decoder's crash costs one video, and a calling script needs no `__main__` guard.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Self

from vidence.datasets.array_files import SUFFIXES, find_arrays, shared_arrays
from vidence.datasets.reading import Findings, some, video_files
from vidence.detection.evidence_files import files_at_risk
from vidence.detection.request import Loaded, Position, Request
from vidence.detection.results import VideoResult
from vidence.errors import InputError, VidenceError
from vidence.report.overwriting import check_outputs
from vidence.storage import archive_header
from vidence.video.worker import Worker, WorkerDied

AnyPath = str | os.PathLike[str]
Watcher = Callable[[int, int, Mapping[str, Position]], None]
"""Is told how many videos are done, how many there are, and the Position in each that is being read.

It is called at least once a second."""

MAX_DEFAULT_WORKERS = 8  # each holds its own copy of the model, which for an encoder is a gigabyte
_LOADING, _IDLE = -2, -1


class Scanner:
    """A loaded event model or concept bank. Use it in a `with` block, for as many calls of `scan` as you like.

    `only` names the labels to report. `threshold` is a probability that replaces the model's own thresholds.
    `evidence` is a folder for the best frames. `arrays` is the folder of the videos' precomputed features.
    `encoder` is a folder with a copy of the pretrained weights that the model was trained on. `force` lets
    evidence replace files that Vidence did not write.
    """

    def __init__(
        self,
        model: AnyPath,
        *,
        only: str | Iterable[str] = (),
        threshold: float | None = None,
        evidence: AnyPath | None = None,
        arrays: AnyPath | None = None,
        encoder: AnyPath | None = None,
        workers: int | None = None,
        force: bool = False,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"the threshold is a probability, from 0 to 1, not {threshold}")
        if workers is not None and workers < 1:
            raise InputError(f"there must be at least 1 worker, not {workers}")
        if Path(model).is_dir():
            raise InputError(f"{model}: a folder. Give a model, such as results/<dataset>/events/model.")
        archive_header(Path(model))  # refuses most wrong files before any process starts
        here, self._force = Path.cwd(), force
        self._request = Request(
            str(here / model),
            (only,) if isinstance(only, str) else tuple(only),
            threshold,
            None if evidence is None else str(here / evidence),
            None if arrays is None else str(here / arrays),
            None if encoder is None else str(here / encoder),
            str(here),
        )
        self._tasks: dict[Worker, int] = {}
        """What each worker does: _LOADING, _IDLE, or the number of the video that it reads."""
        self._scanning = False
        try:
            self._loaded: Loaded = self._receive(self._hire())
        except BaseException:
            self.close()
            raise
        self.subject, self.labels = self._loaded.subject, self._loaded.labels
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        # All workers would load their copies onto the same GPU.
        self._workers = workers or (1 if self._loaded.on_gpu else min(cores, MAX_DEFAULT_WORKERS))

    def sort_out(self, videos: AnyPath | Iterable[AnyPath]) -> tuple[list[str], list[str]]:
        """The files among `videos` and the videos below its folders, each once; and the files passed over."""
        paths: list[str] = []
        passed_over: list[str] = []
        findings = Findings()
        for video in [videos] if isinstance(videos, str | os.PathLike) else videos:
            place = os.fspath(video)
            if not Path(place).is_dir():
                paths.append(place)
                continue
            inside, others = video_files(Path(place), findings)
            if self._loaded.reads_arrays:
                files = sorted(inside + others)
                inside = [name for name in files if name.lower().endswith(SUFFIXES)]
                others = [name for name in files if not name.lower().endswith(SUFFIXES)]
            if not inside:
                wanted = ".npy or .npz files, which this model reads" if self._loaded.reads_arrays else "videos"
                findings.problems.append(f"{place}: holds no {wanted}" + (f", only {some(others)}" if others else ""))
            paths += [str(Path(place, name)) for name in inside]
            passed_over += [str(Path(place, name)) for name in others]
        findings.raise_problems()
        found = dict.fromkeys(paths)
        return list(found), [path for path in dict.fromkeys(passed_over) if path not in found]

    def scan(self, videos: AnyPath | Iterable[AnyPath], watcher: Watcher | None = None) -> Iterator[VideoResult]:
        """A result for each video, in their order, as soon as it is known."""
        if self._scanning:
            raise VidenceError("this Scanner is in the middle of a scan: finish or close() that iterator first")
        paths, _ = self.sort_out(videos)
        if evidence := self._request.evidence:
            at_risk = (files_at_risk(Path(evidence), str(Path(self._request.folder, path))) for path in paths)
            check_outputs(chain.from_iterable(at_risk), force=self._force)
        if self._request.arrays:
            _check_arrays(self._request.arrays, [Path(self._request.folder, path) for path in paths])
        finished: dict[int, VideoResult] = {}
        reached: dict[str, Position] = {}
        sent = yielded = 0
        self._scanning = True
        try:
            while yielded < len(paths):
                for worker, task in self._tasks.items():
                    if task == _IDLE and sent < len(paths):
                        self._tasks[worker] = sent
                        worker.send(self._request, paths[sent])
                        sent += 1
                loading = sum(task == _LOADING for task in self._tasks.values())
                for _ in range(min(self._workers - len(self._tasks), len(paths) - sent - loading)):
                    self._hire()
                while yielded in finished:
                    yielded += 1
                    yield finished.pop(yielded - 1)
                if yielded < len(paths):
                    self._listen(paths, finished, reached)
                    if watcher:
                        watcher(yielded + len(finished), len(paths), reached)
        finally:
            self._scanning = False
            for worker in [worker for worker, task in self._tasks.items() if task >= 0]:
                self._dismiss(worker)

    def _listen(self, paths: list[str], finished: dict[int, VideoResult], reached: dict[str, Position]) -> None:
        ready = wait([worker.fileno() for worker in self._tasks], timeout=1)
        for worker, task in [(worker, task) for worker, task in self._tasks.items() if worker.fileno() in ready]:
            message = self._receive(worker)
            if task < 0:
                continue
            if isinstance(message, Position):
                reached[paths[task]] = message
                continue
            if isinstance(message, WorkerDied):
                message = VideoResult(paths[task], problem=f"the worker died while reading it ({message})")
            finished[task] = message
            reached.pop(paths[task], None)

    def _hire(self) -> Worker:
        worker = Worker("vidence.detection.worker")
        self._tasks[worker] = _LOADING
        worker.send(self._request)
        return worker

    def _receive(self, worker: Worker) -> Any:
        """Its next message, or its death. Any message but a Position ends its task."""
        try:
            message = worker.receive()
        except WorkerDied as death:
            if self._tasks.pop(worker) == _LOADING:
                raise VidenceError(f"the worker died while loading the model ({death})") from None
            return death
        except (VidenceError, OSError):
            self._dismiss(worker)
            raise
        if not isinstance(message, Position):
            self._tasks[worker] = _IDLE
        return message

    def _dismiss(self, worker: Worker) -> None:
        worker.stop()
        del self._tasks[worker]

    def close(self) -> None:
        for worker in list(self._tasks):
            self._dismiss(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check_arrays(folder: str, videos: Iterable[Path]) -> None:
    claims = []
    for video in videos:
        with suppress(InputError):  # that video's result names the cause
            claims.append((find_arrays(folder, video), str(video.resolve()), ""))
    if problems := shared_arrays(claims):
        raise InputError(problems)


def detect(model: AnyPath, videos: AnyPath | Iterable[AnyPath], **options: Any) -> list[VideoResult]:
    """Apply a stored model to files and folders. The options are those of `Scanner`.

    A video that cannot be read gives a result with a `problem` and no findings. A faulty model raises InputError.
    """
    with Scanner(model, **options) as scanner:
        return list(scanner.scan(videos))
