# From video files, keyframes or released features to the three features of each subshot, for concepts.
#
# {role}     train, held_out, test or unlabelled
# {bundle}   some of that role's videos
#
# Data sets with the same training videos share the jobs that depend on those alone, here and in the rules that follow.
# Such a job has the first one's {dataset}, and serves the others.


# It serves `task=concepts`.
use rule job as keyframes with:
    """Find a bundle of videos' subshots, and cache the three features of their keyframes."""
    input:
        order=order("concepts.keyframes"),
    output:
        shard="work/{dataset}/keyframes/{role}.{bundle}.npz",
    log:
        "logs/{dataset}/keyframes/{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/keyframes/{role}.{bundle}.tsv"


use rule job as released_features with:
    """As keyframes, from Columbia374's feature files."""
    input:
        order=order("concepts.released_features"),
    output:
        shard="work/{dataset}/released_features/{role}.{bundle}.npz",
    log:
        "logs/{dataset}/released_features/{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/released_features/{role}.{bundle}.tsv"


KEYFRAME_SHARDS = rules.keyframes.output.shard, rules.released_features.output.shard
