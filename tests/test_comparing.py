"""Tuned steps, budgets and targets; and the problems that comparisons use."""

import re

import numpy as np
import pytest
from support import published_step

import dsgd_transient as dt

TUNED = {"constant": "tuned"}
ORDERED = dt.Quadratic(placement="ordered", start=1)
RING = dt.network("ring", 8)

# From a search with plain matrix powers: K_T; the best step and the error at 10,000 steps; the steps to 10⁻⁴.
REFERENCE = {
    8: {
        "dsgd": (1531, 6.151e-4, 5.164e-05, 5517),
        "edas": (14, 6.328e-4, 4.306e-05, 4061),
        "dsgt": (23, 6.331e-4, 4.2927e-05, 4031),
    },
    64: {"dsgd": (150567407, 3.042e-4, 0.010062, 194371), "dsgt": (4442, 7.078e-4, 8.5861e-06, 3369)},
}


@pytest.mark.parametrize("n", REFERENCE)
def test_exact_values_match_the_reference(n):
    case = {"problem": ORDERED, "network": dt.network("ring", n), "algorithms": list(REFERENCE[n]), "step": TUNED}
    table = dt.compare(**case, budget=10_000, target=1e-4, engine="exact").table
    times = dt.compare(**case, engine="exact").table.transient_time
    found = np.column_stack([times, table[["step", "error", "steps_to_target"]][:-1]])
    assert found == pytest.approx(np.array(list(REFERENCE[n].values())), rel=0.01)
    assert table.algorithm.iloc[-1] == "sgd" and table.bits_to_target[0] == 64 * table.steps_to_target[0]


def test_centralized_sgd_is_tuned_as_its_closed_form_says():
    steps = np.geomspace(1e-4, 1e-1, 20_000)
    kept = (1 - steps) ** (2 * 1000)
    errors = kept + steps / (2 - steps) / 8 * (1 - kept)
    sgd = dt.compare(ORDERED, RING, ["dsgd"], step=TUNED, budget=1000, engine="exact").table.iloc[-1]
    assert (sgd.step, sgd.error) == pytest.approx((steps[errors.argmin()], errors.min()), rel=5e-3)


def test_simulated_intervals_cover_the_tuned_error_without_bias():
    case = {"problem": ORDERED, "network": RING, "algorithms": ["dsgd"], "step": TUNED, "budget": 300}
    truth = dt.compare(**case, engine="exact").table.error[0]
    rows = [dt.compare(**case, runs=96, seed=seed).table.iloc[0] for seed in range(20)]
    # At a true coverage of 95%, four misses in twenty have a chance of 1.6%.
    assert sum(row.error_low <= truth <= row.error_high for row in rows) >= 17
    assert np.mean([row.error for row in rows]) == pytest.approx(truth, rel=0.05)


def test_a_simulated_tuned_transient_time():
    found = dt.transient_time(ORDERED, RING, step=TUNED, runs=400)
    assert found.ci_low <= 1531 <= found.ci_high < 1.5 * found.ci_low


@pytest.mark.parametrize("engine", ["exact", "simulation"])
def test_a_given_step_counts_to_the_last_time_that_the_error_is_above_the_target(engine):
    """EDAS oscillates without noise. The plain loop is the papers' own matrix form."""
    problem, ring = dt.Quadratic(hessians="graded", start=3, noise_variance=0), dt.network("ring", 16)
    instance = problem(ring, None)
    x, past, errors = np.full((16, 1), instance.optimum + 3), None, []
    for _ in range(3000):
        errors.append(np.mean((x - instance.optimum) ** 2))
        gradient = (np.arange(1, 17) ** 2 / 16)[:, None] * (x - instance.linear.target_rows)
        x, past = published_step("edas", ring.matrix, x, gradient, 0.005, past)
    table = dt.compare(problem, ring, ["edas"], step=0.005, target=1e-6, budget=2000, engine=engine).table
    assert table.steps_to_target[0] == np.flatnonzero(np.array(errors) > 1e-6)[-1] + 1
    assert table.error[0] == pytest.approx(errors[2000], rel=1e-4, abs=1e-25)


def test_an_algorithms_own_step_and_local_steps():
    own = [{"name": "dsgd", "step": 0.01, "local_steps": 2}, "dsgd", {"name": "dsgd", "step": 5}]
    table = dt.compare(ORDERED, RING, own, step=TUNED, budget=100, target=1e-9, engine="exact").table
    alone = dt.simulate(ORDERED, RING, 100, step=0.01, local_steps=2, engine="exact").dsgd_error[100]
    assert table.algorithm.tolist() == ["dsgd step=0.01 local_steps=2", "dsgd", "dsgd step=5", "sgd"]
    assert table.error[0] == pytest.approx(alone) and table.status.tolist() == ["never", "ok", "diverged", "ok"]


