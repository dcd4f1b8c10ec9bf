"""A feature is one module and one line in the registry."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support.workflow import ROOT, Project

from vidence.features.registry import FEATURES

TOY = '''"""How much each frame changes from pixel to pixel, across and down."""

import numpy as np

from vidence.features.extractors.whole_frame import WholeFrame


class Extractor(WholeFrame):
    def describe(self, image: np.ndarray) -> np.ndarray:
        grey = image.mean(axis=2)
        return np.array([np.abs(np.diff(grey, axis=axis)).mean() for axis in (1, 0)], np.float32)
'''
LINE = '    "roughness": FeatureKind(_HERE + "roughness", "standardise"),\n'
KEYS = """
import json, sys
import vidence.config.run, vidence.pipeline.start
from vidence.features.extractors import extractor_code
from vidence.features.registry import FEATURES
from vidence.fingerprint import code_digest
assert not {"av", "cv2", "numba", "torch"} & sys.modules.keys()
jobs = ["vidence.pipeline.features." + job for job in ("codebook", "extract", "encode", "pack_training")]
print(json.dumps({name: extractor_code(name) for name in FEATURES} | {job: code_digest(job) for job in jobs}))
"""


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(ROOT / "src", tmp_path / "src")  # with its compiled code, which is keyed by content


def python(source, *arguments):
    environment = os.environ | {"PYTHONPATH": str(source)}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


def add_toy(source):
    (source / "vidence/features/extractors/roughness.py").write_text(TOY)
    registry = source / "vidence/features/registry.py"
    registry.write_text(registry.read_text().replace("FEATURES = {\n", "FEATURES = {\n" + LINE))


def test_adding_or_editing_a_feature_changes_no_other_key(source):
    before = json.loads(python(source, "-c", KEYS))
    assert before.keys() > FEATURES.keys()
    add_toy(source)
    with (source / "vidence/features/gabor.py").open("a") as file:
        file.write("EDITED = True\n")
    after = json.loads(python(source, "-c", KEYS))
    assert {name for name in after if after[name] != before.get(name)} == {"roughness", "gbr"}


@pytest.mark.slow
def test_a_new_feature_is_in_the_schema_and_serves_the_workflow_and_detect(source, tmp_path):
    add_toy(source)
    documents = "from vidence.config.reference import *; print(schema_text(), reference_text())"
    assert all(name in python(source, "-c", documents) for name in ('"roughness"', "`roughness`"))
    events = {"features": ["roughness"], "methods": ["video_bow"], "only": ["rings"]}
    project = Project(tmp_path / "study", {"events": events}, videos=18)
    project.environment = os.environ | {"PYTHONPATH": str(source)}
    assert project.work_of_run()["features"] == 18
    assert [row["features"] for row in project.table("events/ap.csv")] == ["roughness"]
    detect = "import sys, vidence; print([f.label for f in vidence.detect(*sys.argv[1:])[0].findings])"
    model, video = project.folder / "results/small/events/model", project.folder / "data/v00.mp4"
    assert python(source, "-c", detect, model, video) == "['rings']\n"
