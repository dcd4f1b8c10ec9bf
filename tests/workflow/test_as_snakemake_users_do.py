"""Editing, forcing, importing as a module, and conda environments."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from support.workflow import ROOT, ArrayProject, Project

ONE_EVENT = {"events": {"methods": ["video_bow"], "only": ["rings"]}}
OWN_WORKFLOW = """
module vidence:
    snakefile: "{snakefile}"
    config: {config}
    {prefix}

use rule * from vidence as vidence_*

rule count_lines:
    input: "results/small/events/ap.csv"
    output: "lines.txt"
    shell: "wc -l < {{input}} > {{output}}"
"""


def test_a_run_redoes_what_was_edited_or_forced_and_no_more(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")  # with its compiled code, which is keyed by content
    project = ArrayProject(tmp_path / "study", ONE_EVENT)
    project.environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    assert project.work_of_run("tables") == {"features": 27, "cells": 2, "fits": 1}
    assert float((project.folder / "logs/small/event_tables.tsv").read_text().splitlines()[1].split()[0]) > 0
    tables = project.tables()

    shutil.rmtree(project.folder / ".snakemake")
    shutil.rmtree(project.folder / "logs")
    reworded = tmp_path / "src/vidence/pipeline/events/cached_learner.py"
    reworded.write_text(reworded.read_text().replace("converges sooner", "is quicker") + "# a comment\n")
    assert "Nothing to be done" in project.run("tables")

    assert project.work_of_run("features", "--forceall") == {"features": 27}
    assert project.work_of_run("tables", "--forcerun", "extract") == {"features": 27}
    assert project.tables() == tables
    assert "Nothing to be done" in project.run("tables")

    project.config["events"]["C"].append(10)
    work = project.work_of_run("tables")
    assert work.pop("cells") == 2
    assert work in ({}, {"fits": 1})

    with (tmp_path / "src/vidence/events/packs.py").open("a") as file:
        file.write("EDITED = True\n")
    before = set(project.folder.glob("work/small/pack_training/*/*"))
    project.run("work/small/pack_training/precomputed.npz")
    assert before.isdisjoint(project.folder.glob("work/small/pack_training/*/*"))


def own_workflow(folder, prefix=""):
    project = ArrayProject(folder, ONE_EVENT)
    project.write()
    text = OWN_WORKFLOW.format(snakefile=ROOT / "Snakefile", config=project.config, prefix=prefix)
    (folder / "Snakefile").write_text(text)
    return [sys.executable, "-m", "snakemake", "--cores", "2", "--scheduler", "greedy", "--config", "own=setting"]


def test_a_users_rule_takes_the_results_of_the_workflow_as_a_module(tmp_path):
    command = [*own_workflow(tmp_path), "--", "lines.txt"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "lines.txt").read_text().strip() == "2"
    assert not (tmp_path / "results/small/report.html").exists()
    assert "Nothing to be done" in subprocess.check_output(command, cwd=tmp_path, text=True, stderr=subprocess.STDOUT)


def test_weights_are_fetched_beside_snakemake_under_a_modules_names(tmp_path):
    command = own_workflow(tmp_path)
    with (tmp_path / "Snakefile").open("a") as file:
        file.write('print("local:", list(workflow._localrules))\n')
    printed = subprocess.check_output([*command, "--list-rules"], cwd=tmp_path, text=True, stderr=subprocess.STDOUT)
    assert "local: ['vidence_weights']" in printed


def test_a_modules_prefix_is_refused(tmp_path):
    command = own_workflow(tmp_path, 'prefix: "elsewhere"')
    done = subprocess.run([*command, "--dry-run"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "take no `prefix`" in done.stderr


@pytest.mark.parametrize(("name", "extra"), [("jobs", "reference"), ("encoders", "encoders")])
def test_the_jobs_environments_pin_our_dependencies(name, extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = {
        re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + project["optional-dependencies"][extra]
    }
    *packages, from_pip = yaml.safe_load((ROOT / f"workflow/envs/{name}.yaml").read_text())["dependencies"]
    missing = needed - {pin.partition("==")[0] for pin in from_pip["pip"]} - set(packages)
    assert missing == {"snakemake", "snakemake-executor-plugin-slurm", "pygments"}  # the jobs import none of these
    assert set(from_pip["pip"]) <= set((ROOT / "constraints.txt").read_text().split())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_sdm_conda_runs_the_jobs_in_their_environment(tmp_path):
    conda = tmp_path / "conda"
    subprocess.run(["micromamba", "create", "-qy", "-p", conda, "-c", "conda-forge", "conda"], check=True)
    project = Project(tmp_path / "study", ONE_EVENT | {"sift_bow": {"engine": "reference"}}, videos=12)
    path = f"{os.environ['PATH']}{os.pathsep}{conda / 'bin'}"
    project.environment = os.environ | {"PATH": path, "CONDA_CHANNELS": "conda-forge"}
    project.run("tables", "results/small/provenance.json", "--sdm", "conda")
    assert len(project.table("events/ap.csv")) == 1
    versions = yaml.safe_load((project.folder / "results/small/provenance.json").read_text())["versions"]
    assert "cyvlfeat" in versions
    assert "snakemake" not in versions  # which the Python that started the run has
