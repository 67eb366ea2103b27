"""The settings meet the chapter's assumptions, and cover what the docs say they cover."""

import numpy as np
import pytest

from dsgd_transient.claims import orders, scenarios
from dsgd_transient.claims.transitions import KINDS_OF_OBJECTIVE, Objectives
from dsgd_transient.networks.building import network


def test_every_level_of_every_factor_is_taken():
    taken = scenarios.moment_scenarios()
    networks = {scenario.network for scenario in taken}
    factors = {
        "curvatures": scenarios.CURVATURES,
        "placement": scenarios.PLACEMENTS,
        "noise": scenarios.NOISES,
        "theta": scenarios.THETAS,
        "start": scenarios.STARTS,
    }
    for name, levels in factors.items():
        assert {getattr(scenario, name) for scenario in taken} == set(levels)
    assert len(networks) == len(scenarios.small_networks())
    assert any(each.gap == pytest.approx(1) for each in networks)
    assert any(each.gap < each.laplacian_eigenvalues[1:].min() for each in networks)
    assert all(each.matrix.min() >= 0 for each in networks)


def test_sweeps_move_the_size_and_the_gap_apart():
    sweeps = {sweep.variable: [scenario.network for scenario in sweep.scenarios] for sweep in orders.network_sweeps()}
    assert [each.gap for each in sweeps["n"]] == pytest.approx([1e-4] * 4)
    assert [each.gap for each in sweeps["1/gap"]] == pytest.approx(orders.GAPS)
    assert {each.n for each in sweeps["1/gap"]} == {16}


@pytest.mark.parametrize("kind", KINDS_OF_OBJECTIVE)
def test_objectives_are_strongly_convex_and_smooth(kind):
    rng = np.random.default_rng(0)
    objectives = Objectives.draw(kind, 5, 2.0, 7.0, rng)
    here, there = rng.standard_normal((2, 1000, 5, 2))
    move, change = there - here, objectives.pulls(there) - objectives.pulls(here)
    lengths = np.sum(move**2, axis=2)
    assert (np.sum(move * change, axis=2) / lengths).min() >= 2 - 1e-9
    assert (np.sum(change**2, axis=2) / lengths).max() <= 49 + 1e-9
    assert objectives.biases.sum(axis=0) == pytest.approx([0, 0])
    assert not objectives.pulls(np.zeros((1, 5, 2))).any()


def test_conditional_expectations_match_a_simulated_step():
    rng, star = np.random.default_rng(0), network("star", 4)
    objectives = Objectives.draw("log-cosh terms", 4, 1.0, 3.0, rng)
    state = rng.standard_normal((1, 4, 2))
    noise = rng.standard_normal((50_000, 4, 2)) * np.sqrt(objectives.variances / 2)[:, None]
    after = star.matrix @ (state - 0.5 * (objectives.pulls(state) + objectives.biases + noise))
    centre = after.mean(axis=1, keepdims=True)
    expected = objectives.expected_errors(star, state, np.array([0.5]))
    for exact, part in zip(expected, (centre, after - centre), strict=True):
        samples = np.sum(part**2, axis=(1, 2))
        assert exact[0] == pytest.approx(samples.mean(), abs=4 * samples.std() / len(samples) ** 0.5)
