import dataclasses
import subprocess
import sys
from pathlib import Path

import pytest

from vidence.config.run import Config
from vidence.errors import InputError
from vidence.learn import methods
from vidence.learn.bags import Bags
from vidence.learn.methods import psvm
from vidence.learn.methods.registry import METHODS, method_named
from vidence.learn.trainer import Trainer
from vidence.pipeline.events.plan_methods import methods_on


def test_every_module_is_listed():
    assert {path.stem for path in Path(methods.__file__).parent.glob("*.py")} == {*METHODS, "__init__", "registry"}


@pytest.mark.parametrize("field", [field.name for field in dataclasses.fields(methods.Method)])
def test_a_method_must_state_everything(field):
    stated = {name: value for name, value in vars(method_named("psvm")).items() if name != field}
    with pytest.raises(TypeError, match=field):
        methods.Method(**stated)


def test_an_unlisted_method_is_refused():
    with pytest.raises(InputError, match="method must be one of video_bow, "):
        Trainer(Bags.from_list([[[1.0]]]), "registry")


def test_the_config_loads_no_numpy_and_the_methods_no_numba():
    script = """
import sys
import vidence.config.events
assert "numpy" not in sys.modules
import vidence.pipeline.events.plan
from vidence.learn.methods.registry import METHODS, method_named
assert all(map(method_named, METHODS)) and "numba" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_method_with_shots_of_its_own_is_planned_with_cuts(monkeypatch):
    monkeypatch.setattr(psvm, "METHOD", dataclasses.replace(psvm.METHOD, granularities=("shot",)))
    planned = methods_on(Config.model_validate({"datasets": {"a": {"path": "a.csv"}}}), ["gcm"])
    assert [name for name, method in planned.items() if method.needs_cuts] == ["psvm"]
