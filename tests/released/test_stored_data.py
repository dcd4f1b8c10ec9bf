"""What each release stored must open, whole, and give the answers that it gave then."""

import importlib
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from released.pin import answers
from support.workflow import Project, read_csv

from vidence.errors import InputError
from vidence.storage import load_archive

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def assert_gives(found, pinned, where=""):
    """Answers may gain fields. Sums follow the CPU's vector width, so the last digits may differ."""
    if isinstance(pinned, dict):
        for key, value in pinned.items():
            assert_gives(found[key], value, f"{where}/{key}")
    elif isinstance(pinned, list):
        for n, values in enumerate(zip(found, pinned, strict=True)):
            assert_gives(*values, f"{where}/{n}")
    else:
        assert found == (pytest.approx(pinned, rel=1e-4, abs=1e-5) if isinstance(pinned, float) else pinned), where


def test_the_first_release_is_pinned():
    assert RELEASES[0].name == "0.1.0"


@each_release
def test_the_names_in_its_docs_can_be_imported(release):
    listed = dict(line.split(": ") for line in (release / "names.txt").read_text().splitlines())
    modules = {importlib.import_module(module): names.split() for module, names in listed.items()}
    assert [(module, name) for module, names in modules.items() for name in names if not hasattr(module, name)] == []


@each_release
def test_models_and_the_index_give_the_same_answers(release):
    assert_gives(answers(release), json.loads((release / "answers.json").read_text()))


@each_release
def test_pickled_estimators_and_banks_give_the_same_scores(release):
    for model, X, scores in pickle.loads((release / "estimators.pickle").read_bytes()):
        assert_gives(model.decision_function(X).tolist(), scores.tolist(), repr(model))


def test_a_pickle_without_a_threshold_predicts_only_with_the_pooling_that_it_trained_for():
    (mean, bags, scores), *_, (top_k, _, _), _ = pickle.loads((RELEASES[0] / "estimators.pickle").read_bytes())
    assert mean.predict(bags).tolist() == (scores > 0).tolist()
    with pytest.raises(InputError, match="fit again"):
        top_k.predict(bags)


@each_release
def test_a_study_keeps_its_split_and_its_codebooks_and_then_knows_its_videos_by_content(release, tmp_path):
    def centres(folder):
        files = sorted(folder.glob("stored/small/*.codebook.npz"))
        return np.concatenate([load_archive(file, "codebook", 1)[1]["centres"].ravel() for file in files])

    shutil.copytree(release, tmp_path, dirs_exist_ok=True)
    project = Project(tmp_path)
    project.config = yaml.safe_load((release / "config.yaml").read_text())
    project.config["events"]["features"] = ["sift_bow", "mfcc_bow"]
    sides = {row["video"]: row["split"] for row in read_csv(release / "stored/small/split.csv")}
    # Without a training video and with other labels, a new split or codebook would differ from the stored one.
    del sides[left := next(video for video, side in sides.items() if side == "train")]
    rows = [row for row in read_csv(release / "videos.csv") if left not in row["path"]]
    for ids in (list(sides), list(sides)[::-1]):
        project.rows = [
            row | {"video": name, "labels": "ab"[n % 2]} for n, (row, name) in enumerate(zip(rows, ids, strict=True))
        ]
        project.run("features")
        stored = {row["video"]: row["split"] for row in read_csv(tmp_path / "stored/small/split.csv")}
        assert [stored[name] for name in ids] == list(sides.values())
        np.testing.assert_array_equal(centres(tmp_path), centres(release))
