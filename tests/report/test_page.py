"""The report's sentences, on made-up results whose truth is known."""

import html
import re
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from made_up import cases, one, the_law, together

from dsgd_transient.analysis.results import Results
from dsgd_transient.analysis.tables import REPORT_FILES, TABLES, table_names
from dsgd_transient.errors import InputError
from dsgd_transient.plots.catalogue import KINDS
from dsgd_transient.report.formats import table_files
from dsgd_transient.report.page import HEADINGS, Provenance, report_files
from dsgd_transient.trials.estimates import Status


def report(table, **more):
    files = report_files(Results(table, **more), [], Provenance(0, "seed: 0", {"numpy": "1.2.3"}, "abc"))
    assert tuple(files) == REPORT_FILES
    return {name: content.decode() for name, content in files.items()}


def words(table):
    """The page's sentences, without its tables and markup."""
    body = re.sub(r"<(style|details).*?</\1>", "", report(table)["report.html"], flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<.*?>", "", body.replace("<sub>", "_"))).split())


def endless(table):
    table.loc[0, ["status", "transient_time"]] = "never", np.nan
    return table


@pytest.mark.parametrize(
    ("table", "lead"),
    [
        (cases(), "It replicates."),
        (cases(engine="simulation"), "It replicates."),
        (cases(lambda n, gap: n / gap), "It does not replicate."),
        (cases(lambda n, gap: n**1.3 / gap**2), "It does not replicate."),
        (endless(cases()), "It does not replicate."),
        (cases(sizes=(9, 12, 16)), "These results do not decide it."),
        (together(cases(), cases(lambda n, gap: 2 * the_law(n, gap), "simulation")), "These results do not decide it."),
    ],
)
def test_the_verdict_follows_the_data(table, lead):
    assert re.findall(r"\*\*(.*?)\*\*", report(table)["verdict.md"])[1] == lead


def test_the_verdict_quotes_the_data():
    text = report(together(cases(), cases(engine="simulation", width=1.055, sizes=(9, 16, 36))))["verdict.md"]
    assert "exponents of n and 1/gap are 1.00 and 2.00" in text
    assert "9 networks of up to 36 agents, each to within ±6%" in text
    assert "covers the exact value in 9 of 9" in text
    assert "body was not consulted" in text


@pytest.mark.parametrize(
    "other",
    [
        {"algorithm": "edas", "algorithm_name": "edas", "algorithm_label": "EDAS"},
        {"builtin": False},
        {"metric": "worst"},
        {"modal": False},
        {"step_power": np.nan, "step": "0.01"},
        {"predicted": np.nan},
        {"heterogeneity": 0.0},
        {"problem": "ridge", "placement": "ordered"},
    ],
    ids=str,
)
def test_only_the_hard_instance_can_refute_the_paper(other):
    assert "replicat" not in words(cases(lambda n, gap: n / gap, **other))


@pytest.mark.parametrize(
    ("power", "options", "said", "unsaid"),
    [
        (0.5, {}, "holds there, and is slack", "violat"),
        (1.5, {}, "which violates the bound", "slack"),
        (1.5, {"sizes": (9, 12, 16)}, "only if it goes on", "which violates"),
        (1.5, {"modal": False}, "not known to cover this set-up", "violat"),
        (1.5, {"noise": lambda table: 9 / table.n}, "rises by a factor of 44.4", "which violates"),
        (1.0, {}, "grows as n/gap² on the ring", "slack"),
    ],
)
def test_slack_is_told_from_violated(power, options, said, unsaid):
    text = words(cases(lambda n, gap: (n / gap**2) ** power, topologies=["ring"], **options))
    assert said in text
    assert unsaid not in text


def test_one_network_of_a_users_own():
    own = one(
        1000, "simulation", "campus", family="", read="campus.csv: 16 agents, 20 links", note="The step is short."
    )
    text = words(own.assign(algorithm="edas", algorithm_name="edas", algorithm_label="EDAS", metric="worst"))
    assert "It runs EDAS on “campus” (16 agents)" in text
    assert "the error is the squared error of the worst agent" in text
    assert "K_T is 1,000 [909, 1,100]." in text
    assert "campus.csv: 16 agents, 20 links." in text
    assert "The step is short." in text
    assert "DSGD" not in text


@pytest.mark.parametrize("status", [status for status in get_args(Status) if status not in ("ok", "no_transient")])
def test_nothing_measured(status):
    lacking = {"status": status, "ranked": True, "time": lambda n, gap: np.nan}
    table = together(cases(**lacking), cases(engine="simulation", **lacking))
    text = words(table)
    assert "In every case the " in text
    assert not re.search(r"\bnan\b|K_T (is|runs from|grows) \d|quickest", text)
    for name, derived in Results(table).tables.items():
        assert len(table_files(name, derived)) == 3


def test_statuses_that_differ_or_claim_nothing_are_said():
    simulated = together(one(1818, "simulation"), one(np.nan, "simulation", "grid", status="not_reached"))
    text = words(together(simulated, one(np.nan, status="never"), one(1e9, topology="grid")))
    assert "agree in 0 of 1 case" in text
    assert "In 1 case they differ in status" in text
    assert "In 1 case one of them claims nothing" in text


def test_a_ranking_says_its_ties_and_its_targets():
    table = together(
        *(one(time, topology=name, ranked=True) for name, time in {"ring": 9, "star": 5, "grid": 5}.items())
    )
    assert "in the worst case" in words(table)
    assert "the grid and the star (tied); the ring." in words(table)


def test_names_stay_text():
    files = report(one(5, entry="<b>my K_T</b> *x*", builtin=False, algorithm_label="K_T & co"))
    assert "“&lt;b&gt;my K_T&lt;/b&gt; *x*”" in files["report.html"]
    assert "“K_T &amp; co”" in files["report.html"]
    assert "<i>K<sub>T</sub></i> is 5." in files["report.html"]
    assert files["verdict.md"].startswith(r"**Experiment “\<b>my K_T\</b> \*x\*”")


def test_the_page_credits_the_versions_that_it_is_given():
    assert "numpy 1.2.3" in report(one(5))["report.html"]


def test_every_table_and_figure_has_a_section():
    assert {each.section for each in [*TABLES.values(), *KINDS]} <= set(HEADINGS)


RELEASED = {
    "transient_times": "experiment algorithm engine topology weights n gap transient_time ci_low ci_high status",
    "fits": "experiment algorithm engine topology slope slope_low slope_high constant points "
    "constant_low constant_high",
    "orders": "experiment algorithm engine topology order order_low order_high published points",
    "setups": "experiment algorithm engine topology n problem step_scale step_offset heterogeneity noise "
    "data scaling curves",
    "agreement": "experiment algorithm topology n transient_time ci_low ci_high exact z agrees",
    "prediction": "experiment algorithm topology n engine transient_time ci_low ci_high predicted ratio",
    "sensitivity": "study varied level algorithm topology n engine transient_time ci_low ci_high predicted",
    "topologies": "experiment algorithm topology n role engine gap messages transient_time ci_low ci_high",
} | dict.fromkeys(
    ["joint_fits", "headline"],
    "experiment algorithm engine sizes constants n_exponent n_exponent_low n_exponent_high "
    "gap_exponent gap_exponent_low gap_exponent_high decades points",
)


def test_tables_keep_their_released_columns_and_name_the_metric():
    table = together(cases(), cases(engine="simulation")).assign(ranked=True, level=2.0, varied="threshold")
    tables = Results(table).tables
    assert list(tables) == table_names(table) == list(TABLES)
    for name, derived in tables.items():
        assert " ".join(derived).startswith(RELEASED.get(name, ""))
        assert set(derived.metric) == {"agents"}


def test_results_narrow_to_some_experiments():
    results = Results(together(cases(entry="a"), cases(entry="b")), extra={"claims": pd.DataFrame()})
    assert set(results.only(["b"]).tables["fits"].experiment) == {"b"}
    assert "claims" in results.only("a").tables
    with pytest.raises(InputError, match="Use a, b"):
        results.only(["c"])


def test_a_baseline_is_told_once_and_without_the_constant_that_it_lacks():
    def variant(inertia):
        shared = {"experiment": f"e {inertia}", "varied": "algorithm.inertia", "setting": inertia}
        own = {"algorithm": "mine", "algorithm_name": "mine", "algorithm_label": "Mine", "builtin": False}
        return together(one(70, baseline=True, note="Mind this.", **shared), one(100 * float(inertia), **shared, **own))

    text = words(together(variant("0.5"), variant("9e-1")))
    assert "K_T is 70 for DSGD; 50 for “Mine” with the inertia set to 0.5; 90 for “Mine” with" in text
    assert "set to 9e-1. Mind the note on 1 case." in text
    assert "Experiment “e”, for DSGD. Mind this." in text


def test_the_closed_forms_largest_miss_is_not_rounded_below_its_median():
    text = words(cases(lambda n, gap: 1.000246 * the_law(n, gap)))
    assert "0.025% in the median and by 0.025% at most" in text
