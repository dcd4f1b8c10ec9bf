# What each data set gets, whatever its tasks.


use rule job as provenance with:
    """The config, versions and digests behind the results, and what became of each video."""
    input:
        order=order("report.provenance"),
        shards=every(*SHARDS, *KEYFRAME_SHARDS),
        weights=every(rules.weights.output.weights),
        videos=facts("videos"),
    output:
        provenance="results/{dataset}/provenance.json",
        videos="results/{dataset}/videos.csv",
    log:
        "logs/{dataset}/provenance.log",
    benchmark:
        "logs/{dataset}/provenance.tsv"


use rule job as report with:
    """One page with the figures, evidence, mistakes and provenance."""
    input:
        order=order("report.report"),
        event_tables=every(rules.event_tables.output.tables),
        scores=every(rules.score.output.scores, comparison="methods"),
        test=facts("test_labels"),
        concept_tables=every(rules.concept_tables.output.tables),
        baseline=every(rules.concept_runs.output.runs),
        chain=every(rules.chain_runs.output.runs),
        qrels=facts("qrels"),
        provenance=rules.provenance.output.provenance,
        statuses=rules.provenance.output.videos,
        videos=facts("videos"),
    output:
        page=report(
            "results/{dataset}/report.html",
            caption="../captions/report.rst",
            category="{dataset}",
            subcategory="Report",
        ),
    log:
        "logs/{dataset}/report.log",
    benchmark:
        "logs/{dataset}/report.tsv"
