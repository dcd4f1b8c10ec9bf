"""Nothing can be made under HOME. It is a plain file here, which stops root too."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.workflow import Project

import vidence

CACHES = ("XDG_", "NUMBA_CACHE", "MPLCONFIGDIR", "HF_HOME", "HF_HUB_CACHE")
VIDENCE = "import sys, vidence.cli; sys.exit(vidence.cli.main())"
KERNEL = "from vidence import VideoBoWSVM; import vidence.learn.linear.solver"


@pytest.fixture
def python(tmp_path):
    (tmp_path / "home").touch()
    (tmp_path / "tmp").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(CACHES)}
    environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp")}

    def run(code, *arguments, **variables):
        command = [sys.executable, "-c", code, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def sealed_install(tmp_path):
    """A copy of the package beside which nothing can be cached."""
    package = tmp_path / "site/vidence"
    shutil.copytree(Path(vidence.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    return {"PYTHONPATH": str(package.parent)}


def test_a_study_runs_and_detects(python, tmp_path):
    project = Project(tmp_path, {"events": {"features": ["gcm"], "methods": ["video_bow"]}}, videos=12)
    project.write()
    printed = python(VIDENCE, "run", "config.yaml", "--cores", "2")
    printed += python(VIDENCE, "detect", "results/small/events/model", "data/v00.mp4")
    assert len(project.table("events/ap.csv")) == 2
    assert "MPLCONFIGDIR" not in printed


def test_kernels_of_a_read_only_install_are_cached_in_a_private_folder(python, sealed_install, tmp_path):
    python(KERNEL, **sealed_install)
    (spare,) = (tmp_path / "tmp").iterdir()
    assert (spare / "numba").is_dir()
    assert spare.stat().st_mode & 0o777 == 0o700


def test_kernels_need_no_cache_at_all(python, sealed_install, tmp_path):
    python(f"import tempfile; tempfile.tempdir = 'home'; {KERNEL}", **sealed_install)


def test_a_spare_folder_that_others_can_write_is_not_used(python, tmp_path):
    show = "import os, vidence; print(os.environ['XDG_CACHE_HOME'])"
    spare = python(show).strip()
    assert python(show).strip() == spare
    Path(spare).chmod(0o777)
    assert python(show).strip() != spare
    assert python(show, XDG_CACHE_HOME=spare).strip() != spare  # as on a cluster's node


def test_a_writable_home_is_left_alone(python, tmp_path):
    assert python("import os, vidence; print('XDG_CACHE_HOME' in os.environ)", HOME=str(tmp_path)) == "False\n"
