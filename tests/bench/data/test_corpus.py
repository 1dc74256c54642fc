"""Suites corpus and dev_corpus load and split. No test may score a method on suite corpus."""

import numpy as np
import pytest

from reform.bench.data.catalog import SOURCES, SUITES, table_of
from reform.bench.data.declared import user_sources
from reform.bench.data.fetch import fetch
from reform.bench.protocol.rows import random_sizes
from reform.bench.protocol.split import split
from reform.bench.specs import Cell, Protocol

# Rows, columns, classes (0 for a number), and the former rows when moved.
SIZES = {
    "abalone": (4177, 8, 0, None),
    "attrition": (1470, 30, 2, 1024),
    "benefits": (4877, 15, 2, 2335),
    "cancellations": (1000, 25, 2, 642),
    "cells": (2019, 56, 2, None),
    "college_grades": (4137, 10, 0, 2277),
    "concrete": (1030, 8, 0, None),
    "credit_approval": (690, 15, 2, None),
    "elderly_health": (4406, 18, 3, 1994),
    "election": (1525, 9, 3, None),
    "health_insurance": (8802, 10, 2, 3705),
    "language_test": (2287, 21, 0, 775),
    "letter": (20000, 16, 26, None),
    "light_chains": (7874, 8, 2, 4766),
    "mid_atlantic_wages": (3000, 8, 0, 1445),
    "park": (1827, 19, 3, None),
    "prison_return": (1445, 15, 2, None),
    "rain": (1000, 19, 2, 506),
    "rentals": (1561, 10, 0, 948),
    "room_rates": (15402, 22, 0, 8660),
    "stroke": (5110, 9, 2, None),
    "telco_churn": (7043, 19, 2, 2421),
    "wdbc": (569, 30, 2, None),
    "youth_weight": (12579, 12, 0, 5921),
    "caravan": (5822, 85, 2, None),
    "check_times": (13626, 22, 0, 9572),
    "college_years": (4739, 13, 0, 3796),
    "credit_card": (1319, 9, 2, None),
    "dengue": (2000, 10, 2, None),
    "diamond_cut": (53940, 9, 5, None),
    "diamonds": (53940, 9, 0, None),
    "doctor_visits": (5190, 11, 0, 2892),
    "family_size": (9120, 8, 0, 4335),
    "happiness": (17137, 23, 3, 8668),
    "head_injury": (3121, 10, 2, None),
    "liver": (583, 10, 2, None),
    "personality": (2800, 27, 2, None),
    "phone_churn": (5000, 18, 2, 1259),
    "pima": (768, 8, 2, None),
    "placement": (2661, 7, 0, None),
    "retirement": (9275, 8, 2, 3445),
    "school_fights": (9679, 11, 2, 8299),
    "smoking": (1691, 8, 2, 773),
    "tic_tac_toe": (958, 9, 2, None),
    "work_insurance": (22272, 11, 2, 10661),
    "young_wages": (3010, 26, 0, 1763),
}


def test_the_suites_hold_each_table_and_its_moved_variant():
    moved = {f"{name}+moved" for name, sizes in SIZES.items() if sizes[-1]}
    assert {*SUITES["corpus"], *SUITES["dev_corpus"]} == {*SIZES, *moved}
    assert [len(set(map(table_of, SUITES[s]))) for s in ("corpus", "dev_corpus")] == [24, 22]


@pytest.mark.parametrize("name", SUITES["corpus"] + SUITES["dev_corpus"])
def test_a_table_has_its_known_size_and_splits(name, mirrored, here, monkeypatch):
    monkeypatch.setenv("REFORM_DATA_MIRROR", str(mirrored(SOURCES[name].files[0]["name"]).parent))
    data, moved = fetch(SOURCES[name]), name.endswith("+moved")
    count, columns, classes, former = SIZES[table_of(name)]
    assert data.X.shape == (count, columns - moved)
    assert (len(data.classes) if data.kind == "classes" else 0) == classes
    former = former if moved else (count + 1) // 2
    current = min(count - former, 2000)
    parts = split(data, Protocol(name, None, 0, 0, "held_out", at_random=True), Cell(1, 0.3, 0))
    sides = parts.rows.former, parts.rows.current, parts.rows.test
    sizes = min(former, 2000), current // 2, (current + 1) // 2
    assert tuple(map(len, sides)) == random_sizes(data) == sizes
    assert len(set(np.concatenate(sides))) == sum(sizes)
    assert len(parts.shared) == round(0.3 * data.X.shape[1])
    if moved:
        assert [data.is_former[side].mean() for side in sides] == [1, 0, 0]


@pytest.mark.parametrize(
    "names",
    [
        ["spambase", "spambase+shares"],
        ["rain", "rain+moved", "rain+moved+useless"],
        ["defects_jm1_pc4", "defects_kc2_pc4", "defects_several"],
        ["defects_pc4_softlab", "defects_chain"],
        ["loan_bad_2016_2018", "loan_rate_2016_2018"],
    ],
)
def test_variants_and_pairs_with_one_current_table_count_as_one(names):
    assert len(set(map(table_of, names))) == 1


def test_no_dev_suite_shares_a_test_table_with_a_reported_one():
    tables = [
        {
            table_of(name)
            for suite in SUITES
            if suite.startswith("dev") == dev
            for name in SUITES[suite]
        }
        for dev in (True, False)
    ]
    assert tables[0].isdisjoint(tables[1])


def test_a_users_datasets_count_by_their_current_file_or_openml_id(here):
    def table(**entry):
        return table_of(user_sources("mine", entry | {"target": "y"})["mine"])

    assert table(file="b.csv") == table(former="a.csv", current=str(here / "b.csv"))
    assert table(file="a.csv") != table(former="a.csv", current="b.csv")
    assert table(openml=44) == "spambase" != table(file="spambase")
