rule check_segments:
    """Refuse segments that end after their videos. It goes first, so that the run stops before it trains."""
    input:
        plan.inputs("check_segments"),
    output:
        "work/{dataset}/check_segments/{job}.npz",
    log:
        "logs/{dataset}/check_segments/{job}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: plan.threads("check_segments")
    resources:
        **plan.resources("check_segments"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER
