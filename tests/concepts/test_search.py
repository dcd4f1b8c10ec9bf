import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import zscore
from sklearn.metrics import mutual_info_score
from support.search import index_of

import vidence
from vidence.concepts.search.named import named_scores, text_of
from vidence.concepts.search.rerank import mutual_information
from vidence.errors import InputError
from vidence.metrics import average_precision

SCORES = {"Boat": [0.9, 0.1, 0.6, 0.2], "Water": [0.1, 0.2, 0.8, 0.9]}


def ranking(result):
    return [(hit.shot, round(hit.score, 4)) for hit in result.hits]


def test_scores_are_averaged_and_a_negated_one_counts_against():
    searcher = vidence.Searcher(index_of(SCORES))
    assert ranking(searcher.search("boats on water", top=3)) == [("shot2", 0.7), ("shot3", 0.55), ("shot0", 0.5)]
    assert ranking(searcher.search("boats without water", top=1)) == [("shot0", 0.9)]


def test_the_keyframe_is_the_one_that_earned_the_score():
    searcher = vidence.Searcher(index_of(SCORES, subshots_per_shot=2))
    boat, water = (searcher.search(query).hits[0] for query in ("boat", "water"))
    assert (boat.start, boat.end, boat.keyframe_time) == (0, 2, 0.5)
    assert (water.start, water.end, water.keyframe_time) == (2, 4, 3.5)


def test_one_split_alone():
    index = index_of(SCORES, video=list("aabb"), splits=["train", "train", "test", "test"])
    assert ranking(vidence.Searcher(index, split="test").search("boat")) == [("shot2", 0.6), ("shot3", 0.2)]
    with pytest.raises(InputError, match="has: test, train"):
        vidence.Searcher(index, split="tset")


def test_trained_and_named_concepts_are_found_and_searched_together(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no concept index"):
        vidence.search("boat")
    index_of(SCORES).save("results/mine/concepts/index")
    index_of({"sunset": [0, 1, 0, 0], "Boat": [0, 0, 1, 0]}).save("results/mine/concepts/named-index")
    for place in (None, "results", "results/mine", "results/mine/concepts"):
        assert ranking(vidence.search("water at sunset", place, top=1)) == [("shot1", 0.6)]
    assert vidence.search("boat").hits[0].concepts == pytest.approx({"Boat": 0.6, "Boat (by name)": 1})
    assert vidence.search("sunset", "results/mine/concepts/index").hits == ()

    index_of({"sunset": [0, 1]}).save("results/mine/concepts/named-index")
    with pytest.raises(InputError, match="different shots"):
        vidence.search("boat")
    index_of(SCORES).save("results/other/concepts/index")
    with pytest.raises(InputError, match=r"--index results/mine\n  --index results/other"):
        vidence.search("boat")


def test_mutual_information_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    values = random.permutation(400)
    labels = values + random.normal(0, 100, 400) > 300
    assert mutual_information(values, labels) == pytest.approx(mutual_info_score(values // 20, labels))
    assert mutual_information(np.ones(400), labels) == pytest.approx(0)


def test_reranking_finds_the_context_and_gains_from_it():
    random = np.random.default_rng(0)
    relevant = random.random(5000) < 0.05
    strengths = {"boat": 2, "water": 3, "fire": 3} | {f"other{n}": 0 for n in range(10)}
    scores = {name: expit(strength * relevant + random.normal(size=5000)) for name, strength in strengths.items()}
    searcher = vidence.Searcher(index_of(scores))
    before, after = (searcher.scores("boats", rerank=rerank) for rerank in (False, True))
    assert average_precision(relevant, after) > average_precision(relevant, before) + 0.05
    assert {"water", "fire"} <= set(searcher.search("boats", rerank=True).context[:3])
    assert searcher.scores("boats", rerank=True).tobytes() == after.tobytes()


def test_reranking_with_nothing_to_learn_from():
    with pytest.raises(InputError, match="40 shots or more, and there are 4"):
        vidence.Searcher(index_of(SCORES)).search("boat", rerank=True)
    for others in ({}, {"water": np.zeros(40)}):
        searcher = vidence.Searcher(index_of({"boat": np.full(40, 0.5)} | others))
        assert searcher.scores("boat", rerank=True) == pytest.approx(0.5)


def test_names_are_read_as_words_and_scored_on_one_scale():
    assert [text_of(name) for name in ("sky_diving", "BoatShip")] == ["sky diving", "boat ship"]
    cosines = np.random.default_rng(0).normal([0.1, -0.05], [0.01, 0.04], (50, 2))
    np.testing.assert_allclose(named_scores(cosines), expit(zscore(cosines)), atol=1e-6)
    assert named_scores(cosines[:1]).tolist() == [[0.5, 0.5]]
