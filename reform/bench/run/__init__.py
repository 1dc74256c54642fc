"""Planning a run, and the jobs that Snakemake starts."""
