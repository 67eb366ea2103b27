import networkx as nx
import numpy as np
import pytest
from support import REFERENCE, random_network

import dsgd_transient as dt
from dsgd_transient.networks.families import FAMILIES

KNOWN = {
    "ring": nx.cycle_graph(16),
    "grid": nx.grid_2d_graph(4, 4),
    "torus": nx.grid_2d_graph(4, 4, periodic=True),
    "path": nx.path_graph(16),
    "star": nx.star_graph(15),
    "complete": nx.complete_graph(16),
    "hypercube": nx.hypercube_graph(4),
    "exponential": nx.circulant_graph(16, [1, 2, 4, 8]),
}


@pytest.mark.parametrize("topology", KNOWN)
def test_families_match_networkx_in_order(topology):
    expected = nx.to_numpy_array(KNOWN[topology], sorted(KNOWN[topology])) + np.eye(16)
    assert np.array_equal(dt.network(topology, 16).matrix > 0, expected > 0)


@pytest.mark.parametrize(("topology", "weights", "n", "gap"), [row[1:5] for row in REFERENCE])
def test_reference_gaps(topology, weights, n, gap):
    assert dt.network(topology, n, weights=weights).gap == pytest.approx(gap, rel=1e-8)


@pytest.mark.parametrize("rounds", [1, 3])
@pytest.mark.parametrize("weights", ["lazy_metropolis", "metropolis"])
@pytest.mark.parametrize(
    "topology", [name for name, family in FAMILIES.items() if not family.directed | family.changing]
)
def test_spectrum_diagonalises_the_matrix(topology, weights, rounds):
    network = dt.network(topology, 16, weights=weights).used(rounds)
    matrix, values = np.linalg.matrix_power(network.matrix, rounds), np.random.default_rng(0).normal(size=16)
    assert network.gap == pytest.approx(1 - np.linalg.norm(matrix - 1 / 16, 2))
    assert network.spectrum.expand(
        (1 - network.laplacian_eigenvalues) * network.spectrum.project(values)
    ) == pytest.approx(matrix @ values)
    slowest = network.spectrum.slowest_vector()
    assert network.matrix @ slowest == pytest.approx(np.linalg.eigvalsh(network.matrix)[-2] * slowest, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_weights_are_symmetric_and_stochastic(seed):
    network = random_network(np.random.default_rng(seed), 9)
    matrix = network.matrix
    assert np.array_equal(matrix, matrix.T) and matrix.min() >= 0
    assert matrix.sum(axis=1) == pytest.approx(1)
    assert network.mixing.pull(0).toarray() == pytest.approx(matrix)


def test_negative_eigenvalues_count():
    assert dt.network(nx.complete_bipartite_graph(4, 4), weights="metropolis").gap == pytest.approx(0.4)


def test_a_large_ring_keeps_its_digits():
    assert dt.network("ring", 100_000).gap == pytest.approx(np.sin(np.pi / 100_000) ** 2, rel=1e-14, abs=0)


def test_slowest_vector_does_not_depend_on_the_basis():
    ring = dt.network("ring", 12)
    assert dt.network(ring.matrix).spectrum.slowest_vector() == pytest.approx(ring.spectrum.slowest_vector())


@pytest.mark.parametrize(("n", "degree"), [(5, 4), (10, 3), (64, 4), (40, 36), (600, 6)])
def test_expanders_are_regular_and_nearly_ramanujan(n, degree):
    adjacency = (dt.network("expander", n, degree=degree).matrix > 0) - np.eye(n)
    assert set(adjacency.sum(axis=1)) == {degree}
    assert np.sort(abs(np.linalg.eigvalsh(adjacency)))[-2] <= 2.02 * np.sqrt(degree - 1)


@pytest.mark.parametrize("topology", ["expander", "erdos_renyi", "geometric"])
def test_random_families_follow_their_seed(topology):
    first, again, other = (dt.network(topology, 30, seed=seed).matrix for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("topology", "n", "options", "words"),
    [
        ("ring", 1, {}, "from 3"),
        ("ring", 2, {}, "at least 3"),
        ("ring", 10**9, {}, "131,072"),
        ("ring", None, {}, "number of agents"),
        ("grid", 10, {}, "9 or 16"),
        ("torus", 4, {}, "Use 9"),
        ("hypercube", 12, {}, "8 or 16"),
        ("expander", 9, {"degree": 3}, "even"),
        ("expander", 4, {}, "below the size"),
        ("ring", 8, {"degree": 4}, "no degree"),
        ("ring", 8, {"weights": "uniform"}, "lazy_metropolis"),
        ("ring", "8", {}, "whole number, not '8'"),
        (16, None, {}, "16 is no network"),
        pytest.param("ring", 10**400, {}, "131,072", id="beyond a float"),
        ("ring", 8.5, {}, "whole number"),
        ("ring", float("nan"), {}, "whole number"),
        ("ring", 8, {"directed": True}, "is undirected.*directed_ring"),
        ("directed_ring", 8, {"directed": False}, "is directed"),
        ("ring", 8, {"directed": "yes"}, "True or False"),
        ("ring", 8, {"matrix": [[1]]}, "give one of"),
        ("expander", 8, {"degree": 3.5}, "degree must be a whole"),
        ("expander", 8, {"seed": "a"}, "seed must be a whole"),
        ("erdos_renyi", 8, {"probability": 0}, "above 0 and at most 1"),
        ("erdos_renyi", 8, {"probability": 1.5}, "above 0 and at most 1"),
        ("geometric", 8, {"radius": "wide"}, "above 0"),
        (nx.path_graph(3), 3, {}, "takes no n"),
        (np.full((2, 2), 0.5), None, {"directed": True}, "own direction"),
        ("rnig", None, {}, "families are ring"),
        ("rnig", 8, {}, "families are ring"),
        ("erdos_renyi", 50, {"probability": 0.001}, "Raise the probability"),
    ],
)
def test_impossible_networks_are_refused(topology, n, options, words):
    with pytest.raises(dt.InputError, match=words):
        dt.network(topology, n, **options)
