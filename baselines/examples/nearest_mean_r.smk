"""The nearest class mean, or for a number the mean of the nearest labelled rows."""

# A method in another language. Copy the three nearest_mean_r files into baselines/.
TARGETS = ["classes", "number"]


rule nearest_mean_r:
    input:
        trials=EXPORTED,
        script="baselines/nearest_mean_r.R",
    output:
        directory(predictions("nearest_mean_r")),
    log:
        "results/logs/nearest_mean_r/{job}.log",
    conda:
        "nearest_mean_r.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=120,
    shell:
        # Succeeding whatever the script does lets its missing predictions count as failed cells.
        "mkdir -p {output:q}; Rscript {input.script:q} {input.trials:q} {output:q} >{log:q} 2>&1 || true"
