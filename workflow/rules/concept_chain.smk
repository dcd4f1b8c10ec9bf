# The further runs of Columbia374's Table 2, for `concepts.runs`.
#
# {method}  one of the three features, or concatenated, pyramid, text or emd


use rule job as lexicons with:
    """Train the SIFT lexicons of pyramid matching."""
    input:
        order=order("concepts.lexicons"),
        shards=every(rules.keyframes.output.shard, role="train"),
    output:
        lexicons="work/{dataset}/lexicons.npz",
    log:
        "logs/{dataset}/lexicons.log",
    benchmark:
        "logs/{dataset}/lexicons.tsv"


use rule job as keyframe_words with:
    """Cache the SIFT words of each keyframe of a bundle of videos. It serves `method=pyramid`."""
    input:
        order=order("concepts.keyframe_words"),
        shard=every(rules.keyframes.output.shard),
        lexicons=every(rules.lexicons.output.lexicons),
    output:
        shard="work/{dataset}/keyframe_words/{role}.{bundle}.npz",
    log:
        "logs/{dataset}/keyframe_words/{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/keyframe_words/{role}.{bundle}.tsv"


use rule job as subshot_frames with:
    """Cache the features of several frames of each subshot of a bundle of videos. It serves `method=emd`."""
    input:
        order=order("concepts.subshot_frames"),
        shard=every(rules.keyframes.output.shard),
    output:
        shard="work/{dataset}/subshot_frames/{role}.{bundle}.npz",
    log:
        "logs/{dataset}/subshot_frames/{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/subshot_frames/{role}.{bundle}.tsv"


use rule job as chain_detectors with:
    """Train a batch of concepts with one method, and score every subshot."""
    input:
        order=order("concepts.chain_detectors"),
        roles=every(rules.subshots.output.subshots),
        pictures=every(rules.keyframe_words.output.shard, rules.subshot_frames.output.shard),
    output:
        scores="work/{dataset}/chain_detectors/{method}.{batch}.npz",
    log:
        "logs/{dataset}/chain_detectors/{method}.{batch}.log",
    benchmark:
        "logs/{dataset}/chain_detectors/{method}.{batch}.tsv"


use rule job as chain_runs with:
    """Fuse the methods' scores into the runs of Table 2."""
    input:
        order=order("concepts.chain_runs"),
        bundles=every(rules.chain_detectors.output.scores),
        baseline=rules.concept_runs.output.runs,
    output:
        runs="work/{dataset}/chain_runs.npz",
        choices="results/{dataset}/concepts/choices.csv",
    log:
        "logs/{dataset}/chain_runs.log",
    benchmark:
        "logs/{dataset}/chain_runs.tsv"
