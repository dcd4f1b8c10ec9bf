import math
from urllib.parse import unquote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidence.concepts.evaluation import Truth
from vidence.concepts.index import ConceptIndex
from vidence.concepts.subshots import Subshots
from vidence.datasets.formats.columbia374 import file_name
from vidence.datasets.formats.trecvid_shots import read_shot_reference
from vidence.datasets.reading import Findings
from vidence.errors import InputError
from vidence.report.concept_figures import concept_bars


def subshots_of(*pairs):
    """From (video, shot) pairs, a second each."""
    videos, shots = map(np.array, zip(*pairs, strict=True))
    starts = np.arange(len(pairs), dtype=float)
    return Subshots(shots, shots, videos, np.full(len(pairs), "test"), videos, starts, starts + 1, starts + 0.5)


def test_the_index_keeps_each_concepts_best_keyframe(tmp_path):
    subshots = subshots_of(("b", "s1"), ("b", "s1"), ("a", "s1"))
    scores = np.array([[0.25, 0.75], [0.5, 0.125], [1, 0]])
    ConceptIndex.build(subshots, ["x", "y"], scores, {"a": "a.mp4", "b": "b.mp4"}).save(tmp_path)
    index = ConceptIndex.load(tmp_path)
    assert isinstance(index.scores, np.memmap)
    assert index.scores.tolist() == [[0.5, 1], [0.75, 0]]
    assert index.shot(0, 0) == ("s1", "b", "b.mp4", "test", 0, 2, 1.5)
    assert index.shot(0, 1).keyframe_time == 0.5
    (tmp_path / "scores.npy").write_bytes((tmp_path / "scores.npy").read_bytes()[:-4])
    with pytest.raises(InputError, match="damaged"):
        ConceptIndex.load(tmp_path)


def test_an_annotation_leaves_unlabelled_shots_out_but_qrels_rank_them():
    subshots = subshots_of(("v", "a"), ("v", "a"), ("v", "b"), ("v", "c"), ("v", "c"))
    shots, scores = np.array(["a", "b", "c"]), np.array([3.0, 2, 1])
    annotated = Truth.of_labels(subshots, np.array([-1, 0, -1, -1, 1]), unscored=0)
    assert annotated.measures(shots, scores, None).ap == 1 / 2
    pooled = Truth.of_qrels(shots, {"a": -1, "b": 0, "c": 1, "lost": 1})
    assert pooled.measures(shots, scores, None).ap == pytest.approx(1 / 3 / 2)
    assert pooled.measures(shots, scores, 2).infap == 0


def test_mpeg7_times(tmp_path):
    time = "<MediaTimePoint>T00:00:16:4484F30000</MediaTimePoint><MediaDuration>PT1M16S4484N30000F</MediaDuration>"
    segments = f'<VideoSegment id="shot1_2"><MediaTime>{time}</MediaTime></VideoSegment><VideoSegment id="untimed"/>'
    text = f'<Mpeg7><Video id="v"><TemporalDecomposition>{segments}</TemporalDecomposition></Video></Mpeg7>'
    (tmp_path / "1.xml").write_text(text)
    (tmp_path / "2.xml").write_text(text.replace("T00:00:16", "16"))
    (subshot,) = read_shot_reference(tmp_path, findings := Findings())["v"].subshots
    assert subshot[:4] == ("shot1_2_RKF", "shot1_2", 16 + 4484 / 30000, pytest.approx(92 + 2 * 4484 / 30000))
    assert findings.problems == [f"{tmp_path}/2.xml: not a shot reference ('16:4484F30000' is not an MPEG-7 time)"]


@given(st.text(min_size=1) | st.sampled_from(["..", "a/b", "50%41"]))
def test_any_concept_is_one_visible_folder_and_comes_back(name):
    assert "/" not in file_name(name)
    assert not file_name(name).startswith(".")
    assert unquote(file_name(name)) == name


def test_every_one_of_374_concepts_with_an_ap_is_named_best_first():
    aps = {f"c{n}": n / 374 for n in range(374)} | {"untested": math.nan}
    names = [label.get_text() for axes in concept_bars("", "AP", {"run": aps}).axes for label in axes.get_yticklabels()]
    assert names == [f"c{n}" for n in reversed(range(374))]
