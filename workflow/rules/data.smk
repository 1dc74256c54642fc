localrules:
    fetch,


# The only rule that needs a network. Downloads stay in data/, so it seldom needs one twice.
rule fetch:
    input:
        RECORDS,
        own_files=lambda w: list(BENCH.dataset(w).source.paths.values()),
    output:
        table="data/tables/{dataset}.pickle",
        facts="data/tables/{dataset}.facts",
    log:
        "results/logs/fetch/{dataset}.log",
    params:
        source_and_readers=lambda w: BENCH.dataset(w).data_key,
        cut_off=lambda w: cut_off(BENCH.dataset(w).data_path, BENCH.dataset(w).facts_path),
    priority: 200
    resources:
        mem_mb=4000,
        runtime=60,
    run:
        run_job("run.steps.fetch", log, BENCH.dataset(wildcards))


# Each trial's split, former model and cost matrix, once for all methods.
rule prepare:
    input:
        table=lambda w: BENCH.grid(w).dataset.data_path,
        facts=lambda w: BENCH.grid(w).dataset.facts_path,
    output:
        trials=directory("results/prepared/{run}/{experiment}/{dataset}"),
        truth="results/{run}/truth/{experiment}/{dataset}.parquet",
    log:
        "results/logs/{run}/prepare/{experiment}/{dataset}.log",
    params:
        protocol=lambda w: vars(BENCH.grid(w).dataset.protocol),
        trials=lambda w: {"trials": BENCH.grid(w).trials, "points": BENCH.grid(w).points},
        library=BENCH.selection.library,
        cut_off=lambda w: cut_off(
            f"results/{w.run}/truth/{w.experiment}/{w.dataset}.parquet",
            *BENCH.grid(w).dataset.folder.glob("[!.]*.pickle"),
        ),
    threads: lambda w: share_of_cores(2)
    priority: 100
    resources:
        mem_mb=memory,
        runtime=60,
    run:
        grid = BENCH.grid(wildcards)
        run_job("run.steps.prepare", log, grid, params.library, Path(output.truth), workers(threads))


# The same trials as CSV files, for methods that are rules.
rule export:
    input:
        table=lambda w: BENCH.grid(w).dataset.data_path,
        trials="results/prepared/{run}/{experiment}/{dataset}",
    output:
        directory("results/prepared/.exported/{run}/{experiment}/{dataset}"),
    log:
        "results/logs/{run}/export/{experiment}/{dataset}.log",
    resources:
        mem_mb=2000,
        runtime=120,
    run:
        run_job("methods.exchange.export", log, BENCH.grid(wildcards), Path(output[0]))
