# Concepts that are defined by their names alone, for `concepts.names`.


use rule job as embed_keyframes with:
    """Cache siglip's vector for each keyframe of a bundle of videos."""
    input:
        order=order("concepts.embed_keyframes"),
        shard=every(rules.keyframes.output.shard),
        weights="work/{dataset}/weights/siglip.npz",
    output:
        shard="work/{dataset}/embed_keyframes/{role}.{bundle}.npz",
    log:
        "logs/{dataset}/embed_keyframes/{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/embed_keyframes/{role}.{bundle}.tsv"
    conda:
        "../envs/encoders.yaml"
    resources:
        **JOB_RESOURCES,
        **gpu_resources(workflow),


use rule job as named_index with:
    """Score every shot for each name."""
    input:
        order=order("concepts.named_index"),
        embedded=every(rules.embed_keyframes.output.shard),
        roles=every(rules.subshots.output.subshots),
        weights="work/{dataset}/weights/siglip.npz",
        videos=facts("videos"),
    output:
        index="results/{dataset}/concepts/named-index/shots.npz",
        index_scores="results/{dataset}/concepts/named-index/scores.npy",
        index_best="results/{dataset}/concepts/named-index/best.npy",
    log:
        "logs/{dataset}/named_index.log",
    benchmark:
        "logs/{dataset}/named_index.tsv"
    conda:
        "../envs/encoders.yaml"
