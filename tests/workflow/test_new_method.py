import os
import shutil

from support.workflow import ROOT, ArrayProject

TOY = '''"""A plain SVM on single frames, each with its video's label."""

from vidence.learn.methods import Method
from vidence.learn.mil.label_steps import FixedLabels, inherited_labels, positive_shares

METHOD = Method(
    granularities=(1,),
    weighs_by_length=False,
    first_labels=inherited_labels,
    label_step=lambda problem: FixedLabels(problem.first_labels),
    positive_shares=positive_shares,
    infers_labels=False,
    has_Cp=False,
    paper_pooling="top_k",
)
'''


def test_a_method_takes_one_module_and_one_line_and_retrains_no_other(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")  # with its compiled code, which is keyed by content
    events = {"methods": ["psvm"], "only": ["rings"], "pooling": "paper"}
    project = ArrayProject(tmp_path / "study", {"events": events})
    project.environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    project.run("tables")

    toy, registry = (tmp_path / f"src/vidence/learn/methods/{name}.py" for name in ("frame_svm", "registry"))
    toy.write_text(TOY)
    registry.write_text(registry.read_text().replace("METHODS = (\n", 'METHODS = (\n    "frame_svm",\n'))
    assert "Nothing to be done" in project.run("tables")

    project.config["events"]["methods"].append("frame_svm")
    assert project.work_of_run("tables") == {"cells": 2, "fits": 1}
    _, row = project.table("events/detectors.csv")
    assert (row["method"], row["Cp"], row["pooling"]) == ("frame_svm", "", "top_k")
    assert float(row["ap"]) > 0.9

    toy.write_text(TOY.replace("weighs_by_length=False", "weighs_by_length=True"))
    assert project.work_of_run("tables") == {"cells": 2, "fits": 1}

    # What is made of the fits is no part of their keys.
    for name in ("events/intervals", "events/choice", "events/detector", "events/late_fusion", "learn/calibration"):
        with (tmp_path / f"src/vidence/{name}.py").open("a") as module:
            module.write("EDITED = True\n")
    assert project.work_of_run("tables") == {}
