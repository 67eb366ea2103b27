"""Every expected value here is worked by hand from the chapter's formulas."""

from dataclasses import replace

import numpy as np
import pytest

from dsgd_transient.claims import bounds, recursions
from dsgd_transient.claims.scenarios import Scenario
from dsgd_transient.claims.transitions import SampledTransitions
from dsgd_transient.networks.building import network

# n = 2, ρ_w = ½, μ = 2, L = 4, σ² = 8, θ = 3, t = ±1.
SCENARIO = Scenario(network([[0.75, 0.25], [0.25, 0.75]]), curvatures=(2.0, 4.0), noise=8.0, horizon=1e3)


def test_constants():
    constants = SCENARIO.constants
    assert (constants.offset, constants.burn_in, constants.central_burn_in) == (24, 384, 6)
    assert (constants.start_error, constants.disagreement) == pytest.approx((4, 40))
    assert constants.rate == pytest.approx(1.8)
    assert constants.uniform_bound == pytest.approx(90 + 1)
    assert constants.mean_bound == pytest.approx(384 * 91 / 2 + (9 + 2.25) / 3 + 20)
    assert constants.consensus_bound == pytest.approx(384**2 * 91)


def test_the_other_branch_of_each_maximum():
    assert replace(SCENARIO.constants, start_error=100).uniform_bound == 100
    # Just above θ = ¾, the pole of Ŵ outweighs K₁²X̂.
    constants = replace(SCENARIO.constants, theta=0.75 + 1e-9)
    assert constants.mean_bound == pytest.approx((3 * (0.5625 + 0.140625) + 11.25) / 4e-9, rel=1e-5)
    assert constants.consensus_bound == pytest.approx(0.375 * 128 / 0.75 * constants.mean_bound / 97, rel=1e-5)


def test_rates_begin_at_the_burn_in():
    (mean, consensus), theorem = bounds.lemma_9_7(SCENARIO), bounds.theorem_9_1(SCENARIO)
    first = theorem.claimed.argmax()
    assert theorem.k[first] == 360
    assert (mean.right[first], consensus.right[first]) == pytest.approx((17495.75 / 384, 91))
    assert theorem.right[first] == pytest.approx(9 / 3.5 / 384 + 37.8 / 384**2 + 14.4 * 91)


@pytest.mark.parametrize(
    ("lemma", "carried", "right"),
    [
        (recursions.lemma_7_2, 9 * 9 / 16, 6 + 1 + 1 / 16),
        (recursions.lemma_9_1, 4, 4 + 1 + 1 / 16),
        (recursions.lemma_9_2, 0, 0.75 * 3),
        (recursions.lemma_9_3, 9 * 5 / 8, 12 + 1 / 16),
        (recursions.lemma_9_4, (1.375 + 1.5) * 2, (8 * 328 / 0.75 + 16) / 256),
        (lambda steps: recursions.lemma_9_4(steps, printed=True), (1.375 + 0.375) * 2, (8 * 328 / 0.75 + 16) / 256),
    ],
)
def test_one_step_bounds(lemma, carried, right):
    values = {"k": 4, "step_size": 1 / 8, "mean": 9, "consensus": 8, "next_mean": 0, "next_consensus": 0, "descent": 2}
    inequality = lemma(
        SampledTransitions("", SCENARIO.constants, **{name: np.array([x]) for name, x in values.items()})
    )
    assert inequality.claimed
    assert inequality.carried == pytest.approx(carried)
    assert inequality.right == pytest.approx(right)
