# {task}  events or concepts


use rule job as check_segments with:
    """Refuse segments that end after their videos. It goes first, so that the run stops before it trains."""
    input:
        order=order("features.check_segments"),
        shards=every(*SHARDS, rules.keyframes.output.shard),
    output:
        limits="work/{dataset}/check_segments/{task}.{role}.npz",
    log:
        "logs/{dataset}/check_segments/{task}.{role}.log",
    benchmark:
        "logs/{dataset}/check_segments/{task}.{role}.tsv"
    priority: 1
