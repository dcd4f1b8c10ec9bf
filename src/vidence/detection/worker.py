"""A process that loads a model and scans the videos that it is sent: `python -m vidence.detection.worker SOCKET`.

It answers a Request with Loaded, and each path with the seconds that it reaches and at last a VideoResult.
"""

import difflib
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from pathlib import Path

from vidence.detection.evidence import with_evidence
from vidence.detection.models import open_model
from vidence.detection.request import Loaded, Request
from vidence.detection.results import Finding, VideoResult
from vidence.errors import InputError, VidenceError, VideoError
from vidence.video.source import Coverage

SECONDS_BETWEEN_REPORTS = 0.2


class Worker:
    def __init__(self, request: Request) -> None:
        self._request, self._model = request, open_model(request)
        _check_only(request.only, self._model.labels, self._model.subject)
        labels = tuple(label for label in self._model.labels if label in (request.only or self._model.labels))
        self.loaded = Loaded(self._model.subject, labels, self._model.reads_arrays, _uses_gpu())

    def scan(self, video: str, reached: Callable[[float], None]) -> VideoResult:
        path, coverage = str(Path(self._request.folder, video)), Coverage()
        try:
            found = {finding.label: finding for finding in self._model.scan(path, coverage, reached)}
            findings = [self._decided(found[label]) for label in self.loaded.labels]
            if self._request.evidence:
                findings = with_evidence(findings, path, Path(self._request.evidence))
        except (VideoError, InputError) as error:
            return VideoResult(video, problem="; ".join(str(error).replace(f"{path}: ", "").splitlines()))
        return VideoResult(video, tuple(findings), **asdict(coverage))

    def _decided(self, finding: Finding) -> Finding:
        threshold = self._request.threshold
        decision = finding.decision if threshold is None else finding.probability >= threshold
        return replace(finding, decision=decision, intervals=finding.intervals[: None if decision else 1])


def _uses_gpu() -> bool:
    torch = sys.modules.get("torch")  # only an encoder imports it
    return torch is not None and torch.cuda.is_initialized()


def _check_only(only: Sequence[str], labels: Sequence[str], subject: str) -> None:
    problems = [
        f"the model has no {subject} {name!r}. The nearest: "
        + ", ".join(map(repr, difflib.get_close_matches(name, labels, 3, cutoff=0)))
        for name in only
        if name not in labels
    ]
    if problems:
        raise InputError(problems)


def serve(pipe: Connection) -> None:
    last_report = 0.0

    def reached(seconds: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > SECONDS_BETWEEN_REPORTS:
            pipe.send(float(seconds))  # this also ends a worker whose scanner has been killed
            last_report = time.monotonic()

    try:
        worker = Worker(pipe.recv())
        pipe.send(worker.loaded)
        while True:
            pipe.send(worker.scan(pipe.recv(), reached))
    except (VidenceError, OSError) as error:
        pipe.send(error)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
