"""report.html in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from made_up_run import compiled, made_up_cells, made_up_run
from scipy.stats import ttest_rel

from reform.bench.present import outputs

sync_api = pytest.importorskip("playwright.sync_api")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.skipif(not BROWSER, reason="needs Chromium"),
    pytest.mark.workflow,
]

PHONE = {"width": 390, "height": 800}
DATASETS = [f"table_{number}" for number in range(8)]
# On table_0, coot's lead over SVM has p = 0.02 over these three trials. Elsewhere it has none.
WOBBLE = [-0.01, 0, 0.01]


def scores(accuracy, log_loss, wobble=0, **marks):
    def of(dataset, count, trial):
        gain = wobble * (WOBBLE[trial] + 0.04 * (dataset == "table_0"))
        noise = WOBBLE[trial] + DATASETS.index(dataset) / 100
        loss = log_loss * (1 + noise) / (1 + count) ** 0.1
        return {"accuracy": accuracy + gain + noise, "log_loss": loss, **marks}

    return of


METHODS = {
    "svm": scores(0.6, 0.3, shipped=True),
    "coot": scores(0.6, 0.5, wobble=1),
    "impute": scores(0.7, 0.6),
    "hfa": scores(0.7002, 0.7),
    "anchor": scores(0.8, 0.4),
}


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    drawn = {name: METHODS[name] for name in ("svm", "anchor")}
    picky = {"picky": scores(0.9, 0.1, chosen=True)}
    with pytest.MonkeyPatch.context() as monkeypatch:
        run = made_up_run(
            monkeypatch,
            tmp_path_factory.mktemp("report"),
            table1=made_up_cells(METHODS, DATASETS),
            overlap=made_up_cells(drawn, DATASETS[:1], overlaps=[0.1, 0.3]),
            shots=made_up_cells(drawn, DATASETS[:1], [2, 4]),
            labels=made_up_cells(METHODS | picky, DATASETS, [0, 20, 100], axis="labels"),
        )
        outputs.report(run)
    return (run.folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def watched_tab(browser):
    """One tab of a phone's width serves every test, since opening one is slow."""
    tab, problems = browser.new_page(viewport=PHONE, offline=True), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: request.url.startswith("file:") or problems.append(request))
    return tab, problems


@pytest.fixture
def tab(watched_tab):
    """It fails a test on any error of the script, or request to the network."""
    tab, problems = watched_tab
    problems.clear()
    yield tab
    tab.goto("about:blank")
    tab.set_viewport_size(PHONE)
    assert problems == []


@pytest.fixture
def page(tab, address):
    tab.goto(address)
    return tab


def headline(page):
    return page.locator("#headline strong").inner_text()


def board(page):
    return page.locator("[data-key=board]:visible")


def listed(page):
    return [text[2:] for text in board(page).locator("tbody th:visible").all_inner_texts()]


def bold(page):
    rows = board(page).locator("tr:visible:has(td:nth-child(2).best) th")
    return [text[2:] for text in rows.all_inner_texts()]


def hide(page, *names):
    page.click("#choice summary")
    for name in names:
        page.get_by_role("checkbox", name=name).uncheck()
    page.click("#choice summary")


def compared(page):
    return page.input_value("#first"), page.input_value("#second")


def test_the_headline_the_bold_and_the_pair_follow_the_metric(page):
    assert (headline(page), bold(page)) == ("Accuracy: Anchor leads HFA.", ["Anchor"])
    assert compared(page) == ("anchor", "hfa")
    page.select_option("#metric", "log_loss")
    assert (headline(page), bold(page)) == ("Log loss: SVM* leads Anchor.", ["SVM*"])
    assert compared(page) == ("svm", "anchor")
    assert page.inner_text("#pair-summary").startswith("Log loss")


def test_the_headline_the_bold_and_the_pair_follow_the_chosen_methods(page):
    hide(page, "Anchor", "HFA")
    assert (headline(page), bold(page)) == ("Accuracy: impute leads coot.", ["impute"])
    assert page.locator("[data-key=datasets]:visible tr:has-text('impute') .best").count() == 9
    assert page.locator("#first option").all_inner_texts() == ["SVM*", "coot", "impute"]
    assert compared(page) == ("impute", "coot")


def test_a_lead_that_reads_as_zero_or_is_uncertain_makes_nobody_best(page):
    hide(page, "Anchor")
    assert headline(page) == "Accuracy: HFA and impute are level."
    assert bold(page) == ["HFA", "impute"]
    hide(page, "HFA", "impute")
    assert headline(page) == "Accuracy: no clear difference between coot and SVM*."


def test_a_win_needs_the_corrected_p(page):
    page.select_option("#first", "coot")
    page.select_option("#second", "svm")
    verdict, lead, p, holm = page.locator("#pair tbody tr").first.locator("td").all_inner_texts()
    expected = ttest_rel(np.add(WOBBLE, 0.04), [0] * 3).pvalue
    assert (float(p), float(holm)) == pytest.approx((expected, 8 * expected), abs=1e-4)
    assert (verdict, lead, float(p) < 0.05) == ("no clear difference", "+0.040", True)
    assert "the paper's t-test" in page.inner_text("#comparison")
    page.select_option("#second", "anchor")
    assert page.locator("#pair td").first.inner_text() == "loses"


