# These depend on which targets were asked for, and a cluster's node is not told that.
localrules:
    write_report,
    record_provenance,
    check,


# Table 1, with its trials and timings.
rule write_table1:
    input:
        lambda w: scores(BENCH.run(w), ["table1"]),
    output:
        "results/{run}/trials/table1.csv",
        multiext("results/{run}/timings", ".csv", ".md", ".tex"),
        multiext("results/{run}/table1", ".csv", ".md", ".tex"),
        expand("results/{{run}}/table1_{metric}.tex", metric=OTHER_METRICS),
        "figures/{run}/critical_difference.pdf",
    log:
        "results/logs/{run}/table1.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        run_job("present.outputs.tables", log, BENCH.run(wildcards))


# Figure 3, with its trials.
rule draw_figure3:
    input:
        lambda w: scores(BENCH.run(w), ["curves"]),
    output:
        "results/{run}/trials/overlap.csv",
        "results/{run}/trials/shots.csv",
        multiext("figures/{run}/figure3", ".pdf", ".png"),
    log:
        "results/logs/{run}/figure3.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        run_job("present.outputs.curves", log, BENCH.run(wildcards))


# The paper's Table 1 under the published protocol, with its trials.
rule write_reproduction:
    input:
        lambda w: scores(BENCH.run(w), ["reproduction"]),
    output:
        "results/{run}/trials/reproduction.csv",
        multiext("results/{run}/reproduction", ".csv", ".md", ".tex"),
        multiext("figures/{run}/reproduction", ".pdf", ".png"),
    log:
        "results/logs/{run}/reproduction.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        run_job("present.outputs.write_reproduction", log, BENCH.run(wildcards))


# Each metric by the number of labels: tables, ranks and curves, with their trials.
rule write_labels:
    input:
        lambda w: scores(BENCH.run(w), ["labels"]),
    output:
        "results/{run}/trials/labels.csv",
        multiext("results/{run}/labels", ".csv", ".md"),
        multiext("results/{run}/verdict", ".csv", ".tex"),
        multiext("results/{run}/labels_timings", ".csv", ".md", ".tex"),
        multiext("figures/{run}/labels", ".pdf", ".png"),
    log:
        "results/logs/{run}/labels.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        run_job("present.outputs.labels", log, BENCH.run(wildcards))


# Figures 4 and 5.
rule draw_bars:
    input:
        lambda w: scores(BENCH.run(w), ["table1"]),
    output:
        multiext("figures/{run}/figure{number,[45]}", ".pdf", ".png"),
    log:
        "results/logs/{run}/figure{number}.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        run_job("present.outputs.bars", log, BENCH.run(wildcards), wildcards.number)


# One page that works offline.
rule write_report:
    input:
        shown_results,
        shown_former_models,
        get_reproduction_figure,
    output:
        "results/{run}/report.html",
    log:
        "results/logs/{run}/report.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        run_job("present.outputs.report", log, BENCH.run(wildcards))


# The commit, config, versions, data sums and each method's settings.
rule record_provenance:
    input:
        shown_results,
    output:
        "results/{run}/provenance.json",
    log:
        "results/logs/{run}/provenance.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=500,
        runtime=10,
    run:
        run_job("present.provenance.write", log, BENCH.run(wildcards))


# Last of all. It leaves no output while a cell has failed, so every invocation fails.
rule check:
    input:
        lambda w: outputs(BENCH.run(w), w.part),
        lambda w: scores(BENCH.run(w), BENCH.run(w).experiments(w.part)),
    output:
        "results/{run}/checks/{part}.txt",
    log:
        "results/logs/{run}/check_{part}.log",
    params:
        plan=plan_digest,
    resources:
        mem_mb=500,
        runtime=10,
    run:
        run_job("run.failures.check", log, BENCH.run(wildcards), wildcards.part, Path(output[0]))
