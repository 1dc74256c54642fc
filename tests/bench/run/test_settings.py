import pytest
import yaml
from helpers import ROOT

from reform.bench.run.plan import make_plan
from reform.bench.run.selection import Selection
from reform.bench.run.settings import checked


@pytest.fixture(autouse=True)
def baselines(here):
    (here / "baselines").mkdir()


def selection(**changes):
    config = yaml.safe_load((ROOT / "config.yaml").read_text()) | changes
    return Selection(checked(config))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trails": 5}, "'trails'. Did you mean 'trials'"),
        ({"suite": "papr"}, "'paper'"),
        ({"methods": ["reforma"]}, "'reform_a'"),
        ({"datasets": "spambse"}, "'spambase'"),
        ({"datasets": ["colic+share"]}, "'colic.shares'"),
        ({"unlabelled": "heldout"}, "'held_out'"),
        ({"settings": {"svn": {"C": 1}}}, "'svm'"),
        ({"settings": {"anchor": {"neighbors": 5}}}, "'neighbours'"),
        ({"settings": {"two": {"file": "lsvm"}}}, "'lssvm'"),
        ({"extra_datasets": {"mine": {"file": "a.csv", "traget": "y"}}}, "'target'"),
        ({"extra_datasets": {"mine": {"file": "a.csv"}}}, "needs `file` and `target`"),
        ({"compute": ["ancor"]}, "'anchor'"),
        ({"focus": "ancor"}, "'anchor'"),
        ({"focus": "anchor", "methods": "paper"}, "not among"),
        ({"settings": {"svm": {"grid": {"c": [1, 2]}}}}, "'C'"),
        ({"settings": {"svm": {"grid": {"C": 1}}}}, "a list of values"),
        ({"tuning": {"metric": "logloss"}}, "'log_loss'"),
        ({"trials": 0}, "trials: 0 is less"),
        ({"run": "../up"}, "run"),
    ],
)
def test_a_misspelt_setting_is_refused_with_the_nearest_name(changes, message):
    with pytest.raises(ValueError, match=message):
        selection(**changes)


def test_numbers_from_the_command_line_are_numbers():
    settings = {"anchor": {"steps": "2", "transport_weight": "1e-3", "cautious": "false"}}
    expected = {"steps": 2, "transport_weight": 0.001, "cautious": False}
    assert selection(settings=settings).methods["anchor"].settings == expected


def test_a_users_files_change_the_methods_that_may_use_them_and_no_others(here):
    def changed():
        return {name for name, method in selection().methods.items() if method != before[name]}

    for name in ("mine", "yours"):
        (here / f"baselines/{name}.py").write_text("def fit(X, y): pass")
    before = selection().methods
    (here / "baselines/mine.csv").write_text("named after a method, so that method's alone")
    assert changed() == {"mine"}
    (here / "baselines/weights.csv").write_text("any method's")
    assert changed() == {"mine", "yours"}
    (here / "baselines/_rows.py").write_text("# in place of the built-in helper")
    assert changed() == {"mine", "yours", "hfa", "mmdt"}


def test_a_declared_folder_leaves_out_what_the_workflow_writes(here):
    for name in ("data/mine.csv", "data/tables/wine.pickle", "results/paper/table1.csv"):
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).touch()
    (here / "baselines/mine.py").write_text("INPUTS = ['.']")
    local = [name for name in selection().methods["mine"].files if not name.startswith("/")]
    assert local == ["baselines/mine.py", "data/mine.csv"]


def test_a_variant_that_no_longer_fits_its_file_stops_only_its_own_suites(here):
    (here / "baselines/anchor.py").write_text("def fit(X, y): pass")
    assert "anchor" in names("table1")
    with pytest.raises(ValueError, match="setting of anchor_first: 'only'"):
        selection().methods_of("labels", "chains")


def test_each_suite_gets_the_methods_that_fit_it():
    paper, applications = (
        {method.name for method in selection(methods="all").methods_of("table1", suite)}
        for suite in ("paper", "applications")
    )
    assert len(paper) == 21
    assert paper - applications == {"pooled_boost", "new_forest"}
    networks = {"reform_mlp", "mlp_scratch", "mlp_direct"}
    assert applications - paper == networks | {"reform_a_ensemble", "reform_b_ensemble"}


def names(experiment, **changes):
    return [method.name for method in selection(**changes).methods_of(experiment, "paper")]


def test_methods_keep_the_order_given_and_paper_is_its_six():
    six = ["reform_a", "reform_b", "opid", "lssvm_a", "lssvm_ot", "svm"]
    assert names("table1", methods="paper") == six
    assert names("table1", methods=["svm", "anchor", "paper"]) == ["svm", "anchor", *six[:-1]]


def test_the_default_methods_are_the_papers_and_the_users_own(here):
    (here / "baselines/mine.py").write_text("def fit(X, y): pass")
    assert names("table1")[6:] == ["hfa", "anchor", "impute", "mine"]
    assert names("reproduction") == names("table1", methods="paper")
    assert names("reproduction", methods=["mine", "svm"]) == ["svm"]
    assert names("labels") == names("labels", methods="all")


def test_published_settings_replace_the_defaults_but_not_the_configs_own():
    settings = {"reform_a": {"penalty": 5}, "mine": {"file": "lssvm_a"}}
    standardised = selection(settings=settings)
    assert standardised.methods["reform_a"].settings == {"penalty": 5}
    [reproduced] = standardised.get_candidates("reform_a", "reproduction")
    assert reproduced.settings == {"penalty": 30, "rounds": 100}
    published = selection(settings=settings, protocol="published").methods
    assert published["reform_a"].settings == {"penalty": 5, "rounds": 100}
    assert published["mine"].settings == {"penalty": 30}


def test_curves_are_worked_out_only_for_what_is_drawn(here):
    (here / "baselines/mine.py").write_text("def fit(X, y): pass")
    assert names("curves")[6:] == ["anchor", "impute", "mine"]
    figure3 = {"datasets": [], "overlaps": [0.1], "shots": [2], "methods": ["coot"]}
    assert "coot" in names("curves", figure3=figure3)


def test_a_grid_gives_a_candidate_for_each_point_less_what_is_set():
    grid = {"rounds": [1, 2], "penalty": [1, 3, 9]}
    settings = {"reform_a": {"grid": grid}, "one": {"file": "reform_a", "grid": grid, "penalty": 5}}
    found = selection(settings=settings).candidates
    assert len({str(spec.settings) for spec in found["reform_a"]}) == 6
    assert [spec.settings["penalty"] for spec in found["one"]] == [5, 5]


def test_no_method_is_tuned_on_a_dataset_that_is_reported():
    chosen = selection(settings={"svm": {"grid": {"C": [1, 2]}}}, tuning={"suite": "shift"})
    with pytest.raises(ValueError, match="which this run reports"):
        make_plan(chosen, "paper", "paper")
    chosen = selection(
        settings={"stacked": {"grid": {"leaf": [1, 2]}}},
        suites={"mine": ["defects_kc2_pc4"], "other": ["defects_jm1_pc4"]},
        tuning={"suite": "other"},
    )
    with pytest.raises(ValueError, match="'defects_jm1_pc4', from a table which this run"):
        make_plan(chosen, "mine", "mine")
