# snakemake --profile workflow/profiles/slurm
# Needs the extra `slurm`, and a folder that the nodes share. Each rule declares its threads,
# memory and time. Fetching runs where Snakemake does, so the nodes need no network.
executor: slurm
jobs: 50
latency-wait: 60
# Worker processes for each job.
set-threads: {prepare: 2, predict: 4}
# Name your site's account and partition here, if it has no defaults:
# default-resources:
#   slurm_account: my-group
#   slurm_partition: batch
