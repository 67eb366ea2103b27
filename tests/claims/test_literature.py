"""The literature's ledger on small networks, as it is and with claims made false on purpose."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import cases

from dsgd_transient.algorithms.algorithm import Order
from dsgd_transient.claims import literature
from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.claims.published import PUBLISHED, Progression
from dsgd_transient.engines.choice import suited_engine
from dsgd_transient.networks.building import network
from dsgd_transient.trials.trial import Trial

CLAIMS = {claim.method: claim for claim in PUBLISHED}
RING, STAR = Progression("ring", (16, 32, 64)), Progression("star", (16, 64, 256))


def ledger(monkeypatch, *claims):
    monkeypatch.setattr(literature, "PUBLISHED", [replace(claim, progressions=[RING, STAR]) for claim in claims])
    return LEDGERS["literature"].compute()


@pytest.mark.parametrize(
    ("method", "constants"),
    [
        ("EDAS", [2.03, 2.38, 2.47]),
        ("DSGD, identical data", [1.95, 2.36, 2.47]),
    ],
)
def test_n_over_gap_is_slack_on_rings_and_attained_on_stars(monkeypatch, method, constants):
    frames = ledger(monkeypatch, CLAIMS[method])
    assert tuple(frames) == LEDGERS["literature"].frames
    table, stars = frames["literature"], frames["literature_times"].query("topology == 'star'")
    assert list(table)[:6] == ["method", "source", "topology", "claimed_order", "measured_order", "verdict"]
    assert list(table.verdict) == ["slack", "attained"]
    assert list(table.claimed_order) == pytest.approx([3, 2], abs=0.03)
    assert list(stars.transient_time * stars.gap / stars.n) == pytest.approx(constants, abs=0.006)


@pytest.mark.parametrize(
    ("same_setup", "verdict"), [("yes", "exceeded"), ("unknown", "not_comparable"), ("no", "not_comparable")]
)
def test_a_false_order_is_exceeded_only_in_its_own_setup(monkeypatch, same_setup, verdict):
    false = replace(CLAIMS["DSGD"], other_order=Order(agents=1, gap=1.5), same_setup=same_setup)
    table = ledger(monkeypatch, false)["literature"]
    assert list(table.verdict) == [verdict] * 2 and list(table.measured_order) == pytest.approx([5, 3], abs=0.2)


def test_a_transient_that_vanishes_has_no_order():
    series = cases(lambda n, gap: n**2, topologies=["ring"], sizes=RING.sizes)
    row = literature.judged(CLAIMS["EDAS"], RING, series.assign(transient_time=[9.0, 3, 0]))
    assert np.isnan(row["measured_order"]) and row["verdict"] == "slack"


@pytest.mark.parametrize("claim", PUBLISHED, ids=list(CLAIMS))
def test_only_a_compressed_method_is_simulated(claim):
    trial = Trial.of(claim.problem(ring := network("ring", 8)), ring, {"name": claim.algorithm, **claim.constants})
    assert suited_engine(trial).sampled == ("compressor" in claim.constants)
    assert {progression.topology for progression in claim.progressions} >= {"ring", "grid", "star", "expander"}


def test_a_simulated_order_says_when_its_interval_allows_another_verdict():
    series = cases(lambda n, gap: n**2.7, "simulation", width=1.1, topologies=["ring"], sizes=(16, 64))
    row = literature.judged(CLAIMS["EDAS"], RING, series)
    assert row["measured_order_high"] == pytest.approx(2.7 + 2**0.5 * np.log(1.1) / np.log(4))
    assert (row["verdict"], row["note"]) == ("slack", "its interval also allows attained")
