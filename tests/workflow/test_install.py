"""The ways to install, each into a new environment outside the checkout, as a new user would."""

import os
import shutil
import subprocess
import sys

import pytest
from support.workflow import ROOT, Project, read_csv

from vidence.demo import write_video

pytestmark = pytest.mark.slow
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


def call(*command, cwd=None, **variables):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone") / "vidence"
    call("git", "clone", "--quiet", ROOT, folder)
    return folder


def test_a_wheel_and_a_git_url_do_the_main_job_from_a_read_only_folder(tmp_path, clone):
    venv, study = tmp_path / "venv", tmp_path / "study"
    call(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/python", "-m", "pip", "--quiet"]
    call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
    call(*pip, "install", "--constraint", clone / "constraints.txt", *tmp_path.glob("vidence-*.whl"))
    for n in range(18):
        label = ("rings", "none")[n % 2]
        write_video(study / "clips" / label / f"{n}.mp4", [(label.replace("none", "stripes"), 2)], n)

    if os.geteuid() == 0:  # root ignores permissions, but not a read-only mount
        vidence = ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$0/bin/vidence" "$@"', venv]
    else:
        call("chmod", "-R", "a-w", venv)
        vidence = [venv / "bin/vidence"]
    home = {"HOME": str(venv), "XDG_CACHE_HOME": "", "TMPDIR": str(tmp_path)}  # the home is read-only too
    call(*vidence, "init", "clips", cwd=study, **home)
    for source in ("wheel", "git"):
        call(*vidence, "run", "config.yaml", cwd=study, **home)
        assert len(read_csv(study / "results/clips/events/ap.csv")) == 5
        assert "rings" in call(*vidence, "detect", "results/clips/events/model", "clips/rings", cwd=study, **home)
        if source == "wheel":
            assert not list(venv.rglob("*.nbc"))
            call("chmod", "-R", "u+w", venv)
            call(*pip, "install", "--no-deps", "--force-reinstall", f"git+file://{clone}")
            shutil.rmtree(study / "results")


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_the_conda_environment_runs_both_engines(tmp_path, clone):
    prefix = tmp_path / "environment"
    call("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--file", "environment.yml", cwd=clone)
    project = Project(tmp_path / "study", {"events": {"only": ["rings"]}}, videos=18)
    for runs, engine in enumerate(("fast", "reference"), 1):
        project.config["events"]["engine"] = project.config["sift_bow"]["engine"] = engine
        project.write()
        options = ["--cores", "2", "--configfile", project.folder / "config.yaml", "--directory", project.folder]
        call("micromamba", "run", "--prefix", prefix, "snakemake", "tables", *options, cwd=clone)
        assert project.work_done()["features"] == 18 * runs
        assert len(project.table("events/ap.csv")) == 2
