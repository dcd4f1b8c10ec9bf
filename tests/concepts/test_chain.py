from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from vidence import ConceptBank
from vidence.concepts.runs import Runs
from vidence.concepts.subshots import Subshots
from vidence.concepts.table2.chain import chain_runs
from vidence.concepts.table2.ingredients import with_ingredients
from vidence.concepts.table2.spoken import spoken_words
from vidence.datasets.transcripts import Cue
from vidence.learn.bank_detector import BankSettings
from vidence.learn.concept.fusion import sigmoid
from vidence.learn.concept.text import score_text, tf_idf, train_text_detectors, word_weights
from vidence.metrics import average_precision

SPLITS = np.repeat(["train", "fusion", "selection", "test"], [500, 200, 200, 400])
TRAIN, TEST = SPLITS == "train", SPLITS == "test"
ALL = with_ingredients(["A_CL1_1"])


def study(labels):
    rows = np.arange(len(SPLITS))
    names, videos, starts = rows.astype(str), np.char.mod("%03d", rows // 10), rows % 10 * 10.0
    subshots = Subshots(names, names, videos, SPLITS, videos, starts, starts + 10, starts + 5)
    return Runs(subshots, [f"c{n}" for n in range(labels.shape[1])], labels.astype(np.int8), {})


def detected(labels, strength, rng):
    return sigmoid(strength * (labels > 0) + rng.standard_normal(labels.shape))


def ap(labels, scores, column=0):
    return average_precision(labels[TEST, column], scores[TEST, column])


def chained(labels, visual, last, **detectors):
    detectors = dict.fromkeys(("concatenated", "pyramid", "emd"), visual) | {"text": visual * np.nan} | detectors
    return chain_runs(study(labels), with_ingredients([last]), visual, detectors, folds=3)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def labels(rng):
    return np.where(rng.random((len(SPLITS), 3)) < 0.2, 1, -1)


def test_concatenation_beats_late_fusion_where_only_the_features_together_tell(rng):
    a, b = rng.standard_normal((2, len(SPLITS), 1))
    labels, scores = np.where(a * b > 0.3, 1, -1), []
    for features, negatives in (({"a": a, "b": b}, 0.2), ({"a": a, "b": b}, 0.4), ({"ab": np.hstack([a, b])}, 0.2)):
        bank = ConceptBank(C=[2], gamma=[0.5], folds=2, negatives=negatives)
        scores.append(bank.fit({k: X[TRAIN] for k, X in features.items()}, labels[TRAIN]).decision_function(features))
    run = chained(labels, scores[1], "A_CL6_6", concatenated=scores[2]).scores["A_CL6_6"]
    assert ap(labels, run) > ap(labels, scores[0]) + 0.3


def test_context_lifts_a_weak_detector_whose_concept_goes_with_others(rng, labels):
    labels[:, 0] = np.where((labels[:, 1] > 0) & (rng.random(len(labels)) < 0.8), 1, -1)
    visual, partly = detected(labels, np.array([0.7, 3, 3]), rng), labels * (rng.random(labels.shape) < 0.8)
    run = chained(partly, visual, "A_CL5_5").scores["A_CL5_5"]
    assert ap(labels, run) > ap(labels, visual) + 0.2
    assert ap(labels, run, 2) > ap(labels, visual, 2) - 0.02


def test_context_finds_nothing_in_labels_that_only_follow_the_video(rng):
    labels = np.repeat(np.where(rng.random((len(SPLITS) // 10, 12)) < 0.3, 1, -1), 10, axis=0)
    visual = np.repeat(rng.random((len(SPLITS) // 10, 12)), 10, axis=0)
    context = chained(labels, visual, "A_CL5_5").scores["context"]
    assert np.mean([average_precision(y, s) for y, s in zip(labels[TRAIN].T, context[TRAIN].T, strict=True)]) < 0.45


def test_text_beats_the_visual_run_where_the_concept_is_spoken_of(rng, labels):
    subshots, cues = study(labels).subshots, {}
    for row in np.flatnonzero(subshots.video.astype(int) % 10):  # every tenth video has no transcript
        words = [f"word{n}" for n in rng.integers(0, 50, 5)] + [rng.choice(["Boats!", "boat"])] * int(
            labels[row, 0] > 0
        )
        cues.setdefault(subshots.video[row], []).append(
            Cue(subshots.start[row] + 3, subshots.end[row] - 3, " ".join(words))
        )
    words, _ = spoken_words(subshots, lambda video: cues.get(video, []))
    X = tf_idf(words, word_weights(words[np.flatnonzero(TRAIN)]))
    trained = train_text_detectors(X[np.flatnonzero(TRAIN)], labels[TRAIN], BankSettings(), subshots.group[TRAIN])
    detectors = [detector for _, detector in trained]
    text = score_text(detectors, X)
    text[TRAIN] = np.column_stack([detector.out_of_fold for detector in detectors])
    assert average_precision(labels[10:100, 1], text[10:100, 1]) < 0.45  # out of fold, so nothing is learnt by heart
    chain = chained(labels, detected(labels, np.array([0.7, 3, 3]), rng), "A_CL3_3", text=sigmoid(text))
    before, after, silent = chain.scores["A_CL4_4"], chain.scores["A_CL3_3"], subshots.video.astype(int) % 10 == 0
    assert ap(labels, after) > ap(labels, before) + 0.3
    assert ap(labels, after, 1) > ap(labels, before, 1) - 0.03
    assert (after[silent] == before[silent]).all()


def test_the_text_detector_is_liblinears(rng):
    words = sparse.csr_array((rng.random((200, 30)) < 0.3).astype(np.float32))
    X, y = tf_idf(words, word_weights(words)), np.where(words @ rng.standard_normal(30) > 1, 1, -1)
    ((_, detector),) = train_text_detectors(X, y[:, None], BankSettings(), np.arange(200))
    peer = LinearSVC(C=detector.C, loss="hinge", class_weight="balanced", max_iter=100_000).fit(X.toarray(), y)
    assert score_text([detector], X)[:, 0] == pytest.approx(peer.decision_function(X.toarray()), abs=0.15)


def test_a_subshot_hears_what_is_said_within_two_seconds(labels):
    cues = [Cue(8.5, 9, "Sailing"), Cue(25, 26, "船と CAFE\u0301, भारत"), Cue(500, 501, "late")]
    words, stems = spoken_words(study(labels).subshots[:20], lambda video: cues if video == "001" else [])
    heard = {row: {stems[n] for n in np.flatnonzero(said)} for row, said in enumerate(words.toarray()) if said.any()}
    assert heard == {10: {"sail"}, 11: {"sail"}, 12: {"船", "と", "café", "भारत"}}


def test_selection_takes_each_concepts_best_run_and_reads_no_test_label(rng, labels):
    visual, pyramid, emd = (detected(labels, np.array(s), rng) for s in ([2.5, 0, 0], [0, 3, 0], [0, 0, 3]))
    chain = chained(labels, visual, "A_CL1_1", pyramid=pyramid, emd=emd)
    means = {name: np.mean([ap(labels, scores, c) for c in range(3)]) for name, scores in chain.scores.items()}
    assert means["A_CL1_1"] > means["A_CL2_2"] + 0.1
    assert means["A_CL2_2"] > max(means["A_CL6_6"], means["A_CL5_5"], means["A_CL4_4"]) + 0.03
    assert chain.choices[-1][:4] == ("A_CL1_1", "c2", "emd", "selection")
    assert set(chain.scores) == ALL - {"text"}

    labels[TEST] *= -1
    again = chained(labels, visual, "A_CL1_1", pyramid=pyramid, emd=emd)
    assert all((again.scores[name] == scores).all() for name, scores in chain.scores.items())


def test_the_train_partition_stands_in_where_selection_lacks_the_concept(rng, labels):
    labels[SPLITS == "selection", 0] = -1
    visual, base = detected(labels, 1, rng), study(labels)
    base = replace(base, subshots=replace(base.subshots, split=np.where(SPLITS == "fusion", "validation", SPLITS)))
    chain = chain_runs(base, ALL, visual, dict.fromkeys(("concatenated", "pyramid", "emd", "text"), visual), 3)
    partitions = {(choice.run, choice.concept): choice.partition for choice in chain.choices}
    assert [partitions["A_CL2_2", c] for c in ("c0", "c1")] == ["train", "selection"]
    assert (partitions["A_CL3_3", "c1"], partitions["A_CL5_5", "c1"]) == ("train", "train and validation")
