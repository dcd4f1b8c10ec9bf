rule keyframes:
    """Find a bundle of videos' subshots, and cache the three features of their keyframes."""
    input:
        plan.inputs("keyframes"),
    output:
        "work/{dataset}/keyframes/{job}.npz",
    log:
        "logs/{dataset}/keyframes/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("keyframes")
    resources:
        **plan.resources("keyframes"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule released_features:
    """Read a bundle of videos' Columbia374 feature files into the cache."""
    input:
        plan.inputs("released_features"),
    output:
        "work/{dataset}/released_features/{job}.npz",
    log:
        "logs/{dataset}/released_features/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("released_features")
    resources:
        **plan.resources("released_features"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule subshots:
    """Gather one partition's subshots, features and labels."""
    input:
        plan.inputs("subshots"),
    output:
        "work/{dataset}/subshots/{job}.npz",
    log:
        "logs/{dataset}/subshots/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("subshots")
    resources:
        **plan.resources("subshots"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule train_concepts:
    """Cross-validate and refit a bundle of concepts on one feature."""
    input:
        plan.inputs("train_concepts"),
    output:
        "work/{dataset}/train_concepts/{job}.npz",
    log:
        "logs/{dataset}/train_concepts/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("train_concepts")
    resources:
        **plan.resources("train_concepts"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule concept_model:
    """Join the detectors into one model, with each support vector stored once."""
    input:
        plan.inputs("concept_model"),
    output:
        "work/{dataset}/concept_model/all.npz",
        "results/{dataset}/concepts/model",
    log:
        "logs/{dataset}/concept_model.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("concept_model")
    resources:
        **plan.resources("concept_model"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule released_models:
    """Turn Columbia374's model.mat files into one model."""
    input:
        plan.inputs("released_models"),
    output:
        "work/{dataset}/released_models/all.npz",
        "results/{dataset}/concepts/released_model",
    log:
        "logs/{dataset}/released_models.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("released_models")
    resources:
        **plan.resources("released_models"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule score_concepts:
    """Score one partition with every detector."""
    input:
        plan.inputs("score_concepts"),
    output:
        "work/{dataset}/score_concepts/{job}.npz",
    log:
        "logs/{dataset}/score_concepts/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("score_concepts")
    resources:
        **plan.resources("score_concepts"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule concept_runs:
    """Fuse the features' scores, and index every shot for search."""
    input:
        plan.inputs("concept_runs"),
    output:
        "work/{dataset}/concept_runs/all.npz",
        "results/{dataset}/concepts/index/shots.npz",
        "results/{dataset}/concepts/index/scores.npy",
        "results/{dataset}/concepts/index/best.npy",
        "results/{dataset}/concepts/subshots.csv",
    log:
        "logs/{dataset}/concept_runs.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("concept_runs")
    resources:
        **plan.resources("concept_runs"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule export_columbia374:
    """Write everything in the layout of the Columbia374 distribution."""
    input:
        plan.inputs("export_columbia374"),
    output:
        "work/{dataset}/export_columbia374/all.npz",
    log:
        "logs/{dataset}/export_columbia374.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("export_columbia374")
    resources:
        **plan.resources("export_columbia374"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule concept_tables:
    """AP and infAP, the chosen cells, the run files and what was skipped."""
    input:
        plan.inputs("concept_tables"),
    output:
        "work/{dataset}/concept_tables/all.npz",
        "results/{dataset}/concepts/ap.csv",
        report(
            "results/{dataset}/concepts/ap_table.csv",
            caption="../captions/concept_table.rst",
            category="{dataset}",
            subcategory="Concept tables",
        ),
        "results/{dataset}/concepts/measures.csv",
        "results/{dataset}/concepts/detectors.csv",
        "results/{dataset}/concepts/cross_validation.csv",
        "results/{dataset}/concepts/skipped.csv",
        "results/{dataset}/concepts/runs/qrels.txt",
        "results/{dataset}/concepts/runs/topics.csv",
    log:
        "logs/{dataset}/concept_tables.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("concept_tables")
    resources:
        **plan.resources("concept_tables"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule concept_figures:
    """AP by concept for each run, and the runs' means."""
    input:
        plan.inputs("concept_figures"),
    output:
        "work/{dataset}/concept_figures/all.npz",
        pictures=report(
            directory("work/{dataset}/concept_figures/all"),
            patterns=["{name}.png"],
            caption="../captions/concept_figures.rst",
            category="{dataset}",
            subcategory="Concept figures",
        ),
    log:
        "logs/{dataset}/concept_figures.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("concept_figures")
    resources:
        **plan.resources("concept_figures"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER_WITH_PICTURES
