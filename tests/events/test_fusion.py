import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score
from support.bags import event_bags

from vidence import ProportionSVM
from vidence.events.joint import join_features, nearest_frames, split_scorer
from vidence.events.late_fusion import fuse_out_of_fold, fusion_weights
from vidence.learn.bags import Bags
from vidence.learn.scorer import Scorer, score_frames


def joined(features):
    frames = [np.arange(bags.bag_starts[-1]) for bags in features]
    return join_features(features, frames, features[0].bag_starts)


def test_late_fusion_beats_each_feature_and_their_plain_mean():
    random = np.random.default_rng(0)
    positive = np.arange(900) % 5 == 0
    scores = (random.normal(size=(900, 3)) + positive[:, None] * [1.5, 1.5, 0]) * [1, 0.01, 50]
    weights = fusion_weights(scores, positive) * scores.std(axis=0)
    np.testing.assert_allclose(weights, [0.5, 0.5, 0], atol=0.08)
    rivals = [*scores.T, scores.mean(axis=1), (scores / scores.std(axis=0)).mean(axis=1)]
    fused = fuse_out_of_fold(scores, positive, np.arange(900) % 3)
    assert average_precision_score(positive, fused) > 0.05 + max(average_precision_score(positive, r) for r in rivals)


def test_useless_and_constant_features_count_alike():
    assert fusion_weights(np.array([[1.0, 3], [-1, 3]]), np.array([False, True])).tolist() == [0.5, 0.5]


def test_the_parts_of_a_joint_model_add_up_to_it_with_dense_sparse_and_empty_frames():
    random = np.random.default_rng(0)
    dense, _ = event_bags(count=200)
    wide = [sparse.random_array((len(bag), 65530), density=2e-5, rng=random) for bag in dense]
    features = [Bags.from_list(wide), Bags.from_list(dense)]
    scorer = Scorer(random.normal(size=65550), 0.3)
    parts = split_scorer(scorer, [65530, 20])
    summed = sum(score_frames([part], bags) for part, bags in zip(parts, features, strict=True))
    np.testing.assert_allclose(score_frames([scorer], joined(features)), summed, atol=1e-5)


def test_the_joint_model_beats_late_fusion_where_two_features_must_agree_in_time():
    """Every video has the sight and the sound, so neither's best frame tells. In the event they coincide."""
    random = np.random.default_rng(0)
    y = np.arange(80) % 2
    features = random.normal(0, 0.1, (2, 80, 10, 1))
    features[0, :, :3] += 1
    features[1, :, 3:6] += 1
    features[:, y > 0, 6:] += 1

    def scores(train, test):
        return ProportionSVM(1, 30, (1,), pooling="max").fit(train, y[:40]).decision_function(test)

    halves = [[Bags.from_list(bags[half]) for bags in features] for half in (slice(40), slice(40, None))]
    apart = np.column_stack([scores(train, test) for train, test in zip(*halves, strict=True)])
    assert average_precision_score(y[40:], apart @ fusion_weights(apart, y[40:] > 0)) < 0.9
    assert average_precision_score(y[40:], scores(*map(joined, halves))) == 1


def test_features_with_other_times_give_their_nearest_frames():
    assert nearest_frames(np.array([0.0, 2, 4]), np.array([0, 0.9, 1.1, 3.5, 9])).tolist() == [0, 0, 1, 2, 2]
