# The learners' published tables, for the target published_tables. Their {dataset} is mil-and-proportions.


use rule job as published_row with:
    """Measure one row of a published table."""
    input:
        order=order("reproduce.published_row"),
    output:
        row="work/{dataset}/published_row/{row}.npz",
    log:
        "logs/{dataset}/published_row/{row}.log",
    benchmark:
        "logs/{dataset}/published_row/{row}.tsv"


use rule job as published_table with:
    """Published and measured accuracy, side by side."""
    input:
        order=order("reproduce.published_table"),
        rows=every(rules.published_row.output.row),
    output:
        accuracy="results/{dataset}/accuracy.csv",
        folds="results/{dataset}/folds.csv",
        figure="results/{dataset}/accuracy.png",
    log:
        "logs/{dataset}/published_table.log",
    benchmark:
        "logs/{dataset}/published_table.tsv"
