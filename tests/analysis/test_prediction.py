import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.algorithms.linear import linear_form_if_any
from dsgd_transient.theory.closed_form import predicted
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 8)
LINEAR = [name for name in ALGORITHMS if linear_form_if_any(Trial.of(dt.Quadratic(), RING, name).rule)]
UNEQUAL = dt.Quadratic(curvatures=[1, 2], placement="ordered", curvature_spread=0.5)


def faster(x, gradient, step, mix):
    return mix(x - 1.2 * step * gradient)


@pytest.mark.parametrize(
    ("problem", "topology", "n", "options"),
    [
        (dt.Quadratic(), "ring", 25, {}),
        (dt.Quadratic(curvatures=[1, 5], placement="random"), "grid", 100, {"threshold": 1.5}),
        (dt.Quadratic(placement="identical"), "hypercube", 4096, {"gossip_rounds": 2}),
        (dt.Ridge(), "ring", 100, {"step": {"theta": 5}}),
        (dt.Quadratic(), "ring", 25, {"batch": 16}),
        (dt.Quadratic(), "ring", 25, {"step": {"power": 0.75}}),
        (UNEQUAL, "ring", 32, {}),
        (UNEQUAL, "ring", 32, {"metric": "average"}),
        (UNEQUAL, "ring", 32, {"metric": "objective", "algorithm": "dgd"}),
        (UNEQUAL, "ring", 32, {"algorithm": faster}),
    ],
)
def test_the_closed_form_is_near_the_exact_value(problem, topology, n, options):
    network = dt.network(topology, n)
    exact = dt.transient_time(problem, network, engine="exact", **options).value
    assert dt.predict(problem, network, **options) == pytest.approx(exact, rel=0.003)


@pytest.mark.parametrize("algorithm", LINEAR)
def test_it_holds_for_every_linear_rule_far_above_one_over_the_gap(algorithm):
    options = {"problem": dt.Quadratic(), "network": dt.network("hypercube", 4096), "threshold": 1.01}
    exact = dt.transient_time(**options, algorithm=algorithm, engine="exact").value
    assert dt.predict(**options, algorithm=algorithm) == pytest.approx(exact, rel=0.005)


def test_dsgd_with_a_shared_hessian_is_the_textbook_sum():
    trial = Trial.of(dt.Quadratic(placement="ordered"), dt.network("grid", 16))
    eigenvalues, vectors = np.linalg.eigh(trial.network.matrix)
    modes, pulls = eigenvalues[:-1], (vectors.T @ trial.instance.linear.targets)[:-1]
    found = predicted(trial, threshold=3)
    assert found.heterogeneity == pytest.approx(5 / 2 * np.sum((modes * pulls / (1 - modes)) ** 2), rel=1e-9)
    assert found.noise == pytest.approx(5 / 2 * np.sum(modes**2 / (1 - modes**2)), rel=1e-9)
    assert found.hessians == 0


def test_unequal_hessians_account_for_what_was_simulated_on_the_digits():
    found = predicted(Trial.of(dt.Logistic(split="by_label"), dt.network("grid", 16)), threshold=2)
    assert found.heterogeneity + found.noise < 99_192 < found.total < 106_675


def test_a_rule_that_cancels_heterogeneity_is_left_with_noise():
    found = predicted(Trial.of(UNEQUAL, RING, "edas"), threshold=2)
    assert found.total == found.noise > 0


def test_the_average_has_no_transient_under_a_shared_hessian():
    assert predicted(Trial.of(dt.Quadratic(), RING, metric="average"), threshold=2).total == 0


ONE_ROW_EACH = dt.LeastSquares(data=(np.random.default_rng(0).normal(size=(8, 3)), np.arange(8.0)))


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        (dt.Quadratic(), {"algorithm": "choco"}),
        (dt.Quadratic(), {"algorithm": lambda x, gradient, step, mix: mix(x - 10 * step * gradient)}),
        (dt.Ridge(), {"algorithm": lambda x, gradient, step, mix: mix(x - step * gradient - step**2 * x)}),
        (dt.Quadratic(), {"algorithm": lambda x, gradient, step, mix: x + step**0.25 * (mix(x) - x) - step * gradient}),
        (dt.Quadratic(), {"local_steps": 2}),
        (dt.Quadratic(), {"metric": "worst"}),
        (dt.Quadratic(), {"step": {"constant": 0.01}}),
        (dt.Quadratic(), {"step": {"theta": 0.5}}),
        (UNEQUAL, {"step": {"theta": 0.9}}),
        (ONE_ROW_EACH, {}),
    ],
)
def test_there_is_no_prediction_where_the_derivation_fails(problem, options):
    assert predicted(Trial.of(problem, RING, **options), threshold=2) is None
