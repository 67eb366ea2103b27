import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.engines.simulation.estimator import estimate
from dsgd_transient.trials.curves import Curves, Errors, log_grid
from dsgd_transient.trials.metrics import METRICS


def curves_with(ratio, last=10**5):
    steps = log_grid(last)
    central = 1 / (steps + 1)
    return Curves(
        1,
        steps,
        Errors.of(
            np.tile(np.column_stack([central, (ratio(steps) - 1) * central, central]), (4, 1, 1)), METRICS["agents"], 1
        ),
    )


@pytest.mark.parametrize("power", [0.5, 1, 2, 5])
def test_no_rate_of_decay_is_presumed(power):
    assert estimate(curves_with(lambda k: 1 + (5000 / (k + 1e-3)) ** power), 2).value == pytest.approx(5000, rel=0.002)


def test_the_last_crossing_counts_not_the_first():
    found = estimate(curves_with(lambda k: 1 + 3 * (k < 10) + 2 * np.exp(-(np.log((k + 1e-9) / 1000) ** 2))), 2)
    assert found.value == pytest.approx(1000 * np.exp(np.log(2) ** 0.5), rel=0.002)


def test_statuses():
    assert estimate(curves_with(lambda k: 1.5 + 0 * k), 2).status == "no_transient"
    assert estimate(curves_with(lambda k: 2.5 + 0 * k), 2).status == "not_reached"


def test_a_periodic_networks_transient_time_is_whole_periods():
    steps = log_grid(10**4, period=3)
    errors = np.column_stack([1 + 0 * steps, 100 / (steps + 1e-3), 1 + 0 * steps])
    assert (
        estimate(Curves(1, steps, Errors.of(np.tile(errors, (4, 1, 1)), METRICS["agents"], 1)), 2, period=3).value
        == 102
    )


@pytest.mark.parametrize(
    ("problem", "topology", "n", "exact"), [(dt.Quadratic(), "ring", 8, 1360), (dt.Ridge(), "grid", 9, 1036)]
)
def test_bias_and_coverage(problem, topology, n, exact):
    """A quick form of `make calibration`. At 95% coverage, six misses in 30 have a chance of 0.3%."""
    found = [dt.transient_time(problem, dt.network(topology, n), runs=200, seed=seed) for seed in range(30)]
    errors = np.array([each.value for each in found]) / exact - 1
    assert abs(errors.mean()) < 3 * errors.std() / 30**0.5
    assert sum(each.ci_low <= exact <= each.ci_high for each in found) >= 25
    assert np.mean([each.ci_high - each.ci_low for each in found]) / exact < 6 * errors.std()
