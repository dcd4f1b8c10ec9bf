"""Requests for a GPU, with stand-ins: a PyTorch that claims to have one, and jobs that only note when they run."""

import os
import re
import subprocess
import sys

import pytest
from support.slurm import OPTIONS, one_node_cluster
from support.workflow import ROOT, Project

pytestmark = [pytest.mark.slow, pytest.mark.lowest]
# Snakemake starts each job's Python with this on its path.
JOB = """
import os, sys, time
if "vidence.pipeline" in sys.orig_argv:
    order = sys.orig_argv[3]
    with open("turns", "a", buffering=1) as turns:
        if "/encode/" in order:
            turns.write("+")
            turns.flush()
            time.sleep(1)
            turns.write("-")
    open(order.removesuffix("json") + "npz", "w").close()
    os._exit(0)
"""


def project_with(tmp_path, has_gpu):
    project = Project(
        tmp_path / "study", {"events": {"features": ["dinov2"]}, "jobs": {"videos_per_job": 4}}, videos=12
    )
    (site := tmp_path / "site").mkdir()
    (site / "torch.py").write_text(f"class cuda:\n    is_available = lambda: {has_gpu}\n")
    (site / "transformers.py").touch()
    (site / "sitecustomize.py").write_text(JOB)
    project.environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}
    return project


@pytest.mark.parametrize(
    ("has_gpu", "options", "together"),
    [(True, [], False), (False, [], True), (True, ["--resources", "encoders_on_gpu=2"], True)],
)
def test_local_jobs_take_turns_on_a_gpu(tmp_path, has_gpu, options, together):
    project = project_with(tmp_path, has_gpu)
    project.run("features", *options)
    turns = (project.folder / "turns").read_text()
    assert turns.count("+") == 3
    assert ("++" in turns) == together


@pytest.mark.parametrize(
    ("setting", "gpus"), [("cross_validate:mem_mb=8000", 1), ("encode:gpu=0", 0), ("encode:gres=gpu:a100:1", 0)]
)
def test_other_resources_leave_the_request_for_a_gpu(tmp_path, setting, gpus):
    profile = ["--profile", str(ROOT / "workflow/profiles/slurm"), "--set-resources", setting]
    printed = project_with(tmp_path, False).run("features", *profile, "--dry-run", "--quiet", "host")
    requests = re.findall(r"rule encode:.*?resources: ([^\n]*)", printed, re.DOTALL)
    assert [int("gpu=1" in request.split(", ")) for request in requests] == [gpus] * 3


def test_slurm_is_asked_for_the_gpu(tmp_path):
    project = project_with(tmp_path, True)
    project.config["jobs"]["videos_per_job"] = 12
    command = project.command("features", *OPTIONS, "--set-resources", "encode:mem_mb=1234", "--retries", "0")
    with one_node_cluster(tmp_path / "slurm") as inside:
        done = subprocess.run([*inside, *command], env=project.environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        queue = [*inside, "squeue", "--noheader", "--states", "all", "--Format", "MinMemory,tres-per-job"]
        assert subprocess.check_output(queue, text=True).split() == ["1234M", "gres:gpu:1"] * 2
