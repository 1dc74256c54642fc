# Snakemake reads these options by itself, from this place only.
rerun-incomplete: true
scheduler: greedy
# The harness's rules start their own processes, so they need no second Snakemake around them.
force-use-threads: true
