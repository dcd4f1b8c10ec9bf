"""Which edits to Vidence's own code make a study's concepts train again."""

import shutil

import pytest
from support.concepts import ConceptProject, run_jobs

from vidence import fingerprint


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Edits a copy of the source, from which the digests are then taken."""

    def forget():
        fingerprint.code_digest.cache_clear()
        fingerprint._read_module.cache_clear()

    def edit(name, old="", new=""):
        path = tmp_path / "src/vidence" / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new) if old else f"{text}EDITED = True\n", encoding="utf-8")
        forget()

    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(fingerprint._SOURCE_ROOT / "vidence", tmp_path / "src/vidence", ignore=ignored)
    monkeypatch.setattr(fingerprint, "_SOURCE_ROOT", tmp_path / "src")
    yield edit
    forget()


def test_only_an_edit_to_the_code_that_trains_retrains(edit, tmp_path):
    project = ConceptProject(tmp_path / "study", ["train"] * 4, runs="A_CL1_1", only="rings")

    def work():
        return run_jobs(project, ["concept_model", "chain_detectors"])

    on_vectors, pairwise, text = 3 + 3 + 1, 2, 1  # the baseline, with more negatives, and concatenated
    assert work()["detectors"] == on_vectors + pairwise + text

    edit("pipeline/concepts/detector_cache.py", ", concepts", ": detectors")
    for path in (tmp_path / "src/vidence").glob("pipeline/**/*.py"):
        edit(path)
    assert work() == {}

    edit("learn/kernel/emd.py")
    edit("learn/concept/text.py")
    assert work() == {"detectors": 2}

    edit("learn/bank_training.py")
    assert work() == {"detectors": on_vectors + pairwise}
