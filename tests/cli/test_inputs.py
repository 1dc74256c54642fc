import lightgbm
import numpy as np
import pandas as pd
import pytest
from helpers import run

from reform.cli.main import main


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_boosters_table_may_have_infinities_and_ordered_categories(here, capsys):
    rng = np.random.default_rng(0)
    is_member, is_vip = rng.integers(0, 2, (2, 300))
    X = pd.DataFrame({"member": is_member, "ratio": rng.normal(size=300)})
    X["vip"] = pd.Categorical.from_codes(is_vip, ["No", "Yes"], ordered=True)
    X["ratio"] /= rng.poisson(2, 300)
    booster = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    booster.fit(X, (X["ratio"] + 2 * is_vip - is_member > 0.5) * 1).booster_.save_model("model.txt")
    X.assign(y=None).to_csv("rows.csv", index=False)
    run("adapt model.txt rows.csv --target y -o new.reform")
    assert "other units" not in capsys.readouterr().out
    run("predict new.reform rows.csv -o out.csv")
    assert np.mean(pd.read_csv("out.csv")["prediction"] == booster.predict(X)) > 0.97
    assert main(["check", "new.reform", "rows.csv"]) == 1
    assert f"Infinite values in {np.isinf(X['ratio']).sum()} of 300 rows" in capsys.readouterr().out
