"""The tables of the natural pairs, each under its file's own column names.

A loader filters the rows and adds the column `target`. What links two tables is in
natural.toml, under the keys that a user's own pair has.
"""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset, canonical, pair, plainly_typed
from reform.bench.data.translation import translated
from reform.io.weka import read_arff
from reform.tables.spelling import name_key

type Files = dict[str, Path]
# A chain's middle table was once the current table, so it too has few labels.
_MIDDLE_LABELS = 100

# The attributes of the UCI heart disease files, in order. Those from `lmt` on are the angiogram.
_HEART = """id ccf age sex painloc painexer relrest pncaden cp trestbps htn chol smoke cigs years
fbs dm famhist restecg ekgmo ekgday ekgyr dig prop nitr pro diuretic proto thaldur thaltime met
thalach thalrest tpeakbps tpeakbpd dummy trestbpd exang xhypo oldpeak slope rldv5 rldv5e ca restckm
exerckm restef restwm exeref exerwm thal thalsev thalpul earlobe cmo cday cyr num lmt ladprox
laddist diag cxmain ramus om1 om2 rcaprox rcadist lvx1 lvx2 lvx3 lvx4 lvf cathef junk"""
_THYROID = """age sex on_thyroxine query_on_thyroxine on_antithyroid_medication thyroid_surgery
query_hypothyroid query_hyperthyroid pregnant sick tumor lithium goitre TSH_measured TSH T3_measured
T3 TT4_measured TT4 T4U_measured T4U FTI_measured FTI TBG_measured TBG Class"""
# NHANES's codebook numbers each list from 1. Higher codes are refusals.
_CODEBOOK = {
    "RIAGENDR": ["male", "female"],
    "RIDRETH1": ["Mexican", "Hispanic", "White", "Black", "Other"],
    "DMDEDUC2": ["8thGrade", "9_11thGrade", "HighSchool", "SomeCollege", "CollegeGrad"],
    "DMDMARTL": ["Married", "Widowed", "Divorced", "Separated", "NeverMarried", "LivePartner"],
    "SMQ020": ["Yes", "No"],
    "ALQ101": ["Yes", "No"],
}


def natural(source: Source, paths: list[Path]) -> Dataset:
    return _pair(source.options, {path.name: path for path in paths})


def history(source: Source, paths: list[Path]) -> Dataset:
    """Join several pairs into one dataset. They share a current table, or form a `chain`."""
    links, files = source.options["links"], {path.name: path for path in paths}
    pairs = [_pair(link, files) for link in links]
    tables: list[tuple[Any, Any]] = [(each.former_X, each.former_y) for each in pairs]
    if source.options["chain"]:
        (first, first_y), (middle, middle_y) = tables
        changes = (
            {n: to for n, to in links[1].get(key, {}).items() if n in first}
            for key in ("rename", "recode")
        )
        unlabelled = np.random.default_rng(0).permutation(len(middle_y)) >= _MIDDLE_LABELS
        gap: Any = np.nan if pairs[0].kind == "number" else None
        tables = [
            (_apart(translated(first, pairs[1].X, *changes), pairs[1].X), first_y),
            (middle, np.where(unlabelled, gap, middle_y)),
        ]
    pooled = pd.concat([X[~pd.isna(y)] for X, y in tables], ignore_index=True)
    labels = np.concatenate([y[~pd.isna(y)].astype(pairs[0].y.dtype) for _, y in tables])
    return Dataset(pairs[-1].X, pairs[-1].y, pooled, labels, history=tables)


def _pair(options: dict[str, Any], files: Files) -> Dataset:
    (old, old_y), (new, new_y) = (
        _table(options[side], files, options.get("ignore", [])) for side in ("former", "current")
    )
    old = translated(old, new, options.get("rename", {}), options.get("recode", {}))
    old = _apart(old, new)
    return pair(canonical(old, old_y, options["kind"]), canonical(new, new_y, options["kind"]))


