"""The report, on made-up results whose truth is known."""

import html
import re
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from made_up import cases, one, the_law, together
from support import ROOT

from dsgd_transient.analysis.results import Results
from dsgd_transient.analysis.tables import TABLES, table_names
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.config import read_configs
from dsgd_transient.pipeline.publication import Publication
from dsgd_transient.pipeline.study import Study
from dsgd_transient.report.extensions import EXTENSIONS, extensions_of
from dsgd_transient.report.formats import table_files
from dsgd_transient.report.page import Provenance, Report
from dsgd_transient.trials.estimates import Status


def report(table):
    return Report(Results(table), [], Provenance(0, "seed: 0", {"numpy": "1.2.3"}, "abc"))


def words(table):
    """The page without its markup."""
    body = re.sub(r"<style.*?</style>", "", report(table).html(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", body)).split())


def endless(table):
    table.loc[0, ["status", "transient_time"]] = "never", np.nan
    return table


@pytest.mark.parametrize(
    ("table", "lead"),
    [
        (cases(), "The claim replicates"),
        (cases(engine="simulation"), "The claim replicates"),
        (cases(lambda n, gap: n / gap), "The claim does not replicate"),
        (cases(lambda n, gap: n**1.3 / gap**2), "The claim does not replicate"),
        (endless(cases()), "The claim does not replicate"),
        (cases(sizes=(9, 12, 16)), "The claim is not decided"),
        (together(cases(), cases(lambda n, gap: 2 * the_law(n, gap), "simulation")), "The claim is not decided"),
    ],
)
def test_the_verdict_follows_the_data(table, lead):
    text = report(table).verdict_markdown()
    assert text.startswith(f"**{lead}** on a hard instance of our own; the paper's body was not consulted")
    assert len(text.split()) <= 150


def test_the_verdict_quotes_the_data():
    text = report(together(cases(), cases(engine="simulation", sizes=(9, 16, 36)))).verdict_markdown()
    assert "lies between 3.00 and 3.00" in text and "exponents of n and 1/gap are 1.00 and 2.00" in text
    assert "covers the exact value on 9 of 9" in text


def test_the_article_states_its_method_and_links_its_parts():
    page = report(cases()).html()
    parts = re.findall(r'<h2 id="(.*?)"', page)
    assert parts[:4] == ["claim", "method", "result", "verdict"] and re.findall(r'href="#(.*?)"', page) == parts
    assert "α = 3/(k + 6)" in page and "lazy" in page and page.count("<math") == 4
    assert "lazy" not in words(cases(weights="metropolis"))


def test_each_extension_was_written_for_the_default_config():
    written = read_configs([ROOT / "config.yaml"])

    def digests(values):
        study = Study(values, written.folder)
        return Publication(study, "figures", list(study.experiments), []).digests

    now = digests(written.values)
    assert {each.experiment: each.digest for each in EXTENSIONS}.items() <= now.items(), now
    assert extensions_of(digests(written.values | {"seed": 1})) == EXTENSIONS
    changed = [experiment | {"threshold": 3} for experiment in written.values["experiments"]]
    assert extensions_of(digests({"experiments": changed})) == []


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


def test_one_network_of_a_users_own():
    own = one(1000, "simulation", "campus", family="", read="campus.csv: 16 agents", note="The step is short.")
    own = own.assign(algorithm="edas", algorithm_name="edas", metric="worst")
    assert table_names(own) == ["transient_times", "prediction", "setups"]
    for text in ("squared error of the worst agent", "1,000 [909, 1,100]", "campus.csv: 16", "The step is short."):
        assert text in words(own)


@pytest.mark.parametrize("status", [status for status in get_args(Status) if status not in ("ok", "no_transient")])
def test_nothing_measured(status):
    lacking = {"status": status, "ranked": True, "time": lambda n, gap: np.nan}
    table = together(cases(**lacking), cases(engine="simulation", **lacking))
    assert status in words(table) and not re.search(r"\bnan\b", words(table))
    for name, derived in Results(table).tables.items():
        assert len(table_files(name, derived)) == 3


def test_names_stay_text():
    page = report(one(5, entry='<h2 id="x">my K_T</h2><nav></nav>', note="<b>")).html()
    assert "&lt;h2 id=&#34;x&#34;&gt;my K_T&lt;/h2&gt;" in page and "<b>" not in page and 'href="#x"' not in page


def test_the_page_credits_the_versions_that_it_is_given():
    assert "numpy 1.2.3" in report(one(5)).html()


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
    assert list(tables) == table_names(table) == [name for name in TABLES if name != "comparison"]
    for name, derived in tables.items():
        assert " ".join(derived).startswith(RELEASED.get(name, ""))
        assert set(derived.metric) == {"agents"}


def test_results_narrow_to_some_experiments():
    results = Results(together(cases(entry="a"), cases(entry="b")), extra={"claims": pd.DataFrame()})
    assert set(results.only(["b"]).tables["fits"].experiment) == {"b"}
    assert "claims" in results.only("a").tables
    with pytest.raises(InputError, match="Use a, b"):
        results.only(["c"])
