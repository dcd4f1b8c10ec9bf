# Vidence: event detection and concept banks, from video files to tables.
#
# results/<dataset>/   tables, figures, models and the report
# stored/<dataset>/    the generated split and the codebooks: inputs of later runs, so keep them with the results
# work/                the jobs' settings and outputs, and cached features and fits; safe to delete between runs
# logs/                a log and a benchmark per job
#
# Events:    codebook → extract → pack_training → cross_validate → refit → score → event_tables
#                               ↘ pack_labelled, which adds the test videos ↗
# Concepts:  keyframes → subshots → train_concepts → concept_model → score_concepts → concept_runs → concept_tables
#
# Read job.smk first: it explains how the rules name their inputs.

from vidence.pipeline.ending import end_plain_run
from vidence.pipeline.engine.launching import handle_sigterm_in_a_thread


onstart:
    handle_sigterm_in_a_thread()


onsuccess:
    end_plain_run(workflow)


include: "workflow/rules/job.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/keyframes.smk"
include: "workflow/rules/segments.smk"
include: "workflow/rules/events.smk"
include: "workflow/rules/event_results.smk"
include: "workflow/rules/concepts.smk"
include: "workflow/rules/concept_chain.smk"
include: "workflow/rules/concept_results.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/reproduce.smk"


rule features:
    input:
        every(*SHARDS, *KEYFRAME_SHARDS),


rule tables:
    input:
        every(rules.event_tables.output, rules.localisation_table.output, rules.fusion_table.output),
        every(rules.concept_tables.output),


rule models:
    input:
        every(rules.final_model.output, rules.concept_model.output),


rule all:
    default_target: True
    input:
        rules.tables.input,
        rules.models.input,
        every(rules.predict.output, rules.event_figures.output, rules.evidence.output, rules.med_scores.output),
        every(rules.concept_figures.output, rules.export_columbia374.output, rules.named_index.output),
        every(rules.report.output),


rule granularity_study:
    input:
        every(rules.granularity_table.output, needs="a data set with the task `events`, and with frames"),


rule published_tables:
    input:
        every(rules.published_table.output, needs="`published_tables.folder` in the config"),
