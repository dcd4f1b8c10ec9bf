# From subshots to a bank of concept detectors and its scores.
#
# {feature}  gcm, edh or gbr
# {batch}    the number of a batch of concepts


use rule job as subshots with:
    """Gather the subshots of one role's videos, with their features and labels."""
    input:
        order=order("concepts.subshots"),
        shards=every(*KEYFRAME_SHARDS),
        checked=every(rules.check_segments.output.limits, task="concepts"),
    output:
        subshots="work/{dataset}/subshots/{role}.npz",
    log:
        "logs/{dataset}/subshots/{role}.log",
    benchmark:
        "logs/{dataset}/subshots/{role}.tsv"


use rule job as train_concepts with:
    """Cross-validate and refit a batch of concepts on one feature."""
    input:
        order=order("concepts.train_concepts"),
        training=every(rules.subshots.output.subshots, role="train"),
    output:
        detectors="work/{dataset}/train_concepts/{feature}.{batch}.npz",
    log:
        "logs/{dataset}/train_concepts/{feature}.{batch}.log",
    benchmark:
        "logs/{dataset}/train_concepts/{feature}.{batch}.tsv"


use rule job as concept_model with:
    """Join the detectors into one model, with each support vector stored once."""
    input:
        order=order("concepts.concept_model"),
        bundles=every(rules.train_concepts.output.detectors),
        training=every(rules.subshots.output.subshots, role="train"),
    output:
        summary="work/{dataset}/concept_model.npz",
        out_of_fold="work/{dataset}/out_of_fold.npz",
        model="results/{dataset}/concepts/model",
    log:
        "logs/{dataset}/concept_model.log",
    benchmark:
        "logs/{dataset}/concept_model.tsv"


use rule job as released_models with:
    """In place of training: turn Columbia374's model.mat files into one model."""
    input:
        order=order("concepts.released_models"),
    output:
        summary="work/{dataset}/released_models.npz",
        model="results/{dataset}/concepts/released_model",
    log:
        "logs/{dataset}/released_models.log",
    benchmark:
        "logs/{dataset}/released_models.tsv"


CONCEPT_MODEL = rules.concept_model.output.model, rules.released_models.output.model


use rule job as score_concepts with:
    """Score one role's subshots with every detector."""
    input:
        order=order("concepts.score_concepts"),
        model=every(*CONCEPT_MODEL),
        subshots=every(rules.subshots.output.subshots),
    output:
        scores="work/{dataset}/score_concepts/{role}.npz",
    log:
        "logs/{dataset}/score_concepts/{role}.log",
    benchmark:
        "logs/{dataset}/score_concepts/{role}.tsv"


use rule job as concept_runs with:
    """Fuse the features' scores, and index every shot for search."""
    input:
        order=order("concepts.concept_runs"),
        scores=every(rules.score_concepts.output.scores),
        out_of_fold=every(rules.concept_model.output.out_of_fold),
        roles=every(rules.subshots.output.subshots),
        model=every(*CONCEPT_MODEL),
        videos=facts("videos"),
    output:
        runs="work/{dataset}/concept_runs.npz",
        index="results/{dataset}/concepts/index/shots.npz",
        index_scores="results/{dataset}/concepts/index/scores.npy",
        index_best="results/{dataset}/concepts/index/best.npy",
    log:
        "logs/{dataset}/concept_runs.log",
    benchmark:
        "logs/{dataset}/concept_runs.tsv"
