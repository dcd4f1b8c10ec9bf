import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SKIPS = {
    "data": "def test(data): pass",
    "collection": "pytest.importorskip('no_such_module')",
    "mark": "@pytest.mark.skipif(True, reason='marked')\ndef test(): pass",
    "call": "def test(): pytest.skip('called')",
    "xfail": "def test(): pytest.xfail('given up')",
}


def run_skipping_tests(folder, *options, **variables):
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    for name, code in SKIPS.items():
        (folder / f"test_{name}.py").write_text(f"import pytest\n{code}\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("VIDENCE", "PYTEST"))}
    command = [sys.executable, "-m", "pytest", "-ra", "--continue-on-collection-errors", *options]
    return subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, text=True)


def test_a_users_machine_skips_with_the_reason(tmp_path):
    done = run_skipping_tests(tmp_path)
    assert done.returncode == 0
    assert "4 skipped" in done.stdout
    assert "set VIDENCE_DATA" in done.stdout


@pytest.mark.parametrize("workers", ["0", "2"])
def test_in_ci_every_kind_of_skip_fails(tmp_path, workers):
    done = run_skipping_tests(tmp_path, "--numprocesses", workers, VIDENCE_NO_SKIPS="1")
    assert done.returncode == 1
    assert "2 failed, 3 errors" in done.stdout
    assert "set VIDENCE_DATA" in done.stdout
