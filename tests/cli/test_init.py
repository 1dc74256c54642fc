import subprocess
import zipfile

import pandas as pd
from helpers import ROOT, code_blocks

from reform.bench.reference import read_run
from reform.cli.main import main


def test_the_upgrade_step_keeps_the_users_methods_config_and_tables(bench, tmp_path):
    bench.folder = folder = tmp_path / "earlier"
    zipfile.ZipFile(ROOT / "tests/fixtures/init-0.3.1.zip").extractall(folder)
    mine = {
        "baselines/centroid.py": code_blocks("README.md", "py")[0],
        "baselines/svm.py": "from _linear import least_squares\n"
        "fit = lambda X, y: least_squares(X, y, None, 9)\n",
        "config.yaml": (folder / "config.yaml").read_text().replace("seed: 0", "seed: 4"),
    }
    for name, text in mine.items():
        bench.write(name, text)
    tables = {path: path.read_bytes() for path in folder.glob("results/builtin/**/*.*")}
    (step,) = (code for code in code_blocks("CHANGELOG.md", "sh") if "0.3.1" in code)
    subprocess.run(["sh", "-ec", step], cwd=folder, check=True, capture_output=True)
    assert {name: (folder / name).read_text() for name in mine} == mine
    assert {path.name for path in folder.glob("baselines/*.*")} == {"centroid.py", "svm.py"}
    assert "results/builtin-quick/" in bench.run(methods="[centroid,svm,anchor,hfa]", trials=1)
    assert set(pd.read_csv(folder / "results/builtin-quick/trials/table1.csv")["status"]) == {"ok"}
    assert {path: path.read_bytes() for path in tables} == tables
    assert len(read_run(folder / "results/builtin")[1]) == 4


def test_a_new_folder_is_thin_and_init_replaces_nothing(tmp_path, capsys):
    (folder := tmp_path / "mine").mkdir()
    (folder / "config.yaml").write_text("seed: 4")
    (folder / "baselines").mkdir()
    assert main(["init", str(folder)]) == 0
    assert not list((folder / "baselines").iterdir())
    assert not list(folder.rglob("*.smk"))
    assert (folder / "config.yaml").read_text() == "seed: 4"
    assert main(["init", str(folder)]) == 1
    assert "has a Snakefile already" in capsys.readouterr().err
