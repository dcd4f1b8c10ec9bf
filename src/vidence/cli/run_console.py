"""What `vidence run` shows in place of Snakemake's messages.

It reads the events that Snakemake logs for its logger plugins. It is a filter on that logger and no plugin, since a
plugin would also replace Snakemake's output for `--dry-run`, `--list` and all else that runs no jobs.
"""

import logging
import os
import select
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from vidence.cli.stages import Stages, stage_of
from vidence.console import counted, say
from vidence.console.progress import Display
from vidence.console.text import duration
from vidence.pipeline.ending import as_users_path, print_ending
from vidence.pipeline.engine import launching
from vidence.pipeline.engine.remarks import progress_path

RUN_LOG = "logs/run.log"
FAILURES_SHOWN = 3
_LINES_OF_A_CRASH = 12
_SECONDS_BETWEEN_LOOKS = 0.25
_FULL_DISK_BYTES = 2**20


class RunConsole(logging.Filter):
    """A context for Snakemake's `main`. It takes charge only if Snakemake is to run jobs."""

    def __init__(self, verbose: bool) -> None:
        super().__init__()
        self._verbose, self._start = verbose, time.monotonic()
        self._held: list[logging.LogRecord] | None = None if verbose else []
        """Snakemake's first lines, until it is known where they belong."""
        self._workflow: Any = None
        self._stages: Stages | None = None
        self._lines: list[str] = []
        """To be printed above the bars."""
        self._failures: dict[int, Any] = {}
        self._errors: list[str] = []
        self._warned: set[str] = set()
        self._is_in_charge = self._was_stopped = False
        self._lock, self._undo = threading.Lock(), ExitStack()

    def __enter__(self) -> "RunConsole":
        logger.addFilter(self)
        launching.on_start = self._begin
        return self

    def _begin(self, workflow: Any, runs_jobs: bool) -> None:
        held, self._held = self._held or [], None
        if runs_jobs:
            self._workflow, self._folder = workflow, Path.cwd()
            settings = workflow.output_settings
            if not (self._verbose or settings.verbose or settings.printshellcmds or settings.debug_dag):
                self._take_charge(quiet=any(about.name in ("ALL", "PROGRESS") for about in settings.quiet or ()))
        for record in held:
            logger.callHandlers(record)

    def _take_charge(self, quiet: bool) -> None:
        self._undo.enter_context(_others_writing_to(Path(RUN_LOG)))
        self._is_in_charge = True
        if not quiet:
            say("Checking the config and the data")
        # Python writes each signal's number to this pipe, which leaves Snakemake's handlers as they are.
        signals, wake = os.pipe()
        os.set_blocking(wake, False)
        watcher = threading.Thread(target=self._watch, args=(signals, quiet), daemon=True)
        watcher.start()
        self._undo.callback(watcher.join)
        self._undo.callback(os.write, wake, b"\0")
        self._undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wake))

    def filter(self, record: Any) -> bool:
        if self._held is not None and record.levelno < logging.WARNING:
            self._held.append(record)
            return False
        with self._lock:
            if self._is_in_charge:
                self._note(record)
        return True

    def _note(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO and not self._stages:
            jobs = [job for job in self._workflow.dag.needrun_jobs() if job.input.get("order")]
            self._orders = {self._workflow.dag.jobid(job): job.input.order for job in jobs}
            self._stages = Stages(job.rule.name for job in jobs)
        elif self._stages and event == LogEvent.JOB_INFO and record.jobid in self._orders:
            self._stages.start(record.jobid, record.rule_name, progress_path(self._orders[record.jobid]))
        elif self._stages and event == LogEvent.JOB_FINISHED:
            self._failures.pop(record.job_id, None)  # it was tried again
            self._lines += filter(None, [self._stages.finish(record.job_id)])
        elif self._stages and event == LogEvent.JOB_ERROR:
            self._stages.drop(record.jobid)
            self._failures[record.jobid] = record
            self._lines.append(f"{stage_of(record.rule_name)}: a job of the rule {record.rule_name} failed")
        elif record.levelno >= logging.ERROR:
            self._errors.append(record.getMessage())
        elif record.levelno >= logging.WARNING and record.getMessage() not in self._warned:
            self._warned.add(record.getMessage())  # an executor repeats its warnings for each job
            self._lines.append(record.getMessage())

    def _watch(self, signals: int, quiet: bool) -> None:
        """The only thread that draws. A zero byte among the signals ends it."""
        display, received = Display(), b""
        while 0 not in received:
            received = os.read(signals, 64) if select.select([signals], [], [], _SECONDS_BETWEEN_LOOKS)[0] else b""
            with self._lock:
                lines, self._lines = [] if quiet or self._was_stopped else self._lines, []
                bars = list(self._stages.bars()) if self._stages and not quiet else []
            if not self._was_stopped and {signal.SIGINT, signal.SIGTERM}.intersection(received):
                self._was_stopped, lines = True, ["Stopping: waiting for the running jobs to end"]
            with suppress(OSError):  # the run outlives its terminal
                if lines or not bars or 0 in received:
                    display.clear()
                for line in lines:
                    say(line)
                if bars and 0 not in received:
                    display.show(bars)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        logger.removeFilter(self)
        launching.on_start = None
        self._undo.close()
        succeeded = isinstance(error, SystemExit) and not error.code
        if self._workflow:
            with chdir(self._folder):  # Snakemake has left it
                self._say_last_words(succeeded)
        elif succeeded and self._held:  # as after --unlock, which plans nothing
            say("\n".join(record.getMessage() for record in self._held))

    def _say_last_words(self, succeeded: bool) -> None:
        elapsed, log = duration(time.monotonic() - self._start), as_users_path(self._workflow, RUN_LOG)
        if succeeded and self._is_in_charge:
            say(f"Finished in {elapsed}. The log is {log}" if self._stages else "Nothing to be done.")
        if succeeded or self._stages:
            print_ending(self._workflow, succeeded=succeeded)
        if succeeded or not self._is_in_charge:
            return
        if self._was_stopped:
            say(f"\nStopped after {elapsed}. The same command goes on from here.")
        else:
            say("\n".join([*self._causes(), f"\nThe run failed after {elapsed}. Its log is {log}"]))

    def _causes(self) -> Iterator[str]:
        """The jobs' own words. Snakemake's errors say only that a command failed, so they are the last resort."""
        failures, explained = list(self._failures.values()), False
        for job in failures[:FAILURES_SHOWN]:
            message = _error_in(Path(job.log[0])) if job.log else []
            explained |= bool(message)
            yield f"\n{stage_of(job.rule_name)} failed, in the rule {job.rule_name}:"
            yield from (f"  {line}" for line in message or [job.rule_msg or "The job ended without a message."])
            yield from (f"  Log: {as_users_path(self._workflow, path)}" for path in job.log)
        if hidden := len(failures[FAILURES_SHOWN:]):
            yield f"\n{counted(hidden, 'more job')} failed."
        if not explained:
            yield from ("", *self._errors[:FAILURES_SHOWN])
        if shutil.disk_usage(".").free < _FULL_DISK_BYTES:
            yield "\nThe disk is full."


def _error_in(log: Path) -> list[str]:
    """The message with which a job ended, or the end of its traceback."""
    with suppress(OSError):
        lines = log.read_text(errors="replace").splitlines()
        for number, line in reversed(list(enumerate(lines))):
            if line.startswith("Error: "):
                return lines[number:]
            if line.startswith("Traceback "):
                return lines[number:][-_LINES_OF_A_CRASH:]
    return []


@contextmanager
def _others_writing_to(log: Path) -> Iterator[None]:
    """Send there what Snakemake's handler and the jobs write. `sys.stdout` and `sys.stderr` still reach the user."""
    log.parent.mkdir(exist_ok=True)
    with log.open("w") as file, ExitStack() as undo:
        for number, stream, redirect in ((1, sys.stdout, redirect_stdout), (2, sys.stderr, redirect_stderr)):
            stream.flush()
            users = undo.enter_context(os.fdopen(os.dup(number), "w", 1, stream.encoding, stream.errors))
            undo.callback(os.dup2, users.fileno(), number)
            undo.enter_context(redirect(users))
            os.dup2(file.fileno(), number)
        yield
