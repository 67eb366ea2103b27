"""The engine against a plain dense recursion, at every step."""

import networkx as nx
import numpy as np
import pytest
from dense_moments import dense_errors
from support import random_network

import dsgd_transient as dt
from dsgd_transient.algorithms.algorithm import algorithm
from dsgd_transient.algorithms.catalogue import ALGORITHMS, as_algorithm
from dsgd_transient.engines.exact.engine import ENGINE
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Trial

LINEAR = [name for name in ALGORITHMS if not ENGINE.obstacle(Trial.of(dt.Quadratic(), dt.network("ring", 4), name))]


def check(rule, network, problem, threshold=2, steps=700, **conditions):
    trial = Trial.of(problem, network, rule, **conditions)
    period = trial.network.mixing.period
    periods = steps // period
    own, central = dense_errors(trial, as_algorithm(rule), problem, periods)
    curves = ENGINE.curves(trial, period * np.arange(float(periods)), 1, Workspace())
    assert curves.decentralized[0] == pytest.approx(own, rel=1e-8, abs=1e-13)
    assert curves.centralized[0] == pytest.approx(central, rel=1e-8, abs=1e-13)

    found = ENGINE.measure(trial, Goal(threshold=threshold), Workspace()).estimate
    expected = period * (max(np.flatnonzero(own > threshold * central + 1e-13), default=-1) + 1)
    if expected < steps / 2:
        assert found.value == expected
    else:
        assert found.status == "never" or found.value >= expected
    return found


def random_quadratic(rng, n, spread):
    targets = rng.normal(1, 1, (n, 3)) if rng.random() < 0.5 else rng.normal(1, 1, n)
    curvatures = rng.choice([0.7, 1.5], 3)
    return dt.Quadratic(
        curvatures=curvatures, noise_variance=rng.uniform(5, 30), targets=targets, curvature_spread=spread
    )


def random_conditions(rng):
    steps = [
        {"scale": rng.uniform(2, 8), "offset": rng.uniform(60, 90)},
        {"scale": rng.uniform(0.5, 1), "offset": rng.uniform(40, 60), "power": rng.uniform(0.6, 0.95)},
        {"stages": [[0, 0.05], [int(rng.integers(5, 100)), 0.02], [int(rng.integers(200, 300)), 0.01]]},
    ]
    metric = rng.choice(["agents", "agents", "average", "objective"]).item()
    return {
        "step": rng.choice(steps),
        "metric": metric,
        "batch": int(rng.integers(1, 3)),
        "threshold": rng.uniform(1.2, 3),
    }


def random_stack(rng, n, period):
    """Column-stochastic matrices, on random digraphs that hold a ring between them."""
    links = rng.random((period, n, n)) < 0.3
    links[rng.integers(period, size=n), np.arange(n), np.arange(n) - 1] = True
    weights = links * rng.uniform(0.5, 1, links.shape) + np.eye(n)
    return weights / weights.sum(axis=1, keepdims=True)


def test_the_linear_algorithms_are_taken():
    assert set(LINEAR) >= {"dsgd", "dgd", "edas", "extra", "dsgt", "momentum", "dsmt", "sgp", "push_pull"}


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize("seed", range(4))
def test_random_symmetric_networks(seed, name):
    rng = np.random.default_rng([seed, *name.encode()])
    n = int(rng.integers(3, 6))
    network = random_network(rng, n).damped(0.5)
    problem = random_quadratic(rng, n, spread=0.6 * (seed == 1))
    if seed >= 2:
        problem = dt.Ridge(dim=rng.integers(1, 6), penalty=rng.uniform(0.3, 0.6), placement="random")
    check(
        name,
        dt.network("ring", n) if seed == 3 else network,
        problem,
        gossip_rounds=int(rng.integers(1, 3)),
        **random_conditions(rng),
    )


@algorithm(starts={"mass": "x", "weight": 1})
def textbook_push_sum(x, gradient, step, mix, mass, weight, *, push):
    """Its memory holds w·x itself."""
    mass, weight = push(mass) - step * gradient, push(weight)
    return mass / weight, mass, weight


@pytest.mark.parametrize("rule", ["sgp", "push_pull", textbook_push_sum])
@pytest.mark.parametrize("seed", range(5))
def test_random_digraphs_and_periods(seed, rule):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(3, 7))
    network = dt.network(random_stack(rng, n, period=1 + seed % 3))
    problem = random_quadratic(rng, n, spread=rng.choice([0, 0.5]))
    check(rule, network, problem, steps=1000, local_steps=1 + seed // 4, **random_conditions(rng))


@pytest.mark.parametrize("family", [name for name, family in FAMILIES.items() if not family.matched])
def test_every_deterministic_family(family):
    rng, n = np.random.default_rng([*family.encode()]), 9 if family in ("grid", "torus") else 8
    problem = random_quadratic(rng, n, spread=0)
    rule, local_steps = rng.choice(["dsgd", "momentum", "dsgt"]).item(), int(rng.integers(1, 4))
    check(rule, dt.network(family, n), problem, local_steps=local_steps, **random_conditions(rng))


@pytest.mark.parametrize("problem", [dt.Quadratic(), dt.Ridge()], ids=["quadratic", "ridge"])
@pytest.mark.parametrize(
    "network",
    [
        dt.network(nx.complete_bipartite_graph(3, 3), weights="metropolis"),
        dt.network([[0.01, 0.99], [0.99, 0.01]]),
        dt.network("complete", 5, weights="metropolis"),
    ],
    ids=["negative eigenvalue", "nearly periodic", "gap of 1"],
)
def test_extreme_spectra(network, problem):
    check("dsgd", network, problem, steps=1500)


@pytest.mark.parametrize(
    "step", [{"theta": 60}, {"scale": 300, "offset": 300}, {"scale": 0.4, "offset": 1, "power": 0.3}]
)
def test_steps_that_are_long_for_their_number(step):
    check("edas", dt.network("ring", 6), dt.Quadratic(placement="ordered"), step=step, steps=2500)


@pytest.mark.parametrize("spread", [0, 0.5])
def test_a_biased_rule_with_a_constant_in_its_memory(spread):
    @algorithm(starts={"anchor": 2})
    def anchored(x, gradient, step, mix, anchor):
        return mix(x - step * (gradient + (x - anchor) / 10)), 0.99 * anchor

    problem = dt.Quadratic(targets=[1, 2, 4, 8], curvature_spread=spread)
    assert check(anchored, dt.network("path", 4), problem).status == "never"
