import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from reform import AnchorRegressor


def test_the_waterfall_ends_at_the_prediction_and_the_beeswarm_has_every_row(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 20))).add_prefix("$\\no{")
    X["base"] = np.resize(["$a$", "b"], 80)
    model = AnchorRegressor().fit(X, X.iloc[:, 0] + 9 * (X["base"] == "b"))
    row, table = Figure().subplots(2)
    model.plot_explanation(X[:1], ax=row)
    labels = [label.get_text() for label in row.get_yticklabels()]
    assert (labels[0], labels[-1]) == ("base = $a$", "7 other columns")
    assert row.patches[0].get_x() + row.patches[0].get_width() == pytest.approx(
        model.predict(X[:1])[0]
    )
    model.plot_explanation(X, ax=table)
    dots = table.collections[0].get_offsets()[:, 0]
    assert np.sort(dots.data) == pytest.approx(np.sort(model.explain(X)["base (column)"]), abs=1e-3)
    row.figure.savefig(tmp_path / "both.svg")
