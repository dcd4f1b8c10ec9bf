# From packs to event detectors and their scores on the test videos.
#
# {comparison}  `methods` for the main tables, or `granularities` for the target granularity_study
# {feature}     one of `events.features`, or the fusion `joint` or `late_fusion`, which takes the packs of them all
# {event}       a label
# {cells}       the cells that one job tries, or `grid` for all. A cell is a method with its costs C and Cp.


use rule job as cross_validate with:
    """Train each cell on each fold of the training videos, and score the fold left out."""
    input:
        order=order("events.cross_validate"),
        packs=every(rules.pack_training.output.pack),
        cuts=every(rules.cuts.output.shard, role="train"),
        groups=facts("groups"),  # videos of one group stay in one fold
    output:
        validation="work/{dataset}/cross_validate/{comparison}.{feature}.{event}.{cells}.npz",
    log:
        "logs/{dataset}/cross_validate/{comparison}.{feature}.{event}.{cells}.log",
    benchmark:
        "logs/{dataset}/cross_validate/{comparison}.{feature}.{event}.{cells}.tsv"


use rule job as refit with:
    """For each method, choose the best cell and pooling of frame scores, and train it on all training videos."""
    input:
        order=order("events.refit"),
        validations=every(rules.cross_validate.output.validation),
        packs=every(rules.pack_training.output.pack),
        cuts=every(rules.cuts.output.shard, role="train"),
    output:
        detectors="work/{dataset}/refit/{comparison}.{feature}.{event}.npz",
    log:
        "logs/{dataset}/refit/{comparison}.{feature}.{event}.log",
    benchmark:
        "logs/{dataset}/refit/{comparison}.{feature}.{event}.tsv"


# It serves `comparison=methods` and `feature=late_fusion`, which has no cross_validate or refit of its own.
use rule job as fuse with:
    """Make the detectors of the feature `late_fusion`: weigh the features' own by their out-of-fold scores."""
    input:
        order=order("events.fuse"),
        detectors=every(rules.refit.output.detectors, comparison="methods"),
        packs=every(rules.pack_training.output.pack),
    output:
        detectors="work/{dataset}/fuse/{event}.npz",
    log:
        "logs/{dataset}/fuse/{event}.log",
    benchmark:
        "logs/{dataset}/fuse/{event}.tsv"


use rule job as score with:
    """Score the test videos and their frames with every event's detectors."""
    input:
        order=order("events.score"),
        detectors=every(rules.refit.output.detectors, rules.fuse.output.detectors),
        packs=every(rules.pack_labelled.output.pack),
        test=facts("test_labels"),
        checked=every(rules.check_segments.output.limits, task="events"),  # only waited for
    output:
        scores="work/{dataset}/score/{comparison}.{feature}.npz",
    log:
        "logs/{dataset}/score/{comparison}.{feature}.log",
    benchmark:
        "logs/{dataset}/score/{comparison}.{feature}.tsv"


use rule job as final_model with:
    """Train each event's best configuration on all labelled videos."""
    input:
        order=order("events.final_model"),
        detectors=every(rules.refit.output.detectors, rules.fuse.output.detectors, comparison="methods"),
        packs=every(rules.pack_labelled.output.pack),
        cuts=every(rules.cuts.output.shard, comparison="methods"),
    output:
        model="results/{dataset}/events/model",
    log:
        "logs/{dataset}/final_model.log",
    benchmark:
        "logs/{dataset}/final_model.tsv"


use rule job as predict with:
    """Apply the final model to every video."""
    input:
        order=order("events.predict"),
        trained=rules.final_model.output.model,
        shards=every(*SHARDS),
        videos=facts("videos"),
    output:
        predictions="results/{dataset}/events/predictions.csv",
    log:
        "logs/{dataset}/predict.log",
    benchmark:
        "logs/{dataset}/predict.tsv"
