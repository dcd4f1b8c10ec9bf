# What all rules share, and the three functions with which they name their inputs.
#
# order("events.refit")       The job's settings and the user's files that it reads, as JSON. The job itself is
#                             `run` in vidence/pipeline/events/refit.py, which takes the other inputs by their names.
# every(rules.x.output.y)     That output of every job of rule x that agrees with this job on the wildcards that both
#                             have. So a refit takes the cross-validations of its own feature and event, and a score
#                             takes the refits of all events. `role="train"` narrows it further. It may be empty.
#                             Where a rule's comment says that it "serves" a value, it matches that value too.
# facts("test_labels")        What was read from the data set's tables, as JSON.
#
# No rule has a video or a table of the user's as an input. They are read from `datasets.<dataset>.path` as the run
# starts, and a job's order lists the videos and training labels that are its own.
#
# Which values the wildcards take follows from the config and the data: see vidence/pipeline/*/plan*.py.

from vidence.pipeline.engine.gpu import gpu_resources
from vidence.pipeline.engine.launching import job_command
from vidence.pipeline.wiring import Wiring

wiring = Wiring(workflow, rules, config)
order, every, facts = wiring.order, wiring.every, wiring.facts
JOB_RESOURCES = {"mem_mb": wiring.memory_mb, "runtime": wiring.minutes}


wildcard_constraints:
    dataset="[^/]+",
    comparison="[^./]+",
    feature="[^./]+",
    event="[^./]+",
    role="[^./]+",


rule job:
    """The pattern of all rules. It is never run itself."""
    log:
        "logs/job.log",
    conda:
        "../envs/jobs.yaml"
    threads: wiring.threads
    resources:
        **JOB_RESOURCES,
    params:
        command=job_command(workflow),
    shell:
        "{params.command:q} {input.order:q} {threads} 2>&1 | tee {log:q}"
