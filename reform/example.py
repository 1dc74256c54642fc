"""`python -m reform.example` writes a booster and a changed table to try the library on.

The data is the diabetes study of Efron, Hastie, Johnstone and Tibshirani (Least Angle Regression,
2004), as shipped with scikit-learn. The patients are real, and the change of columns is staged.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

FILES = ["old.csv", "booster.txt", "new.csv", "later.csv", "answers.csv"]
SHARED = ["age", "sex", "bmi", "blood_pressure"]
LOST = ["cholesterol", "ldl", "hdl"]
NEW = ["cholesterol_ratio", "log_triglycerides", "glucose"]


def patients() -> pd.DataFrame:
    """All 442 rows, by `id`. `label` is 1 where the disease progressed by more than the median."""
    from sklearn.datasets import load_diabetes

    X, progression = load_diabetes(return_X_y=True, scaled=False)
    ids = pd.Index([f"P{number:03}" for number in range(len(X))], name="id")
    rows = pd.DataFrame(X, ids, SHARED + LOST + NEW)
    return rows.assign(label=(progression > np.median(progression)).astype(int))


def write_example() -> None:
    from lightgbm import LGBMClassifier

    if taken := [name for name in FILES if Path(name).exists()]:
        sys.exit(f"{taken[0]} exists already. Run this in an empty folder.")
    rows = patients()
    old, new, later = rows[:180], rows[180:360], rows[360:]
    old[[*SHARED, *LOST, "label"]].to_csv("old.csv", index=False)
    booster = LGBMClassifier(n_estimators=40, num_leaves=4, verbose=-1)
    booster.fit(old[SHARED + LOST], old["label"]).booster_.save_model("booster.txt")
    new[SHARED + NEW].assign(label=None).to_csv("new.csv")
    later[SHARED + NEW].to_csv("later.csv")
    rows["label"][len(old) :].to_csv("answers.csv")
    print(f"Wrote {', '.join(FILES)}")


def fill_in_labels(path: Path) -> None:
    """Do what a person would do with the file from `reform choose`."""
    if not path.is_file():
        sys.exit(f"{path} does not exist. Write it with `reform choose` first.")
    rows, answers = pd.read_csv(path, dtype=str), patients()["label"]
    if "id" not in rows or not rows["id"].isin(answers.index).all():
        sys.exit(f"{path} does not hold rows of the example's new.csv.")
    rows.assign(label=rows["id"].map(answers)).to_csv(path, index=False)
    print(f"Filled in {len(rows)} labels in {path}")


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m reform.example", description=__doc__)
    parser.add_argument(
        "--label", type=Path, metavar="FILE", help="fill in the true labels of these chosen rows"
    )
    if path := parser.parse_args(words).label:
        fill_in_labels(path)
    else:
        write_example()


if __name__ == "__main__":
    main()
