"""The inequalities of section 9.2, whose constants are all explicit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsgd_transient.claims.scenarios import Scenario
from dsgd_transient.claims.verdicts import Inequality
from dsgd_transient.networks.building import network


def lemma_9_5(scenario: Scenario) -> Inequality:
    errors, n = scenario.errors, scenario.network.n
    return Inequality(str(scenario), n, errors.steps, n * errors.decentralized, scenario.constants.uniform_bound)


def lemma_9_6() -> Iterator[Inequality]:
    """Both sides, in logarithms: the products themselves all start near 1, and then underflow."""
    for first in (3, 4, 5, 10, 100, 1000):
        factors = np.arange(first, first + 1000.0)
        for gamma in 1 + (first / 2 - 1) * np.array([1e-6, 0.01, 0.5, 1 - 1e-6]):
            decay, power = -np.log1p(-gamma / factors).cumsum(), gamma * np.log((factors + 1) / first)
            setting = f"a = {first}, γ = {gamma:g}, in logarithms"
            yield Inequality(setting, 0, factors + 1, power, decay)
            yield Inequality(setting, 0, factors + 1, decay, 2 * power)


def lemma_9_7(scenario: Scenario) -> tuple[Inequality, Inequality]:
    """The bounds on U and on V."""
    errors, constants = scenario.errors, scenario.constants
    return (
        after_burn_in(scenario, errors.mean, constants.mean_bound / shifted(scenario)),
        after_burn_in(scenario, errors.consensus, constants.consensus_bound / shifted(scenario) ** 2),
    )


def theorem_9_1(scenario: Scenario) -> Inequality:
    constants, theta = scenario.constants, scenario.theta
    first = constants.step_noise / (1.5 * theta - 1)
    from_consensus = 6 * theta * constants.condition**2 * constants.consensus_bound / constants.n
    second = (3 * (1.5 * theta - 1) * constants.step_noise + from_consensus) / (1.5 * theta - 2)
    return after_burn_in(scenario, scenario.errors.mean, first / shifted(scenario) + second / shifted(scenario) ** 2)


def shifted(scenario: Scenario) -> np.ndarray:
    """k̃ = k + K."""
    return scenario.errors.steps + scenario.constants.offset


def after_burn_in(scenario: Scenario, left: np.ndarray, right: np.ndarray) -> Inequality:
    claimed = shifted(scenario) >= scenario.constants.burn_in
    return Inequality(str(scenario), scenario.network.n, scenario.errors.steps, left, right, claimed=claimed)


def bound_curves() -> pd.DataFrame:
    """U and V for the hard instance on a ring of 16, and each bound over the steps where it is claimed.

    The columns are `step`, `quantity`, `series` and `value`. Lemma 9.5 bounds nU + V, and so each of the two.
    """
    scenario = Scenario(network("ring", 16))
    steps, uniform = scenario.errors.steps, scenario.constants.uniform_bound
    (mean, consensus), theorem = lemma_9_7(scenario), theorem_9_1(scenario)
    curves = {
        ("U", "exact"): (scenario.errors.mean, True),
        ("U", "lemma 9.5"): (uniform / scenario.network.n, True),
        ("U", "lemma 9.7"): (mean.right, mean.claimed),
        ("U", "theorem 9.1"): (theorem.right, theorem.claimed),
        ("V", "exact"): (scenario.errors.consensus, True),
        ("V", "lemma 9.5"): (uniform, True),
        ("V", "lemma 9.7"): (consensus.right, consensus.claimed),
    }
    table = pd.concat(
        pd.DataFrame({"step": steps, "quantity": quantity, "series": series, "value": values, "claimed": claimed})
        for (quantity, series), (values, claimed) in curves.items()
    )
    return table[table.pop("claimed")].reset_index(drop=True)
