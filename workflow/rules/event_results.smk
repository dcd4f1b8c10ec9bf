# From the test videos' scores to tables and figures.


use rule job as event_tables with:
    """Compute test AP from the scores of all features. Also list the chosen cells, the grid and what was skipped."""
    input:
        order=order("events.event_tables"),
        scores=every(rules.score.output.scores, comparison="methods"),
        test=facts("test_labels"),
    output:
        tables="work/{dataset}/event_tables.npz",
        ap="results/{dataset}/events/ap.csv",
        ap_table=report(
            "results/{dataset}/events/ap_table.csv",
            caption="../captions/ap_table.rst",
            category="{dataset}",
            subcategory="Event tables",
        ),
        detectors="results/{dataset}/events/detectors.csv",
        cross_validation="results/{dataset}/events/cross_validation.csv",
        test_scores="results/{dataset}/events/test_scores.csv",
        skipped="results/{dataset}/events/skipped.csv",
    log:
        "logs/{dataset}/event_tables.log",
    benchmark:
        "logs/{dataset}/event_tables.tsv"


use rule job as localisation_table with:
    """How well each detector places its event, where test videos have segments."""
    input:
        order=order("events.localisation_table"),
        tables=rules.event_tables.output.tables,
    output:
        localisation="results/{dataset}/events/localisation.csv",
    log:
        "logs/{dataset}/localisation_table.log",
    benchmark:
        "logs/{dataset}/localisation_table.tsv"


use rule job as fusion_table with:
    """The members of each late fusion, with their weights."""
    input:
        order=order("events.fusion_table"),
        scores=every(rules.score.output.scores, feature="late_fusion"),
    output:
        members="results/{dataset}/events/late_fusion.csv",
    log:
        "logs/{dataset}/fusion_table.log",
    benchmark:
        "logs/{dataset}/fusion_table.tsv"


use rule job as event_figures with:
    """AP bars, learned proportions and heat maps of the grid, in results/<dataset>/events/figures/."""
    input:
        order=order("events.event_figures"),
        tables=rules.event_tables.output.tables,
    output:
        pictures=report(
            directory("work/{dataset}/event_figures"),
            patterns=["{name}.png"],
            caption="../captions/event_figures.rst",
            category="{dataset}",
            subcategory="Event figures",
        ),
    log:
        "logs/{dataset}/event_figures.log",
    benchmark:
        "logs/{dataset}/event_figures.tsv"


use rule job as evidence with:
    """The best test frames of each event, in results/<dataset>/events/evidence/."""
    input:
        order=order("events.evidence"),
        scores=every(rules.score.output.scores, comparison="methods"),
        videos=facts("videos"),
    output:
        pictures=report(
            directory("work/{dataset}/evidence"),
            patterns=["{name}.png"],
            caption="../captions/evidence.rst",
            category="{dataset}",
            subcategory="Event evidence",
        ),
    log:
        "logs/{dataset}/evidence.log",
    benchmark:
        "logs/{dataset}/evidence.tsv"


use rule job as med_scores with:
    """NIST's detection and threshold files, NDC and DET curves."""
    input:
        order=order("events.med_scores"),
        scores=every(rules.score.output.scores, comparison="methods"),
        test=facts("test_labels"),
    output:
        ndc="results/{dataset}/events/med/ndc.csv",
    log:
        "logs/{dataset}/med_scores.log",
    benchmark:
        "logs/{dataset}/med_scores.tsv"


use rule job as granularity_table with:
    """Compare sets of granularities (Section 6.1 of Lai et al.)."""
    input:
        order=order("events.granularity_table"),
        scores=every(rules.score.output.scores, comparison="granularities"),
        test=facts("test_labels"),
    output:
        detectors="results/{dataset}/events/granularities/detectors.csv",
        ap_table="results/{dataset}/events/granularities/ap_table.csv",
        cv_ap_table="results/{dataset}/events/granularities/cv_ap_table.csv",
    log:
        "logs/{dataset}/granularity_table.log",
    benchmark:
        "logs/{dataset}/granularity_table.tsv"
