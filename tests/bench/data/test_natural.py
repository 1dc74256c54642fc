import pytest

from reform.bench.data.catalog import SOURCES
from reform.bench.data.fetch import fetch
from reform.tables.spelling import name_key

# Rows before and now, then the shared, lost and new columns, and the targets' means.
PAIRS = {
    "heart_cleveland_hungary": (282, 294, 22, 9, 6, 0.443, 0.361),
    "heart_hungary_va": (294, 200, 27, 1, 6, 0.361, 0.745),
    "defects_jm1_pc4": (7782, 1287, 20, 1, 17, 0.215, 0.138),
    "defects_kc2_pc4": (520, 1287, 20, 1, 17, 0.204, 0.138),
    "defects_pc4_softlab": (1287, 426, 21, 16, 8, 0.138, 0.136),
    "thyroid_old_new": (2635, 3772, 22, 2, 5, 0.037, 0.026),
    "bank_old_new": (4521, 4119, 9, 6, 10, 0.115, 0.109),
    "diabetes_2009_2011": (2480, 2173, 59, 1, 4, 0.115, 0.120),
    "loan_bad_2016_2018": (9857, 10000, 12, 10, 35, 0.052, 0.011),
    "loan_rate_2016_2018": (9857, 10000, 10, 10, 33, 12.527, 12.428),
    "pressure_1982_2009": (1552, 4287, 4, 52, 54, 128.709, 122.416),
    "pressure_2009_2015": (4287, 5152, 12, 46, 8, 122.416, 125.691),
    "housing_saratoga_ames": (1728, 2930, 5, 10, 66, 12.166, 12.021),
    "wages_1976_1985": (526, 534, 5, 15, 5, 1.623, 2.059),
    "wages_1985_1991": (534, 3286, 4, 6, 12, 2.059, 2.196),
    "births_1960_1986": (1236, 189, 3, 3, 5, 3389.944, 2944.587),
    "births_1986_2014": (189, 1000, 3, 5, 8, 2944.587, 3265.028),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_natural_pair_has_its_known_counts(name, mirrored, here, monkeypatch):
    monkeypatch.setenv("REFORM_DATA_MIRROR", str(mirrored(SOURCES[name].files[0]["name"]).parent))
    data = fetch(SOURCES[name])
    old, new = set(data.former_X), set(data.X)
    counts = len(data.former_y), len(data.y), len(old & new), len(old - new), len(new - old)
    means = data.former_y.astype(float).mean(), data.y.astype(float).mean()
    assert len(set(map(name_key, old)) & set(map(name_key, new))) == len(old & new)
    assert (*counts, *means) == pytest.approx(PAIRS[name], abs=1e-3)