def test_a_view_survives_back_and_can_be_linked_to(page, browser, tmp_path):
    page.select_option("#setting", "20")
    page.select_option("#metric", "log_loss")
    hide(page, "SVM")
    page.select_option("#second", "coot")
    board(page).get_by_role("button", name="Milliseconds").click()

    def seen(page):
        menus = [page.input_value(menu) for menu in ("#setting", "#metric")]
        unchecked = page.locator("#choice input:not(:checked)").count()
        return menus, unchecked, headline(page), listed(page), compared(page)

    before, link = seen(page), page.url
    assert before[:2] == (["20", "log_loss"], 1)
    assert before[3] == ["coot", "impute", "HFA", "Anchor", "picky†"]
    (tmp_path / "elsewhere.html").write_text("")
    page.goto((tmp_path / "elsewhere.html").as_uri())
    page.go_back()
    assert seen(page) == before
    with browser.new_page() as other:
        other.goto(link)
        assert seen(other) == before


def test_a_link_with_unknown_choices_shows_the_usual_view(tab, address):
    tab.goto(f"{address}#metric=gone&setting=7&hide=nobody&first=x&sort+board=%3Cimg%3E")
    assert headline(tab) == "Accuracy: Anchor leads HFA."


@pytest.mark.parametrize(
    ("metric", "best"), [("accuracy", "descending"), ("log_loss", "ascending")]
)
def test_the_sort_arrow_agrees_with_the_order(page, metric, best):
    page.select_option("#metric", metric)
    heading, orders = board(page).locator("th:has-text('Mean')"), []
    for _ in range(2):
        means = list(map(float, board(page).locator("tbody td:nth-child(2)").all_inner_texts()))
        orders.append(heading.get_attribute("aria-sort"))
        assert means == sorted(means, reverse=orders[-1] == "descending")
        heading.click()
    assert orders[0] == best != orders[1]


def test_figure_3_has_its_name_a_caption_and_bands(page):
    assert page.locator("h2:visible", has_text="Figure 3").inner_text() == "Figure 3: Accuracy"
    assert "one standard error" in page.locator(".caption:visible").inner_text()
    chart = page.locator(".chart:visible").first
    assert chart.locator("polygon").count() == chart.locator("polyline").count() == 2


def test_methods_with_no_curve_get_a_sentence_and_no_blank_chart(page):
    chart = page.locator(".chart:visible").first
    assert "Not drawn here: coot, impute, HFA." in chart.inner_text()
    hide(page, "SVM", "Anchor")
    assert not chart.locator("svg").is_visible()
    assert "No chosen method has these scores" in chart.inner_text()


def test_a_table_that_is_cut_says_that_it_scrolls(page):
    hint = page.locator(".wide:has([data-key=datasets]):visible .hint")
    assert hint.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.set_viewport_size({"width": 1280, "height": 800})
    sync_api.expect(page.locator(".wide:has([data-key=board]):visible .hint")).to_be_hidden()


def test_labels_open_with_the_verdict_and_a_method_that_chose_is_no_rival(page):
    page.select_option("#setting", "20")
    assert headline(page) == "Loss: picky† leads SVM*."
    assert bold(page) == ["SVM*"]
    verdict = page.locator(".leads:visible tr", has_text="Anchor").nth(1).locator("td")
    lead = f"{100 * np.log(0.3 / 0.4):.1f}"
    assert verdict.all_inner_texts() == ["20", "8", "SVM*", lead, f"{lead} to {lead}", "under 1×"]
    assert "Shipped scores" in page.inner_text("body")
    assert board(page).locator("tfoot").inner_text().split()[:3] == ["base", "rate", "0.562"]
    assert board(page).locator("tr", has_text="SVM").inner_text().split()[4:6] == ["12", "202"]


def test_the_focus_is_the_headlines_subject_and_stands_out(tab, monkeypatch, tmp_path):
    outputs.report(
        made_up_run(monkeypatch, tmp_path, "coot", table1=made_up_cells(METHODS, DATASETS))
    )
    tab.goto((tmp_path / "report.html").as_uri())
    assert headline(tab) == "Accuracy: coot trails Anchor."
    assert tab.locator(".chart:visible .focus title").all_text_contents() == ["coot"]


HOSTILE = r"""</script><img src=x onerror="document.title='run'"> $\bad_{λ}^% & 季"""
CONFIG = f"""
methods: [svm, "<i>a_b&c%", anchor]
settings:
  "<i>a_b&c%":
    file: svm
    C: 0.01
    title: |-
      {HOSTILE}
labels: {{budgets: [0, 20], overlaps: [0.5]}}
"""


def test_a_real_run_with_names_that_hold_html_and_latex(bench, tab):
    bench.write("mine.yaml", CONFIG)
    bench.config = {"suite": "builtin", "trials": 2, "datasets": "[wine]"}
    for target in ("table1", "labels"):
        bench.run(target, flags=["--configfile", "mine.yaml"])
    results = bench.folder / "results/builtin"
    tab.goto((results / "report.html").as_uri())
    mean = bench.trials().query("method == 'anchor'")["accuracy"].mean()
    assert f" {mean:.3f}" in tab.inner_text("#headline").split("means are")[1].split("The lead")[0]
    assert "One table gives no interval" in tab.inner_text("#headline")
    assert HOSTILE in listed(tab)
    assert "C=0.01" in tab.inner_text("dl")
    tab.select_option("#second", label=HOSTILE)
    tab.select_option("#setting", "20")
    tab.reload()
    assert HOSTILE in tab.inner_text("#pair-summary")
    assert (tab.title(), tab.locator("img, i").count()) == ("reform benchmark: builtin", 0)
    assert pd.read_csv(results / "table1.csv").columns[3] == "svm"
    compiled(results, ["table1", "ablation", "verdict", "labels_accuracy", "labels_accuracy_20"])
