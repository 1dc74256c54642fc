import matplotlib
import pandas as pd
from helpers import code_blocks, commands
from matplotlib import pyplot

from reform.cli.main import main


def test_the_examples_of_the_page_run(here):
    matplotlib.use("agg")
    given = {}
    for block in code_blocks("docs/inspecting.md", "python"):
        exec(block, given)
    pyplot.close("all")
    statuses = given["found"].set_index("column")["status"]
    assert statuses[statuses != "ok"].to_dict() == {"mean area": "moved", "mean concavity": "empty"}
    assert [main(words[1:]) for words in commands("docs/inspecting.md")] == [0, 0]
    assert "contribution_mean area" in pd.read_csv("predictions.csv")
