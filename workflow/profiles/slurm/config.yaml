# snakemake --configfile CONFIG --profile workflow/profiles/slurm
# Every job estimates its own memory, time and threads. docs/running.md says how to name an account or a partition.
executor: slurm
jobs: 200
retries: 2 # each retry doubles memory and time, and resumes from what the job had finished
keep-going: true
latency-wait: 60 # a shared disk can be slow to show a node's files
local-cores: 1
