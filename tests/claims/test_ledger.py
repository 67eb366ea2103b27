"""The ledger on a few of its settings, as it is and with claims made false on purpose."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from latex2mathml.converter import convert

from dsgd_transient.claims import bounds, ledger, orders, recursions, scenarios
from dsgd_transient.claims.constants import Constants
from dsgd_transient.claims.statements import STATEMENTS
from dsgd_transient.claims.transitions import along_curves, from_states, sampled_transitions
from dsgd_transient.claims.verdicts import judge_inequality, judge_order
from dsgd_transient.networks.building import network

RING = network("ring", 8)


@pytest.fixture(scope="module")
def sweeps():
    return {(sweep.variable, sweep.scenarios[0].placement): sweep for sweep in reversed(orders.network_sweeps())}


def test_the_ledger(monkeypatch, sweeps):
    monkeypatch.setattr(scenarios, "STRIDE", 487)
    monkeypatch.setattr(orders, "network_sweeps", lambda: [sweeps["1/gap", "slowest"]])
    table = ledger.ledger()
    assert list(table) == ["claim", "verdict", "tightness", "cases", "statement", "check", "note", "correction"]
    assert list(table.claim) == [
        "lemma 7.2",
        *(f"lemma 9.{number}" for number in range(1, 9)),
        *(f"theorem 9.{number}" for number in range(1, 4)),
        "corollary 9.1",
        "sharpness",
    ]
    assert list(table.claim[table.verdict != "holds"]) == ["theorem 9.3"]
    assert (table.cases > 0).all()
    assert np.isfinite(table.tightness).all()
    notes = table.set_index("claim").note
    assert "Without the correction there is a counter-example (path of 2 agents" in notes["lemma 9.4"]
    assert (table.correction[table.note.str.contains("Without the correction")] != "").all()
    assert notes["theorem 9.3"].startswith("Counter-example: μ = 1, L = 1")
    assert "O(1/n), it holds" in notes["theorem 9.3"]


@pytest.mark.parametrize("claim", STATEMENTS)
def test_statements_convert_to_mathml(claim):
    assert "\\" not in "".join(ElementTree.fromstring(convert(STATEMENTS[claim])).itertext())


@pytest.mark.parametrize(
    ("lemma", "misstated"),
    [
        (recursions.lemma_7_2, {"noise": 0.99}),
        (recursions.lemma_9_1, {"noise": 0.99}),
        (recursions.lemma_9_2, {"convexity": 1.01, "smoothness": 1.01}),
        (recursions.lemma_9_3, {"noise": 0.99}),
        (recursions.lemma_9_4, {"noise": 0.01, "disagreement": 0}),
    ],
)
def test_a_false_one_step_bound_is_caught(lemma, misstated):
    steps = from_states(RING, "a shared Hessian", 1.0, 1.0)
    given = replace(steps.given, **{name: getattr(steps.given, name) * by for name, by in misstated.items()})
    assert judge_inequality([lemma(steps)]).holds
    assert not judge_inequality([lemma(replace(steps, given=given))]).holds


def test_lemma_9_4_as_printed_fails_only_for_unstable_steps():
    printed = [(recursions.lemma_9_4(steps, printed=True), steps) for steps in sampled_transitions()]
    stable = (replace(lemma, claimed=steps.step_size * steps.given.smoothness <= 2) for lemma, steps in printed)
    assert judge_inequality(stable).holds
    assert not judge_inequality(lemma for lemma, _ in printed).holds


def test_a_false_bound_on_exact_moments_is_caught():
    scenario = scenarios.Scenario(network("complete", 2))
    theorem = bounds.theorem_9_1(scenario)
    # U tends to θ²σ²/((2θ − 1)nμ²k), and the bound has 1.5θ − 1 there.
    assert judge_inequality([theorem]).tightness == pytest.approx(3.5 / 5, rel=1e-5)
    assert not judge_inequality([replace(theorem, right=0.69 * theorem.right)]).holds
    recursion = recursions.lemma_9_3(along_curves(scenario))
    row = ledger.Check("lemma 9.3", judge_inequality([replace(recursion, right=recursion.right / 2)]), "").columns()
    assert row["verdict"] == "fails"
    assert 1 < row["tightness"] <= 2
    assert row["note"].startswith("Counter-example: complete of 2 agents")


def test_false_orders_of_the_transient_time_are_caught(sweeps):
    def transient_time(scenario):
        return scenario.transient_time

    linear = judge_order([sweeps["1/gap", "slowest"].growth(transient_time, lambda scenario: 1 / scenario.network.gap)])
    assert not linear.holds
    assert linear.tightness == pytest.approx(2, rel=0.01)
    assert not judge_order([sweeps["1/gap", "identical"].growth(transient_time, orders.claimed_time, lower=True)]).holds


def test_a_false_leading_constant_is_caught(monkeypatch):
    true_rate = Constants.rate.fget
    monkeypatch.setattr(Constants, "rate", property(lambda constants: 0.99 * true_rate(constants)))
    assert not judge_order(orders.theorem_9_2([])).holds


def test_theorem_9_3_fails_by_a_plain_recursion():
    """R(3) = (1 − θ/2)²(1 − θ)²R(1) + O(1/n) at θ = 2.5, where K₂ = 3."""
    growth = next(orders.theorem_9_3(lambda n: 1.0))
    error = ((1 - 2.5) ** 2 + 6.25 / growth.sizes) * (1 - 2.5 / 2) ** 2 + 6.25 / 4 / growth.sizes
    assert growth.values == pytest.approx(9 * (error - 6.25 / 4 / growth.sizes / 3))


def test_each_bound_lies_over_its_curve_from_where_it_is_claimed():
    curves = bounds.bound_curves()
    assert list(curves) == ["step", "quantity", "series", "value"]
    first = curves.groupby("series").step.min().to_dict()
    assert first == {"exact": 0, "lemma 9.5": 0, "lemma 9.7": 959, "theorem 9.1": 959}
    table = curves.pivot(index=["quantity", "step"], columns="series", values="value")
    assert (table.pop("exact") <= table.min(axis=1)).all()
