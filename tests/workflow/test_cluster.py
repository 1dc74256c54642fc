"""The SLURM profile, through the real plugin and stand-ins for SLURM's commands."""

import os
import subprocess
import sys

import pandas as pd
import pytest

from reform.cli.main import main

pytest.importorskip("snakemake_executor_plugin_slurm")

# A job runs as it is submitted.
SBATCH = """
import os, pathlib, subprocess, sys

jobs = pathlib.Path(sys.argv[0]).with_name("jobs")
number = str(len(jobs.read_text().splitlines()) + 1)
command = next(word.removeprefix("--wrap=") for word in sys.argv if word.startswith("--wrap="))
done = subprocess.run(command, shell=True, env=os.environ | {"SLURM_JOB_ID": number}, stdout=2)
with jobs.open("a") as file:
    print(f"{number}|{'FAILED' if done.returncode else 'COMPLETED'}", file=file)
print(number)
"""
COMMANDS = {
    "sbatch": f"#!{sys.executable}{SBATCH}",
    "srun": '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nexec "$@"',
    "sacct": '#!/bin/sh\ncase "$*" in *JobIdRaw*) cat "$(dirname "$0")/jobs";; esac',
    "sinfo": "#!/bin/sh\necho 'batch*'",
    "scontrol": "#!/bin/sh",
    "jobs": "",
}


@pytest.mark.workflow
def test_the_targets_labels_and_all_run_on_a_cluster(here, monkeypatch):
    assert main(["init", "."]) == 0
    (slurm := here / "slurm").mkdir()
    for name, text in COMMANDS.items():
        (slurm / name).write_text(text)
        (slurm / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{slurm}{os.pathsep}{os.environ['PATH']}")
    words = ["snakemake", "--profile", "workflow/profiles/slurm"]
    words += ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
    config = ["--config", "suite=builtin", "datasets=[wine]", "methods=[lssvm]", "trials=1"]
    results = here / "results/builtin"
    # Each job on a node takes seconds to start, and `all` will send these three rules there.
    local = ["snakemake", "labels", "--cores", "1", "--until", "score", *config]
    subprocess.run(local, check=True, capture_output=True)
    for target, trials, jobs in (("labels", "labels", 1), ("all", "table1", 5)):
        done = subprocess.run([*words, target, *config], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-4000:]
        assert (slurm / "jobs").read_text().count("COMPLETED") == jobs
        assert "ok" in set(pd.read_csv(results / f"trials/{trials}.csv")["status"])
        assert "20 labels" in (results / "report.html").read_text()
