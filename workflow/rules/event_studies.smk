rule granularity_table:
    """Compare sets of granularities (Section 6.1 of Lai et al.)."""
    input:
        plan.inputs("granularity_table"),
    output:
        "work/{dataset}/granularity_table/all.npz",
        "results/{dataset}/events/granularities/detectors.csv",
        "results/{dataset}/events/granularities/ap_table.csv",
        "results/{dataset}/events/granularities/cv_ap_table.csv",
    log:
        "logs/{dataset}/granularity_table.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("granularity_table")
    resources:
        **plan.resources("granularity_table"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule published_row:
    """Measure one row of a published table."""
    input:
        plan.inputs("published_row"),
    output:
        "work/{dataset}/published_row/{job}.npz",
    log:
        "logs/{dataset}/published_row/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("published_row")
    resources:
        **plan.resources("published_row"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule published_table:
    """Published and measured accuracy, side by side."""
    input:
        plan.inputs("published_table"),
    output:
        "work/{dataset}/published_table/all.npz",
        "results/{dataset}/accuracy.csv",
        "results/{dataset}/folds.csv",
        "results/{dataset}/accuracy.png",
    log:
        "logs/{dataset}/published_table.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("published_table")
    resources:
        **plan.resources("published_table"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule granularity_study:
    input:
        plan.requested("granularity_table", "a data set with the task `events`, and with frames"),


rule published_tables:
    input:
        plan.requested("published_table", "`published_tables.folder` in the config"),
