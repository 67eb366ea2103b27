import networkx as nx
import numpy as np
import pytest
from support import ALGORITHMS, REFERENCE, published_step, random_network

import dsgd_transient as dt
from dsgd_transient.engines.exact.engine import exact_curves
from dsgd_transient.model.trial import Trial


def dense_errors(name, w, problem, targets, scale, offset, steps):
    """R′ and R from the second moments of (X, the two remembered arrays, 1), one step at a time."""
    n, ridge = len(w), problem.kind == "ridge"
    if ridge:
        s, r = problem.feature_range**2 / 3, problem.feature_range
        kinds = [(2 * (s + problem.penalty), 2 * s, problem.dim)]
        variance, coupling = 4 * problem.noise_variance * s, 4 * (r**4 / 5 + (problem.dim - 2) * s**2)
    else:
        kinds = [(h, h, 1) for h in problem.curvatures]
        variance, coupling = problem.noise_variance / len(kinds), 0
    # Rows of the identity stand for the variables, so the published update returns its own matrix.
    x, first, second, one, noise = np.split(np.eye(4 * n + 1), [n, 2 * n, 3 * n, 3 * n + 1])

    def run(name, w, start):
        errors = np.zeros(steps + 1)
        for h, pull, count in kinds:
            state = np.concatenate([start, np.zeros(2 * n), [1], np.zeros(n)])
            moments, miss, error = (
                np.outer(state, state),
                x - targets[:, None] * one,
                x - pull / h * targets.mean() * one,
            )
            for k in range(steps + 1):
                errors[k] += count * np.sum(error @ moments * error) / n
                moments[-n:, -n:] = np.diag(variance + coupling * np.sum(miss @ moments * miss, axis=1))
                gradient = h * x - pull * targets[:, None] * one + noise
                new, past = published_step(name, w, x, gradient, scale / (k + offset), (first, second) if k else None)
                change = np.vstack([new, *(past or (first, second)), one, 0 * noise])
                moments = change @ moments @ change.T
        return errors

    start = np.zeros(n) if ridge else targets
    return run(name, w, start), run("dsgd", np.full((n, n), 1 / n), np.full(n, start.mean()))


def check_against_dense(name, network, problem, step, threshold, rounds=1, steps=1500):
    trial = Trial.of(problem, network, name, step=step, gossip_rounds=rounds)
    w = np.linalg.matrix_power(network.matrix, rounds)
    own, central = dense_errors(
        name, w, problem, trial.instance.linear.targets, trial.schedule.scale, trial.schedule.offset, steps
    )
    curves = exact_curves(trial, np.arange(steps + 1.0))
    assert curves.decentralized[0] == pytest.approx(own, rel=1e-7, abs=1e-13)
    assert curves.centralized[0] == pytest.approx(central, rel=1e-7, abs=1e-13)
    expected = max(np.flatnonzero(own > threshold * central + 1e-13), default=-1) + 1
    options = {"algorithm": name, "step": step, "gossip_rounds": rounds, "threshold": threshold}
    found = dt.transient_time(problem, network, engine="exact", **options)
    assert min(found.value, steps + 1) == expected
    return found


@pytest.mark.parametrize(("problem", "topology", "weights", "n", "gap", "expected"), REFERENCE)
def test_reference_values(problem, topology, weights, n, gap, expected):
    found = dt.transient_time(problem, dt.network(topology, n, weights=weights), engine="exact")
    assert abs(found.value - expected) <= 1
    assert found.status == ("ok" if expected else "no_transient")


@pytest.mark.parametrize(("name", "expected"), [("edas", [69, 334, 1451, 6013]), ("dsgt", [37, 216, 1074, 5045])])
def test_reference_values_of_other_algorithms(name, expected):
    rings = [dt.network("ring", n) for n in (8, 16, 32, 64)]
    assert [dt.transient_time(dt.Quadratic(), ring, algorithm=name, engine="exact").value for ring in rings] == expected


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize("seed", range(6))
def test_random_settings_match_a_dense_recursion(seed, name):
    rng = np.random.default_rng([seed, ALGORITHMS.index(name)])
    if seed % 2:
        problem = dt.Ridge(dim=rng.integers(1, 6), penalty=rng.uniform(0.3, 1), placement="random")
    else:
        problem = dt.Quadratic(curvatures=rng.uniform(0.5, 2, 2), noise_variance=rng.uniform(1, 5), placement="random")
    step = {"scale": rng.uniform(2, 8), "offset": rng.uniform(30, 60)}
    check_against_dense(
        name, random_network(rng, int(rng.integers(3, 7))), problem, step, rng.uniform(1.2, 4), 1 + seed // 4
    )


@pytest.mark.parametrize("problem", [dt.Quadratic(), dt.Ridge()])
@pytest.mark.parametrize(
    "network",
    [
        dt.network(nx.complete_bipartite_graph(3, 3), weights="metropolis"),
        dt.network([[0.01, 0.99], [0.99, 0.01]]),
        dt.network("complete", 5, weights="metropolis"),
        dt.network("torus", 9),
    ],
    ids=["negative eigenvalue", "nearly periodic", "gap of 1", "torus"],
)
def test_extreme_spectra_match_a_dense_recursion(network, problem):
    check_against_dense("dsgd", network, problem, None, 2)