@pytest.mark.parametrize("shape", [(5,), (5, 3), (5, 3, 3)])
@pytest.mark.parametrize("metric", ["agents", "objective", "gradient"])
def test_each_agents_own_hessian_against_a_plain_recursion(shape, metric):
    rng, network = np.random.default_rng(0), dt.network("path", 5)
    given = rng.uniform(1, 2, shape) if len(shape) < 3 else (a := rng.normal(size=shape)) @ a.mT + np.eye(3)
    given[0] *= -0.2
    hessians = given if len(shape) == 3 else given.reshape(5, -1, 1) * np.eye(3)
    targets = rng.normal(size=(5, 3))
    optimum = np.linalg.solve(hessians.sum(axis=0), np.einsum("icd,id->c", hessians, targets))

    mixing, blocks = np.kron(network.matrix, np.eye(3)), np.einsum("icd,ij->icjd", hessians, np.eye(5)).reshape(15, 15)
    mean, covariance = np.tile(optimum + 2 / 3**0.5, 5), np.zeros((15, 15))
    for k in range(200):
        size = 1 / (k + 30)
        carry = mixing @ (np.eye(15) - size * blocks)
        mean = carry @ mean + size * mixing @ blocks @ targets.ravel()
        covariance = carry @ covariance @ carry.T + size**2 / 3 * mixing @ mixing.T
    miss, average, mean_hessian = mean - np.tile(optimum, 5), np.tile(np.eye(3), 5) / 5, hessians.mean(axis=0)
    form = {"objective": mean_hessian / 2, "gradient": mean_hessian @ mean_hessian}.get(metric)
    form = np.eye(15) / 5 if form is None else average.T @ form @ average
    expected = np.sum(form * (covariance + np.outer(miss, miss)))

    problem = dt.Quadratic(hessians=given, targets=targets, start=2)
    for engine, tolerance in (("exact", 1e-8), ("simulation", 0.1)):
        settings = {"step": {"scale": 1, "offset": 30}, "metric": metric, "engine": engine}
        assert dt.simulate(problem, network, 200, 2000, **settings).dsgd_error[200] == pytest.approx(
            expected, tolerance
        )


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("penalty", [0, 0.1])
def test_the_nonconvex_term_against_a_plain_loop(penalty, batch):
    """With one row an agent there is no noise."""
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(8, 4)), np.arange(8) % 2
    rows = np.column_stack([features, np.ones(8)]) * (2 * labels - 1)[:, None]

    def gradients(x):
        return -rows / (1 + np.exp(np.sum(rows * x, axis=1)))[:, None] + penalty * x + 0.6 * x / (1 + x**2) ** 2

    x = np.zeros((8, 5))
    for _ in range(50):
        x = RING.matrix @ (x - 0.2 * gradients(x))
    problem = dt.Logistic(features, labels, split="in_order", scale=False, penalty=penalty, nonconvex=0.3)
    curves = dt.simulate(problem, RING, 50, 8, step=0.2, metric="gradient", batch=batch)
    assert curves.dsgd_error[50] == pytest.approx(np.sum(gradients(x.mean(axis=0)).mean(axis=0) ** 2))
    assert curves.mean_error.isna().all()


@pytest.mark.parametrize(
    ("problem", "settings", "words"),
    [
        (dt.Quadratic(), {"step": TUNED, "budget": 10}, "start: 1"),
        (dt.Quadratic(start=1, noise_variance=0), {"step": TUNED}, "Give a budget or a target"),
        (ORDERED, {"budget": 10, "engine": "approximate"}, "early steps"),
        (ORDERED, {"budget": 3, "local_steps": 4}, "less than one period"),
        (ORDERED, {"target": 0}, "^target: must be greater than 0"),
        (dt.Logistic(nonconvex=0.1), {"budget": 10}, "metric: gradient"),
        (dt.Quadratic(hessians=[1, -3] * 4), {"budget": 10}, "positive definite"),
        (dt.Quadratic(hessians=[1, 2]), {"budget": 10}, "hessians for 2 agents"),
    ],
)
def test_refusals(problem, settings, words):
    with pytest.raises(dt.InputError, match=words):
        dt.compare(problem, RING, ["dsgd"], **settings)


def test_the_figure_fits_a_column_and_the_table_names_each_method_once():
    result = dt.compare(ORDERED, RING, ["dsgd", {"name": "edas", "label": "$5 & co"}], step=0.01, budget=400, runs=32)
    ax = result.plot()
    names = [text.get_text() for text in ax.figure.legends[0].get_texts()]
    assert ax.figure.get_figwidth() == 3.4 and names == ["DSGD", r"\$5 & co", "centralized SGD"]
    assert len(ax.collections) == 3
    assert re.findall(r"raggedright (.*?) & ", result.to_latex()) == ["DSGD", r"\$5 \& co", "centralized SGD"]
