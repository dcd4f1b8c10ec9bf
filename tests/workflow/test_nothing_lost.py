"""A run loses no file of the user's, leaves no result that is out of date, and mends its own damaged files."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support.workflow import ROOT, ArrayProject, Project, read_csv

pytestmark = pytest.mark.slow


def snapshot(folder):
    """Without the files that the test writes, and the logs and notes that Snakemake keeps for itself."""
    left_out = [folder / name for name in ("config.yaml", "data/videos.csv")]
    files = (path for path in folder.rglob("*") if path.is_file() and path not in left_out)
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files if ".snakemake" not in path.parts}


def jobs_in(printed):
    """The counts of the first table of jobs that Snakemake printed."""
    table = printed.partition("Job stats:")[2].partition("total")[0].splitlines()[3:]
    return dict(line.split() for line in table)


def test_a_dry_run_changes_no_file_and_shows_what_a_run_then_does(tmp_path):
    project = Project(tmp_path, {"events": {"methods": ["video_bow"]}}, videos=18, split=False)
    project.write()
    before = snapshot(tmp_path)
    planned = jobs_in(project.run("--dry-run"))
    assert snapshot(tmp_path) == before
    assert planned["codebook"] == "1"
    assert jobs_in(project.run()) == planned
    assert "Nothing to be done" in project.run("--dry-run")

    before = snapshot(tmp_path)
    project.config["datasets"]["small"]["seed"] = 1  # another split, and so another codebook
    assert "codebook" in jobs_in(project.run("--dry-run"))
    for option in ("--summary", "--rulegraph"):
        project.run(option)
    assert snapshot(tmp_path) == before

    del project.config["datasets"]["small"]["seed"]
    project.config["events"]["C"] = [1, 10]
    planned = jobs_in(project.run("--dry-run"))
    assert "cross_validate" in planned and "extract" not in planned
    assert jobs_in(project.run()) == planned


def test_a_dry_run_of_the_demo_leaves_no_videos(tmp_path):
    for name in ("Snakefile", "environment.yml", "workflow", "config"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    before = snapshot(tmp_path)
    done = subprocess.run([sys.executable, "-m", "snakemake", "-n"], cwd=tmp_path, capture_output=True, text=True)
    assert "120 videos" in done.stderr and done.returncode == 0, done.stderr
    assert snapshot(tmp_path) == before


def test_test_labels_change_no_test_score(tmp_path):
    def scores():
        project.run()
        return [(tmp_path / "results/small/events" / name).read_bytes() for name in names]

    names = ("test_scores.csv", "cross_validation.csv")
    events = {"features": ["sift_bow", "gcm"], "fusion": ["late", "joint"], "C": [0.1, 10]}
    project = Project(tmp_path, {"events": events}, videos=18)
    first, aps = scores(), project.table("events/ap.csv")
    for row in project.rows[12:]:
        row["labels"] = {"rings": "none", "spokes": "rings", "none": "spokes"}[row["labels"]]
    for folder in ("work", "stored", "results"):
        shutil.rmtree(tmp_path / folder)
    assert scores() == first
    assert project.table("events/ap.csv") != aps


def test_users_files_survive_and_results_do_not_outlive_their_inputs(tmp_path):
    config = {"events": {"granularity_study": [[1]]}, "plots": {"formats": ["png", "svg"]}}
    project, events = ArrayProject(tmp_path, config), tmp_path / "results/small/events"
    (tmp_path / "data/segments.csv").write_text("video,label,start,end\nv18,rings,0,2\n")
    project.config["datasets"]["small"]["segments"] = "data/segments.csv"
    project.run("--", "all", "granularity_study")
    mine = [events / folder / "mine.png" for folder in ("figures", "evidence", "granularities")]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")

    (events / "localisation.csv").unlink()
    (events / "figures/ap.png").unlink()
    project.run()
    for name in ("localisation.csv", "figures/ap.png", "granularities/ap_table.csv"):
        assert (events / name).exists()

    project.rows[2]["labels"] = "rings"
    project.config["plots"]["formats"] = ["png"]
    del project.config["datasets"]["small"]["segments"]
    shutil.rmtree(tmp_path / "work")
    assert "events/granularities, events/localisation.csv" in project.run()
    assert [file.read_text() for file in mine] == ["mine"] * 3
    fresh = project.fresh_copy(tmp_path.with_name(f"{tmp_path.name}-fresh"))
    fresh.run()
    assert project.results() - fresh.results() == {str(file.relative_to(tmp_path)) for file in mine}


def test_tables_that_only_some_studies_have_are_targets(tmp_path):
    project = Project(tmp_path, {"events": {"features": ["gcm", "edh"], "fusion": ["late"]}}, videos=12)
    (tmp_path / "data/segments.csv").write_text("video,label,start,end\nv09,rings,1,3\n")
    project.config["datasets"]["small"]["segments"] = "data/segments.csv"
    project.run("--", *(f"results/small/events/{name}.csv" for name in ("localisation", "late_fusion")))
    assert {row["event"] for row in project.table("events/localisation.csv")} == {"rings"}
    assert {row["feature"] for row in project.table("events/late_fusion.csv")} <= {"gcm", "edh"}


@pytest.mark.parametrize("swapped", ["files", "folders"])
def test_files_of_one_size_and_date_that_swap_places_are_noticed(tmp_path, swapped):
    project = ArrayProject(tmp_path)
    files = [tmp_path / "data" / side / "x.npy" for side in "ab"]
    for row, file in zip(project.rows[18:], files, strict=False):
        file.parent.mkdir()
        (tmp_path / "data" / row["path"]).rename(file)
        os.utime(file, (10**9, 10**9))
        row["path"] = f"{file.parent.name}/x.npy"
    project.run("tables")
    first, second, *_ = (list(row.values())[1:] for row in project.table("events/test_scores.csv"))
    a, b = files if swapped == "files" else (file.parent for file in files)
    for source, target in ((a, tmp_path / "c"), (b, a), (tmp_path / "c", b)):
        source.rename(target)
    project.run("tables")
    assert [list(row.values())[1:] for row in project.table("events/test_scores.csv")][:2] == [second, first]


def write_zeros(file, keep_date):
    before = file.stat()
    with file.open("r+b") as opened:
        opened.seek(before.st_size // 2)
        opened.write(bytes(before.st_size // 4))
    if keep_date:
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("pattern", ["work/small/pack_training/*/*.values", "work/_cache/features/*/*"])
@pytest.mark.parametrize("damage", ["lost", "overwritten", "rotten"])
def test_damaged_work_gives_no_wrong_fit(tmp_path, pattern, damage):
    """Only damage that leaves no trace in a file's size or date costs a failed run."""
    project = ArrayProject(tmp_path / "study", {"jobs": {"videos_per_job": 6}})
    project.run("features", "work/small/pack_training/precomputed.npz")
    if "cache" in pattern:
        (project.folder / "work/small/pack_training/precomputed.npz").unlink()
    for file in project.folder.glob(pattern):
        file.unlink() if damage == "lost" else write_zeros(file, keep_date=damage == "rotten")
    if damage == "rotten":
        assert "damaged or gone. Run again" in project.run("tables", succeeds=False)
    project.run("tables")
    fresh = project.fresh_copy(tmp_path / "fresh")
    fresh.run("tables")
    assert project.tables() == fresh.tables()


