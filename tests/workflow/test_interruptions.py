import os
import shutil
import signal
import subprocess
import time

import pytest
from support.workflow import ROOT, Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed"), videos=18)
    project.run()
    return project


def start(project):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(project.command(), cwd=ROOT, start_new_session=True, **quiet)


def wait_for(project, pattern, run):
    while not any(project.folder.glob(pattern)):
        assert run.poll() is None, f"the run ended before {pattern} appeared"
        time.sleep(0.002)


def test_runs_killed_at_every_stage_lose_no_work_and_end_with_the_same_tables(tmp_path, undisturbed):
    project = Project(tmp_path, videos=18)
    for sign in (
        "logs/small/codebook/*",
        "work/_cache/features/*/*",
        "work/small/pack_training/*/*",
        "work/_cache/cells/*/*",
        "work/_cache/fits/*/*",
        "results/small/events/figures/*",
    ):
        run = start(project)
        wait_for(project, sign, run)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    project.run()
    assert project.tables() == undisturbed.tables()
    assert project.work_done() == undisturbed.work_done()


@pytest.mark.skipif(os.geteuid() or not shutil.which("unshare"), reason="mounting a small disk needs root")
def test_a_disk_that_keeps_filling_up_loses_no_work(tmp_path, undisturbed):
    """The disk grows a little after each failure, so the run meets its end in one stage after another."""
    project = Project(tmp_path / "study", videos=18)
    disk, kept = tmp_path / "disk", tmp_path / "kept"
    disk.mkdir()
    script = """mount -t tmpfs -o size=4k none "$DISK"
    for size in $(seq 150 150 6000); do
        mount -o remount,size=${size}k "$DISK"
        "$@" --directory "$DISK" && cp -r "$DISK" "$KEPT" && exit 0
        echo FULL
    done; exit 1"""
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", *project.command()],
        cwd=ROOT,
        env=os.environ | {"DISK": str(disk), "KEPT": str(kept)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("FULL") >= 3
    assert "No space left on device" in done.stdout + done.stderr
    assert Project(kept).tables() == undisturbed.tables()
    assert Project(kept).work_done() == undisturbed.work_done()
