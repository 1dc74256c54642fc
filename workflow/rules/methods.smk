# One method on all datasets of one experiment. A cell that fails or hangs gets that status, and
# the job goes on. The method runs in a folder that holds only `input.code`.
rule predict:
    input:
        code=lambda w: BENCH.entry(w).candidates[0].files,
        tables=lambda w: list(dict.fromkeys(d.data_path for d in datasets(w))),
        trials=lambda w: [d.folder for d in datasets(w)],
        tuning=lambda w: BENCH.entry(w).tuning or [],
        from_own_rule=lambda w: list(BENCH.entry(w).rule_folders.values()),
    output:
        "results/{run}/predictions/{experiment}/{method}.parquet",
    log:
        "results/logs/{run}/predict/{experiment}/{method}.log",
    params:
        settings=lambda w: [each.settings for each in BENCH.entry(w).candidates],
        packages=lambda w: BENCH.entry(w).candidates[0].packages,
        code=lambda w: BENCH.entry(w).candidates[0].code,
        library=BENCH.selection.library,
        time_limit=BENCH.settings["time_limit"],
        cut_off=lambda w: cut_off(BENCH.entry(w).predictions),
    threads: predict_threads
    priority: predict_priority
    resources:
        mem_mb=memory,
        runtime=240,
    run:
        job = BENCH.entry(wildcards), params.library, params.time_limit
        run_job("run.trials.predict", log, *job, workers(threads))


# A new metric runs only this rule, and those after it.
rule score:
    input:
        predictions="results/{run}/predictions/{experiment}/{method}.parquet",
        truth=lambda w: BENCH.entry(w).answer_keys,
        metrics=BENCH.selection.metrics.files,
    output:
        "results/{run}/scores/{experiment}/{method}.json",
    log:
        "results/logs/{run}/score/{experiment}/{method}.log",
    params:
        metrics=BENCH.selection.metrics.code,
        cut_off=lambda w: cut_off(BENCH.entry(w).scores),
    resources:
        mem_mb=2000,
        runtime=30,
    run:
        run_job("run.scoring.score", log, BENCH.entry(wildcards), BENCH.selection.metrics.files)


# Picks the best point of a method's grid, from their scores on a dev suite.
rule tune:
    input:
        lambda w: [point.scores for point in BENCH.points(w)],
    output:
        "results/{run}/tuning/{experiment}/{method}.pickle",
    log:
        "results/logs/{run}/tune/{experiment}/{method}.log",
    params:
        metric=BENCH.settings["tuning"]["metric"],
        order=lambda w: [point.method for point in BENCH.points(w)],
        cut_off=lambda w: cut_off(f"results/{w.run}/tuning/{w.experiment}/{w.method}.pickle"),
    resources:
        mem_mb=500,
        runtime=5,
    run:
        run_job("run.tuning.tune", log, BENCH.points(wildcards), params.metric, Path(output[0]))
