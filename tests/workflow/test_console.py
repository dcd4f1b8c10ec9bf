"""What `vidence run` prints, in a terminal and in a pipe."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.terminal import in_terminal, screen
from support.workflow import ROOT, ArrayProject

from vidence.cli.stages import RULES_OF_STAGE

VIDENCE = [sys.executable, "-c", "import sys, vidence.cli; sys.exit(vidence.cli.main())", "run", "config.yaml"]


def piped(project, *options):
    project.write()
    return subprocess.run([*VIDENCE, *options], cwd=project.folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    project = ArrayProject(tmp_path_factory.mktemp("console"), {"events": {"methods": ["video_bow"]}})
    project.rows[0]["labels"] = "rings|[red]rare"
    (project.folder / "data/v26.npy").write_text("damaged")
    project.write()
    status, written = in_terminal([*VIDENCE, "--cores", "2"], cwd=project.folder)
    assert status == 0, written
    return project, written, (project.folder / "logs/run.log").read_text()


def test_a_terminal_gets_bars_and_is_left_with_the_ending(first_run):
    _, written, log = first_run
    left = screen(written)
    assert "━" in written and "━" not in left
    assert len(left.split("\n")) < 30
    assert "Extracting features: done in" in left
    results, warnings, steps = left.split("\n\n")[1:]
    assert results.startswith("Test AP (results/small/events/ap_table.csv)\nevent")
    assert "[red]rare is skipped: 1 positive training video in 1 group" in warnings and "v26.npy: " in warnings
    assert "results/small/report.html" in steps and "vidence detect results/small/events/model" in steps
    for chatter in ("Building DAG", "Finished jobid", "computed, 0 reused"):
        assert chatter in log and chatter not in written
    assert "\x1b" not in log


def test_with_nothing_to_do_the_ending_is_the_same(first_run):
    project, written, _ = first_run
    again, verbose = piped(project), piped(project, "--verbose")
    assert again.stdout.startswith("\nTest AP") and screen(written).endswith(again.stdout.strip())
    assert "Nothing to be done" in again.stderr and "profile" not in again.stderr and "\x1b" not in again.stderr
    assert verbose.stdout == again.stdout and "Building DAG" in verbose.stderr


def test_plain_snakemake_keeps_its_messages_and_gains_the_ending(first_run):
    project = first_run[0]
    printed = project.run("-R", "report")
    assert "Finished jobid" in printed and "\nWarnings and notes:\n" in printed
    assert f"open {project.folder}/results/small/report.html" in printed


@pytest.mark.parametrize(
    ("options", "status", "shown"),
    [
        ("--dry-run --forceall", 0, "Job stats"),
        ("--dag", 0, "digraph"),
        ("--list-rules", 0, "cross_validate"),
        ("--help", 0, "usage: snakemake"),
        ("--no-such-option", 2, "unrecognized arguments"),
        ("no_such_target", 1, "No rule to produce"),
        ("published_tables", 1, "this target needs"),
    ],
)
def test_what_runs_no_jobs_shows_snakemakes_answer(first_run, options, status, shown):
    done = piped(first_run[0], *options.split())
    assert done.returncode == status and shown in (done.stderr if status else done.stdout)
    assert "Next:" not in done.stdout


def test_a_failure_ends_with_the_jobs_own_message_and_its_log(tmp_path):
    project = ArrayProject(tmp_path)
    for file in (tmp_path / "data").glob("v0*.npy"):
        file.write_text(file.name)
    done = piped(project, "--directory", "elsewhere")
    cause = done.stderr.partition(" failed, in the rule ")[2]
    assert done.returncode == 1 and "videos cannot be read" in cause and "pipefail" not in done.stderr
    assert "videos cannot be read" in Path(re.search(r"Log: (.*)", cause)[1]).read_text()
    assert cause.endswith(f"Its log is {tmp_path}/elsewhere/logs/run.log\n") and "Next:" not in done.stdout


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_a_stopped_run_says_so_and_leaves_no_job_behind(tmp_path, number, send):
    ArrayProject(tmp_path).write()
    run = subprocess.Popen(
        VIDENCE,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(tmp_path.glob("logs/small/**/*.log")):
        assert run.poll() is None
        time.sleep(0.01)
    send(run.pid, number)
    printed = run.communicate(timeout=120)[1]
    assert run.returncode == 1 and "\nStopped after" in printed and "Traceback" not in printed
    states = subprocess.run(["ps", "-o", "stat=", "-s", str(run.pid)], capture_output=True, text=True).stdout
    assert all(state.startswith("Z") for state in states.split())


def test_the_stages_name_rules_that_exist():
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    assert {rule for names in RULES_OF_STAGE.values() for rule in names} <= set(re.findall(r" as (\w+) with:", rules))
