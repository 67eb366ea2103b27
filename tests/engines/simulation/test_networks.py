"""Periodic, directed and random mixing."""

from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from engines.simulation import published
from engines.simulation.plain import DIM, assert_replays, bent, plain_twice, simulated, table_of, twice

import dsgd_transient as dt
from dsgd_transient.engines.simulation.kernel.weights import DENSE, POOLED, SPARSE, weights_of
from dsgd_transient.trials.trial import Trial


def digraph(n, probability):
    graph = nx.compose(nx.gnp_random_graph(n, probability, seed=1, directed=True), nx.cycle_graph(n, nx.DiGraph))
    return dt.network(graph, directed=True)


def stack():
    """One period with a sparse, a dense and a pooled matrix, and the identity."""
    ring, dense = dt.network("ring", 33).matrix, dt.network("erdos_renyi", 33, probability=0.6).matrix
    return dt.network(np.array([ring, dense, np.eye(33), dt.network("complete", 33).matrix]))


NETWORKS = {
    "gossip": (lambda: dt.network("star", 6), {"gossip_rounds": 3}, ["dsgd", "dsmt"]),
    "dense": (lambda: dt.network("erdos_renyi", 263, probability=0.5), {}, ["dsgd"]),
    "stack": (stack, {}, ["dsgd", "push_pull"]),
    "directed ring": (lambda: dt.network("directed_ring", 6), {"gossip_rounds": 2}, ["dsgd", "dsgt"]),
    "one peer": (lambda: dt.network("one_peer_exponential", 6), {"local_steps": 2}, ["dsgd", "dsgt", "sgp"]),
    "digraph": (lambda: digraph(7, 0.2), {"local_steps": 2}, ["sgp", "push_pull"]),
    "dense digraph": (lambda: digraph(33, 0.5), {}, ["push_pull"]),
    "failing": (lambda: dt.network("grid", 9), {"link_failure": 0.3}, ["dsgd", twice]),
    "failing rounds": (
        lambda: dt.network("ring", 5),
        {"link_failure": 0.3, "gossip_rounds": 2, "local_steps": 2},
        ["dsgd", twice],
    ),
    "failing digraph": (lambda: digraph(7, 0.2), {"link_failure": 0.3}, ["sgp", "push_pull"]),
    "failing one peer": (lambda: dt.network("one_peer_exponential", 6), {"link_failure": 0.2}, ["sgp"]),
    "matching": (lambda: dt.network("random_matching", 7), {}, ["dsgd"]),
    "failing matching": (lambda: dt.network("random_matching", 6), {"link_failure": 0.3, "local_steps": 2}, ["dsgd"]),
}


@pytest.mark.usefixtures("bounds_checked")
@pytest.mark.parametrize(("case", "name"), [(case, name) for case, (*_, names) in NETWORKS.items() for name in names])
def test_a_run_is_the_plain_loop(case, name):
    build, conditions, _ = NETWORKS[case]
    trial = Trial.of(bent, build(), name, **conditions)
    assert_replays(trial, plain_twice if name is twice else published.published(name, trial.network, DIM)[1], steps=24)


def test_each_phase_takes_its_cheapest_form():
    assert weights_of(stack().mixing).phases["form"].tolist() == [SPARSE, DENSE, SPARSE, POOLED]


def failing_ring(n, chance):
    """Every pattern of failures on a ring with lazy Metropolis weights, and its probability."""
    for up in product([0, 1], repeat=n):
        links = np.roll(np.diag(up), 1, axis=1) / 4
        links += links.T
        yield (1 - chance) ** sum(up) * chance ** (n - sum(up)), links + np.diag(1 - links.sum(axis=1))


def matchings(n):
    orders = list(permutations(range(n)))
    for order in orders:
        w = np.eye(n)
        for first in range(0, n - 1, 2):
            w[np.ix_(*2 * [order[first : first + 2]])] = 0.5
        yield 1 / len(orders), w


def exact_errors(outcomes, targets, steps):
    """U, V and R of DSGD on ½(x − t_i)² with unit noise and the step 3/(k + 6), from E[W] and E[W ⊗ W]."""
    n, outcomes = len(targets), list(outcomes)
    mean_w = sum(chance * w for chance, w in outcomes)
    mean_ww = sum(chance * np.kron(w, w) for chance, w in outcomes)
    mean, square, central, errors = targets, np.outer(targets, targets), 0.0, []
    for k in range(steps + 1):
        errors.append([square.mean(), np.trace(square) - n * square.mean(), central])
        step = 3 / (k + 6)
        cross = (1 - step) * step * np.outer(mean, targets)
        square = (1 - step) ** 2 * square + cross + cross.T + step**2 * (np.outer(targets, targets) + np.eye(n))
        square = (mean_ww @ square.ravel()).reshape(n, n)
        mean = mean_w @ ((1 - step) * mean + step * targets)
        central = (1 - step) ** 2 * central + step**2 / n
    return np.array(errors)


def ordered(n):
    targets = np.linspace(-1, 1, n)
    return targets / np.sqrt(np.mean(targets**2))


def test_the_exact_moments_give_the_reference_transient_time():
    mean_error, spread, central = exact_errors(failing_ring(8, 0.2), ordered(8), 4000).T
    assert np.flatnonzero(mean_error + spread / 8 > 2 * central)[-1] + 1 == 1545


@pytest.mark.parametrize(
    ("family", "n", "chance", "outcomes"),
    [("ring", 8, 0.2, failing_ring(8, 0.2)), ("random_matching", 5, 0, matchings(5))],
)
def test_random_mixing_has_the_exact_second_moments(family, n, chance, outcomes):
    trial = Trial.of(dt.Quadratic(placement="ordered"), dt.network(family, n), link_failure=chance)
    curves = simulated(trial, 2000, range(2000))
    errors, exact = table_of(curves)[:, 1:, :3], exact_errors(outcomes, ordered(n), 2000)[curves.steps[1:]]
    assert abs((errors.mean(axis=0) - exact) / errors.std(axis=0) * 2000**0.5).max() < 4.5