def test_no_transient():
    network = dt.network("complete", 5, weights="metropolis")
    assert check_against_dense("dsgd", network, dt.Quadratic(placement="identical"), None, 2).status == "no_transient"


def test_a_late_start_of_the_transient_is_not_missed():
    """While SGD is still far from the optimum, the ratio stays near 1."""
    problem, step = dt.Ridge(dim=1), {"scale": 2, "offset": 3000}
    ring = dt.network("ring", 8)
    found = dt.transient_time(problem, ring, step=step, engine="exact", threshold=1.01)
    ratio = found.curves.dsgd_error / found.curves.sgd_error
    assert ratio[:100].max() < 1.01 and found.value > 3000
    assert ratio[ratio.index >= found.value].max() <= 1.01 < ratio[ratio.index < found.value].iloc[-1]


def test_the_constant_tends_to_two_theta_minus_one():
    ring = dt.network("ring", 2000)
    found = dt.transient_time(dt.Quadratic(), ring, step={"theta": 4}, engine="exact")
    assert found.value * ring.gap**2 / ring.n == pytest.approx(7, rel=1e-4)


def test_a_rule_that_never_catches_up_has_no_transient_time():
    def shrinking(x, gradient, step, mix):
        return mix((1 - step / 10) * x - step * gradient)

    found = dt.transient_time(dt.Ridge(), dt.network("ring", 5), algorithm=shrinking, engine="exact")
    assert found.status == "not_reached" and np.isnan(found.value)
    # It minimises the objective plus ‖x‖²/20.
    assert found.curves.dsgd_error.iloc[-1] == pytest.approx(10 * (5 / 6 / (13 / 6 + 0.1) - 5 / 13) ** 2)


@pytest.mark.parametrize(
    "rule",
    [
        lambda x, gradient, step, mix: mix(x - step * np.clip(gradient, -1e9, 1e9)),
        lambda x, gradient, step, mix: mix(x - step * gradient * gradient),
        lambda x, gradient, step, mix: mix(x - step * gradient / (1 + x)),
        lambda x, gradient, step, mix: mix(x - step * gradient) + step,
    ],
)
def test_nonlinear_rules_are_refused(rule):
    with pytest.raises(dt.InputError, match="linear algorithm"):
        dt.transient_time(dt.Quadratic(), dt.network("ring", 5), algorithm=rule, engine="exact")


@pytest.mark.parametrize(
    ("problem", "topology", "n", "name", "words"),
    [
        (dt.Logistic(), "ring", 4, "dsgd", "quadratic or ridge"),
        (dt.Ridge(), "path", 2000, "dsgd", "at most"),
        (dt.Quadratic(), "ring", 10_000, "edas", "oscillates"),
    ],
)
def test_what_is_out_of_reach_is_refused(problem, topology, n, name, words):
    with pytest.raises(dt.InputError, match=words):
        dt.transient_time(problem, dt.network(topology, n), algorithm=name, engine="exact")


def textbook_edas(x, gradient, step, mix, last_x, last_move):
    """Its memory holds x itself, not a difference. From a start at 0 it is EDAS."""
    sent = 2 * x - last_x - step * gradient + last_move
    return (sent + mix(sent)) / 2, x, step * gradient


def diffusion(x, gradient, step, mix, correction):
    sent = x - step * gradient + correction
    new = 0.5 * sent + 0.5 * mix(sent)
    return new, new - x + step * gradient


def tracking(x, gradient, step, mix, lead):
    return mix(x - step * (gradient + lead)), mix(gradient + lead) - gradient


def heavy_ball(x, gradient, step, mix, last_x):
    return mix(x - step * gradient + (x - last_x) / 2), x


@pytest.mark.parametrize(("rule", "gain"), [("edas", 1), (textbook_edas, 1), (heavy_ball, 2)])
def test_rounding_does_not_build_up_in_a_rules_memory(rule, gain):
    """Momentum ½ doubles the effective step. In the limit, n·k·U = θ²/(2θ − 1) for the effective θ."""
    curves = dt.simulate(dt.Quadratic(), dt.network("ring", 6), 1e20, algorithm=rule, engine="exact")
    assert 6e20 * curves.mean_error.iloc[-1] == pytest.approx((3 * gain) ** 2 / (6 * gain - 1))


@pytest.mark.parametrize(("rule", "name"), [(textbook_edas, "edas"), (diffusion, "edas"), (tracking, "dsgt")])
@pytest.mark.parametrize("topology", ["ring", "grid"])
def test_a_users_form_of_a_published_rule_gives_its_result(rule, name, topology):
    network = dt.network(topology, 9)
    own, published = (dt.transient_time(dt.Ridge(), network, algorithm=each, engine="exact") for each in (rule, name))
    assert own == published and own.status == "ok"
