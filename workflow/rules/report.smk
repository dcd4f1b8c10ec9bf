rule event_tables:
    """AP, the chosen cells, the whole grid, test scores and what was skipped."""
    input:
        plan.inputs("event_tables"),
    output:
        "work/{dataset}/event_tables/all.npz",
        "results/{dataset}/events/ap.csv",
        report(
            "results/{dataset}/events/ap_table.csv",
            caption="../captions/ap_table.rst",
            category="{dataset}",
            subcategory="Event tables",
        ),
        "results/{dataset}/events/detectors.csv",
        "results/{dataset}/events/cross_validation.csv",
        "results/{dataset}/events/test_scores.csv",
        "results/{dataset}/events/skipped.csv",
    log:
        "logs/{dataset}/event_tables.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("event_tables")
    resources:
        **plan.resources("event_tables"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule localisation_table:
    """How well each detector places its event, where test videos have segments."""
    input:
        plan.inputs("localisation_table"),
    output:
        "work/{dataset}/localisation_table/all.npz",
        "results/{dataset}/events/localisation.csv",
    log:
        "logs/{dataset}/localisation_table.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("localisation_table")
    resources:
        **plan.resources("localisation_table"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule fusion_table:
    """The members of each late fusion, with their weights."""
    input:
        plan.inputs("fusion_table"),
    output:
        "work/{dataset}/fusion_table/all.npz",
        "results/{dataset}/events/late_fusion.csv",
    log:
        "logs/{dataset}/fusion_table.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("fusion_table")
    resources:
        **plan.resources("fusion_table"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule event_figures:
    """AP bars, learned proportions and cross-validation heat maps."""
    input:
        plan.inputs("event_figures"),
    output:
        "work/{dataset}/event_figures/all.npz",
        pictures=report(
            directory("work/{dataset}/event_figures/all"),
            patterns=["{name}.png"],
            caption="../captions/event_figures.rst",
            category="{dataset}",
            subcategory="Event figures",
        ),
    log:
        "logs/{dataset}/event_figures.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("event_figures")
    resources:
        **plan.resources("event_figures"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER_WITH_PICTURES


rule evidence:
    """The best test frames of each event."""
    input:
        plan.inputs("evidence"),
    output:
        "work/{dataset}/evidence/all.npz",
        pictures=report(
            directory("work/{dataset}/evidence/all"),
            patterns=["{name}.png"],
            caption="../captions/evidence.rst",
            category="{dataset}",
            subcategory="Event evidence",
        ),
    log:
        "logs/{dataset}/evidence.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("evidence")
    resources:
        **plan.resources("evidence"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER_WITH_PICTURES


rule provenance:
    """The config, versions and digests behind the results, and what became of each video."""
    input:
        plan.inputs("provenance"),
    output:
        "work/{dataset}/provenance/all.npz",
        "results/{dataset}/provenance.json",
        "results/{dataset}/videos.csv",
    log:
        "logs/{dataset}/provenance.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("provenance")
    resources:
        **plan.resources("provenance"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule med_scores:
    """NIST's detection and threshold files, NDC and DET curves."""
    input:
        plan.inputs("med_scores"),
    output:
        "work/{dataset}/med_scores/all.npz",
        "results/{dataset}/events/med/ndc.csv",
    log:
        "logs/{dataset}/med_scores.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("med_scores")
    resources:
        **plan.resources("med_scores"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER
