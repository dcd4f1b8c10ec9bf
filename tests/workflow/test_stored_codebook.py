"""A stored codebook is kept as long as no test video fed it, whatever the videos are called."""

import pytest
from support.workflow import Project, make_video

from vidence.storage import load_archive

pytestmark = pytest.mark.slow


def centres_after_a_run(project):
    project.run("work/small/codebook/sift_bow.npz")
    return load_archive(project.folder / "stored/small/sift_bow.codebook.npz", "codebook", 1)[1]["centres"].tobytes()


def number(project):
    for n, row in enumerate(project.rows):
        row |= {"video": str(n), "split": "train" if n < 8 else "test"}


def test_renaming_keeps_it_but_a_source_that_is_tested_under_another_id_does_not(tmp_path):
    project = Project(tmp_path, videos=12)
    first = centres_after_a_run(project)
    number(project)
    assert centres_after_a_run(project) == first
    (tmp_path / "stored/small/sift_bow.codebook.npz").unlink()
    numbered = centres_after_a_run(project)
    project.rows[0], project.rows[9] = project.rows[9], project.rows[0]
    number(project)
    assert centres_after_a_run(project) != numbered


def test_another_data_set_of_the_same_name_gets_its_own(tmp_path):
    project = Project(tmp_path, videos=12)
    first = centres_after_a_run(project)
    for n, row in enumerate(project.rows):
        make_video(tmp_path / "data" / row["path"], row["labels"], seed=100 + n)
    assert centres_after_a_run(project) != first
