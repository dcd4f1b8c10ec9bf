# Vidence: event detection and concept banks, from video files to tables.
#
# results/<dataset>/   tables, figures, models and the report
# stored/<dataset>/    the generated split and the codebooks: inputs of later runs, so keep them with the results
# work/                orders, cached features and fits; safe to delete between runs
# logs/                a log per job
#
# Partial targets: features, tables, models. Further ones: granularity_study, published_tables.
# The rules only wire files; vidence.pipeline plans and runs the jobs.

from pathlib import Path

from vidence.pipeline.gpu import gpu_resources
from vidence.pipeline.wiring import Wiring, handle_sigterm_in_a_thread

plan = Wiring(workflow)

ENVIRONMENT = str(Path(workflow.basedir, "environment.yml"))
RUN_ORDER = "{params.command:q} {threads} 2>&1 | tee {log:q}"
# Snakemake empties a declared folder, so its report takes pictures from a copy, and not from among users' files.
RUN_ORDER_WITH_PICTURES = "{params.command:q} {threads} {output.pictures:q} 2>&1 | tee {log:q}"


onstart:
    handle_sigterm_in_a_thread()


wildcard_constraints:
    dataset="[^/]+",
    job="[^/]+",


include: "workflow/rules/features.smk"
include: "workflow/rules/segments.smk"
include: "workflow/rules/events.smk"
include: "workflow/rules/event_studies.smk"
include: "workflow/rules/concepts.smk"
include: "workflow/rules/concept_chain.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/html.smk"


rule all:
    default_target: True
    input:
        plan.everything,


rule features:
    input:
        plan.outputs("extract", "encode", "keyframes"),


rule tables:
    input:
        plan.outputs("event_tables", "localisation_table", "fusion_table", "concept_tables"),


rule models:
    input:
        plan.outputs("final_model", "concept_model"),
