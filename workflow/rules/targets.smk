localrules:
    retry,


rule table1:
    input:
        target("table1"),


rule figure3:
    input:
        target("figure3"),


rule reproduction:
    input:
        target("reproduction", suite="paper"),


rule labels:
    input:
        target("labels"),


rule report:
    input:
        target("all"),


rule applications:
    input:
        target("all", suite="applications"),


rule retry:
    log:
        "results/logs/retry.log",
    resources:
        mem_mb=500,
        runtime=5,
    run:
        run_job("run.failures.retry", log)