def _apart(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Keep apart the names that natural.toml does not link, such as `Heating` and `heating`."""
    alike = set(map(name_key, new))
    return old.rename(
        columns=lambda n: f"{n} (former)" if n not in new and name_key(n) in alike else n
    )


def _table(name: str, files: Files, ignore: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    X = LOADERS[name](files).dropna(subset="target")
    y = X.pop("target")
    X = X.drop(columns=["rownames", *ignore], errors="ignore")
    return plainly_typed(X.loc[:, X.nunique() > 1]), y


def _targeted(
    frame: pd.DataFrame, column: str, target: Callable[[pd.Series], object]
) -> pd.DataFrame:
    """Replace a column by the target that is made of it."""
    return frame.drop(columns=column).assign(target=target(frame[column]))


def _csv(name: str, column: str, target: Callable = lambda y: y, **how: object) -> Callable:
    return lambda files: _targeted(pd.read_csv(files[name], **how), column, target)


def _among(*values: str) -> Callable[[pd.Series], pd.Series]:
    return lambda column: column.isin(values).astype(int)


def _heart(name: str, files: Files) -> pd.DataFrame:
    names = _HEART.split()
    # A patient's numbers run over ten lines and end in the word `name`. Some records are corrupt.
    records = [text.split() for text in files[name].read_text("latin1").split("name")]
    whole = "\n".join(",".join(record) for record in records if len(record) == len(names))
    frame = pd.read_csv(io.StringIO(whole), names=names, na_values=[-9]).loc[:, :"num"]
    frame["chol"] = frame["chol"].mask(frame["chol"] == 0)
    frame["prop"] = frame["prop"].mask(frame["prop"] > 1)
    frame["thal"] = frame["thal"].where(frame["thal"].isin([3, 6, 7]))
    # A hospital has a column if it filled it in for half its patients.
    frame = frame.loc[:, frame.notna().mean() >= 0.5]
    return _targeted(frame, "num", lambda vessels: (vessels > 0).astype(int))


def _defects(names: list[str], files: Files) -> pd.DataFrame:
    frame = pd.concat([read_arff(files[name]) for name in names], ignore_index=True)
    return _targeted(frame, frame.columns[-1], _among("Y", "yes", "true"))


def _softlab(files: Files) -> pd.DataFrame:
    projects = _defects([f"ar{number}.arff" for number in (1, 3, 4, 5, 6)], files)
    return projects[projects["halstead_level"] <= 2]  # Two rows are corrupt.


def _new_thyroid(files: Files) -> pd.DataFrame:
    overt = _among("primary_hypothyroid", "secondary_hypothyroid")
    return _targeted(read_arff(files["hypothyroid.arff"]), "Class", overt)


def _old_thyroid(files: Files) -> pd.DataFrame:
    frame = pd.read_csv(files["hypothyroid.data"], names=_THYROID.split(), na_values="?")
    # A patient who is in both files stays in the newer one only.
    traits = ["sex", "age", "TT4", "T4U", "FTI"]
    later = pd.MultiIndex.from_frame(_new_thyroid(files)[traits].dropna())
    repeated = pd.MultiIndex.from_frame(frame[traits]).isin(later)
    return _targeted(frame[~repeated], "Class", _among("hypothyroid"))


def _adults(files: Files) -> pd.DataFrame:
    people = pd.read_csv(files["NHANES.csv"], keep_default_na=False, na_values="NA")
    return people.drop_duplicates("ID").query("Age >= 20")


def _diabetes(cycle: str, files: Files) -> pd.DataFrame:
    people = _adults(files).dropna(subset="Diabetes")
    return _targeted(people[people["SurveyYr"] == cycle], "Diabetes", _among("Yes"))


def _pressure_2015(files: Files) -> pd.DataFrame:
    people = pd.read_csv(files["nhanes_2015_2016.csv"]).query("RIDAGEYR >= 20")
    for name, answers in _CODEBOOK.items():
        people[name] = people[name].map(dict(enumerate(answers, 1)))
    people["ALQ130"] = people["ALQ130"].mask(people["ALQ130"] >= 777)
    return people.rename(columns={"BPXSY1": "target"})


LOADERS: dict[str, Callable[[Files], pd.DataFrame]] = {
    "cleveland": partial(_heart, "cleveland.data"),
    "hungary": partial(_heart, "hungarian.data"),
    "long_beach": partial(_heart, "long-beach-va.data"),
    "jm1": partial(_defects, ["JM1-cleaned.arff"]),
    "pc4": partial(_defects, ["PC4.arff"]),
    "kc2": lambda files: _defects(["kc2.arff"], files)[2:],  # It starts with two placeholders.
    "softlab": _softlab,
    "thyroid_old": _old_thyroid,
    "thyroid_new": _new_thyroid,
    "bank_old": _csv("bank.csv", "y", _among("yes")),
    "bank_new": _csv("bank-additional.csv", "y", _among("yes"), sep=";"),
    "diabetes_2009": partial(_diabetes, "2009_10"),
    "diabetes_2011": partial(_diabetes, "2011_12"),
    "bad_2016": _csv("lending_club.csv", "Class", _among("bad")),
    "bad_2018": _csv(
        "loans_full_schema.csv", "loan_status", lambda y: y.str.match("Late|Charged").astype(int)
    ),
    "rate_2016": _csv("lending_club.csv", "int_rate"),
    "rate_2018": _csv("loans_full_schema.csv", "interest_rate"),
    "pressure_1982": _csv("nhefs.csv", "sbp"),
    "pressure_2009": lambda files: _adults(files).rename(columns={"BPSys1": "target"}),
    "pressure_2015": _pressure_2015,
    "saratoga": _csv("SaratogaHouses.csv", "price", np.log),
    "ames": _csv("ames.csv", "Sale_Price", np.log, keep_default_na=False),
    "wages_1976": _csv("wage1.csv", "lwage"),
    "wages_1985": _csv("CPS1985.csv", "wage", np.log),
    "wages_1991": _csv("cps91.csv", "lwage"),
    "births_1960": _csv("babies.csv", "bwt", lambda ounces: ounces * 28.3495),
    "births_1986": _csv("birthwt.csv", "bwt"),
    "births_2014": _csv("births14.csv", "weight", lambda pounds: pounds * 453.592),
}
