import subprocess
import sys

import pandas as pd

from reform.io.writing import write_table

FORMULAS = ["=1+1", "+1+1", "-2+3", "-A1", " +A1*2", "@SUM(A1)", "@A1+1", "\t=1", "-1\n+2"]
PLAIN = ["-1", "+1", "-1.5e-07", "-1,5", "-12%", "-$900", "-", "--", "+", "@home", "a=b", "1+1"]


def test_formulas_are_escaped_and_plain_cells_are_not(tmp_path):
    cells, path = pd.DataFrame({"-2+3": FORMULAS + PLAIN}), tmp_path / "out.csv"
    results = pd.DataFrame({"prediction": -1.5}, cells.index)
    assert write_table([(cells, results)], path, 6) == (len(cells), len(FORMULAS))
    assert pd.read_csv(path)["'-2+3"].tolist() == [f"'{cell}" for cell in FORMULAS] + PLAIN


def test_a_process_that_is_killed_while_writing_leaves_no_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    script = (
        "import sys; from reform.atomic import writing\n"
        "with writing(sys.argv[1]) as file:\n"
        "    file.write(b'row'); file.flush(); print(flush=True); input()"
    )
    command, pipe = [sys.executable, "-c", script, path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline()
        process.kill()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"
