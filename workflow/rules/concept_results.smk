# From the concepts' runs to tables, figures and Columbia374's files.


use rule job as concept_tables with:
    """AP and infAP, the chosen cells, the run files, the subshots and what was skipped."""
    input:
        order=order("concepts.concept_tables"),
        baseline=rules.concept_runs.output.runs,
        chain=every(rules.chain_runs.output.runs),
        summary=every(rules.concept_model.output.summary, rules.released_models.output.summary),
        qrels=facts("qrels"),
    output:
        tables="work/{dataset}/concept_tables.npz",
        ap="results/{dataset}/concepts/ap.csv",
        ap_table=report(
            "results/{dataset}/concepts/ap_table.csv",
            caption="../captions/concept_table.rst",
            category="{dataset}",
            subcategory="Concept tables",
        ),
        measures="results/{dataset}/concepts/measures.csv",
        detectors="results/{dataset}/concepts/detectors.csv",
        cross_validation="results/{dataset}/concepts/cross_validation.csv",
        skipped="results/{dataset}/concepts/skipped.csv",
        subshots="results/{dataset}/concepts/subshots.csv",
        qrels="results/{dataset}/concepts/runs/qrels.txt",
        topics="results/{dataset}/concepts/runs/topics.csv",
    log:
        "logs/{dataset}/concept_tables.log",
    benchmark:
        "logs/{dataset}/concept_tables.tsv"


use rule job as concept_figures with:
    """AP by concept for each run, and the runs' means, in results/<dataset>/concepts/figures/."""
    input:
        order=order("concepts.concept_figures"),
        tables=rules.concept_tables.output.tables,
    output:
        pictures=report(
            directory("work/{dataset}/concept_figures"),
            patterns=["{name}.png"],
            caption="../captions/concept_figures.rst",
            category="{dataset}",
            subcategory="Concept figures",
        ),
    log:
        "logs/{dataset}/concept_figures.log",
    benchmark:
        "logs/{dataset}/concept_figures.tsv"


use rule job as export_columbia374 with:
    """Write results/<dataset>/concepts/columbia374/, in that distribution's layout. The receipt lists its files."""
    input:
        order=order("concepts.export_columbia374"),
        roles=every(rules.subshots.output.subshots),
        scores=every(rules.score_concepts.output.scores),
        model=every(*CONCEPT_MODEL),
    output:
        receipt="work/{dataset}/export_columbia374.receipt",
    log:
        "logs/{dataset}/export_columbia374.log",
    benchmark:
        "logs/{dataset}/export_columbia374.tsv"