def test_sigterm_while_a_job_ends_stops_the_run(tmp_path):
    """The signal comes from inside, at the moment when Snakemake checks a finished job's outputs."""
    script = """import os, signal, snakemake.cli, snakemake.jobs as jobs
finish = jobs.Job.postprocess
async def interrupted(job, **options):
    signal.raise_signal(signal.SIGTERM)
    await finish(job, **options)
jobs.Job.postprocess = interrupted
snakemake.cli.main()"""
    project = ArrayProject(tmp_path)
    command = [sys.executable, "-c", script, *project.command()[3:]]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert "Will exit after finishing currently running jobs" in done.stderr
    assert not (tmp_path / "results/small/report.html").exists()
    project.run()


def test_a_dry_run_works_during_a_run_and_a_second_run_is_refused(tmp_path):
    project = ArrayProject(tmp_path)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = subprocess.Popen(project.command(), cwd=ROOT, start_new_session=True, **quiet)
    try:
        while run.poll() is None and not any(tmp_path.glob("logs/small/extract/*")):
            time.sleep(0.002)
        os.killpg(run.pid, signal.SIGSTOP)
        assert "Another run is using" in project.run(succeeds=False)
        project.config["events"]["C"] = [3]
        assert "cross_validate" in jobs_in(project.run("--dry-run"))
    finally:
        os.killpg(run.pid, signal.SIGCONT)
    assert run.wait() == 0
    assert {row["C"] for row in project.table("events/detectors.csv")} == {"1.0"}


def test_namesakes_get_their_own_arrays_or_stop_the_run(tmp_path):
    config = {"datasets": {"small": {"path": "videos"}}, "precomputed": {"folder": "arrays"}}
    project = Project(tmp_path, config | {"events": {"features": ["precomputed"]}})
    for label in ("diving", "none"):
        for folder in ("videos", "arrays"):
            (tmp_path / folder / label).mkdir(parents=True)
        for n in range(9):
            (tmp_path / f"videos/{label}/{n}.mp4").write_text(f"{label} {n}")
            np.save(tmp_path / f"arrays/{n}.npy", np.full((3, 2), (n / 9, 1)))
    assert "0.npy would serve both" in project.run(succeeds=False)
    for label, sign in (("diving", 1), ("none", -1)):
        for n in range(9):
            np.save(tmp_path / f"arrays/{label}/{n}.npy", np.full((3, 2), (n / 9, sign)))
    project.run()
    assert {row["ap"] for row in read_csv(tmp_path / "results/small/events/ap.csv")} == {"1.0"}


def test_copies_with_other_labels_are_listed(tmp_path):
    project = ArrayProject(tmp_path)
    shutil.copy(tmp_path / "data/v00.npy", tmp_path / "data/v02.npy")
    assert "conflicting labels: 'v02' is 'none', 'v00' is 'rings'" in project.run("results/small/videos.csv")
    causes = [row["cause"] for row in project.table("videos.csv")]
    assert causes[:3] == ["identical to v02, which has other labels", "", "identical to v00, which has other labels"]
