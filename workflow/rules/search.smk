rule embed_keyframes:
    """Cache siglip's vector for each keyframe of a bundle of videos. A profile can give this rule a GPU."""
    input:
        plan.inputs("embed_keyframes"),
    output:
        "work/{dataset}/embed_keyframes/{job}.npz",
    log:
        "logs/{dataset}/embed_keyframes/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("embed_keyframes")
    resources:
        **plan.resources("embed_keyframes"),
        **gpu_resources(workflow, "embed_keyframes"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule named_index:
    """Score every shot for each of `concepts.names`."""
    input:
        plan.inputs("named_index"),
    output:
        "work/{dataset}/named_index/all.npz",
        "results/{dataset}/concepts/named-index/shots.npz",
        "results/{dataset}/concepts/named-index/scores.npy",
        "results/{dataset}/concepts/named-index/best.npy",
    log:
        "logs/{dataset}/named_index.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("named_index")
    resources:
        **plan.resources("named_index"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER
