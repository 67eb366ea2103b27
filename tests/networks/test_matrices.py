import networkx as nx
import numpy as np
import pytest
from scipy.sparse import coo_array, csr_matrix

import dsgd_transient as dt
from dsgd_transient.errors import InputError
from dsgd_transient.networks.matrices import stochastic
from dsgd_transient.readers.limits import real_stack


def mixing_matrix(values):
    return stochastic(real_stack(values)[0])[0]


def ring(n, link, loop):
    return loop * np.eye(n) + link * nx.to_numpy_array(nx.cycle_graph(n))


def random_links(seed):
    return nx.to_numpy_array(nx.connected_watts_strogatz_graph(20, 4, 0.5, seed=seed))


def with_diagonal(weights):
    return weights + np.diag(1 - weights.sum(axis=1))


def metropolis(seed):
    links = random_links(seed)
    return with_diagonal(links / (1 + np.maximum.outer(links.sum(axis=1), links.sum(axis=1))))


def irregular(seed):
    weights = np.triu(random_links(seed) * np.random.default_rng(seed).uniform(0.2, 1, (20, 20)))
    weights += weights.T
    return with_diagonal(weights / (1.1 * weights.sum(axis=1).max()))


def significant(digits):
    return np.vectorize(lambda weight: float(f"{weight:.{digits}g}"))


SAVERS = {
    **{f"{decimals} decimals": lambda matrix, decimals=decimals: matrix.round(decimals) for decimals in range(2, 9)},
    **{f"{digits} digits": significant(digits) for digits in (3, 6, 15)},
    "float32": lambda matrix: matrix.astype(np.float32),
    "rounded float32": lambda matrix: matrix.round(3).astype(np.float32),
}


def assert_mixing(matrix, saved):
    assert matrix.dtype == np.float64
    assert (matrix == matrix.T).all()
    assert (np.sign(matrix) == np.sign(saved)).all()
    assert np.abs(matrix.sum(axis=1) - 1).max() < 2e-15


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, coo_array, csr_matrix, lambda matrix: matrix + 0j])
@pytest.mark.parametrize("exact", [ring(4, 0.25, 0.5), ring(5, 0.5, 0), ring(6, 0.33, 0.34), irregular(0)])
def test_an_exact_matrix_is_unchanged(exact, convert):
    assert (mixing_matrix(convert(exact)) == exact).all()


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
@pytest.mark.parametrize(
    "intended",
    [ring(7, 1 / 3, 1 / 3), ring(8, 1 / 6, 2 / 3), (1 - np.eye(4)) / 3, np.full((7, 7), 1 / 7), metropolis(1)],
)
def test_simple_fractions_come_back(intended, save):
    matrix = mixing_matrix(save(intended))
    assert_mixing(matrix, intended)
    np.testing.assert_allclose(matrix, intended, rtol=0, atol=2e-15)


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
@pytest.mark.parametrize("seed", range(4))
def test_other_weights_come_back_no_further_from_the_truth(seed, save):
    intended = irregular(seed)
    saved = save(intended)
    matrix = mixing_matrix(saved)
    assert_mixing(matrix, saved)
    assert np.linalg.norm(matrix - intended) <= 1.2 * np.linalg.norm(saved - intended) + 1e-15


def test_row_sums_decide_between_fractions_that_round_alike():
    star = with_diagonal(nx.to_numpy_array(nx.star_graph(30)) / 60)
    np.testing.assert_allclose(mixing_matrix(star.round(3)), star, rtol=0, atol=2e-15)


def test_a_zero_diagonal_stays_zero_with_irregular_weights():
    links = ring(9, 0.31415, 0) + 0.18585 * (np.roll(np.eye(9), 2, axis=0) + np.roll(np.eye(9), -2, axis=0))
    saved = np.where(links > 0.3, 0.3142, np.where(links > 0, 0.1859, 0))
    matrix = mixing_matrix(saved)
    assert_mixing(matrix, saved)
    np.testing.assert_allclose(matrix, links, atol=1e-12)


def test_a_solvers_noise_is_removed():
    intended = irregular(0)
    saved = intended + np.random.default_rng(0).normal(0, 1e-9, intended.shape)
    before = saved.copy()
    matrix = mixing_matrix(saved)
    assert_mixing(matrix, np.maximum(saved + saved.T, 0))
    np.testing.assert_allclose(matrix, intended, atol=1e-7)
    assert (saved == before).all()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ones((2, 3)), r"not square.*\(2, 3\)"),
        ([0.5, 0.5], "not square"),
        ([[0.5, 0.5], [1]], "n rows of n"),
        ([[1]], "1 agent"),
        (coo_array((10**6, 10**6)), "limit"),
        ([["a", "b"], ["b", "a"]], "real numbers"),
        ([[0.5, 0.5j], [0.5, 0.5]], "row 1, column 2 is not a finite real"),
        ([[0.5, 0.5], [np.nan, 0.5]], "row 2, column 1 is not a finite"),
        ([[1.1, -0.1], [-0.1, 1.1]], "ρ_w ≥ 1"),
        ([[0.7, 0.2], [0.1, 0.7]], "row 1 sums to 0.9, and column 1 to 0.8"),
        ([[1, 0], [0.5, 0.5]], "not strongly connected"),
        ([[0, 1, 0], [0.3, 0, 0.7], [0, 1, 0]], "λ₂"),
        (np.roll(np.eye(3), 1, axis=0), "ρ_w ≥ 1"),
        ([[[0.5, 0.5], [0.2, 0.8]], [[0.5, 0.2], [0.5, 0.8]]], "Transpose"),
        ([ring(4, 0.25, 0.5), ring(4, 0.2, 0.2)], "matrix 2 of 2: .*row 1 sums to 0.6"),
        (np.ones((4, 4, 2)), "steps first"),
        (ring(4, 0.2, 0.2), "row 1 sums to 0.6"),
        (ring(4, 0.3, 0.3), "row 1 sums to 0.9"),
        (ring(4, 0.332, 0.332), "row 1 sums to 0.996"),
        (ring(4, 0.25, 0.5) + np.diag([0, 0, 3e-4, 0]), "row 3 sums to 1.0003"),
        (ring(4, 1, 0), "adjacency matrix"),
        (np.zeros((3, 3)), "row 1 sums to 0"),
        ([[0, 1, 0], [1, 0, 0.01], [0, 0.01, 0.99]], "same zeros"),
        (np.eye(3), "ρ_w = 1.*3 parts"),
        (np.kron(np.eye(2), np.full((3, 3), 0.333)), "ρ_w = 1.*2 parts"),
        (ring(6, 0.5, 0), r"ρ_w ≥ 1,.*\(I \+ W\)/2"),
        (ring(6, 0.5, 1e-16), r"ρ_w ≥ 1,.*\(I \+ W\)/2"),
        (0.333 * nx.to_numpy_array(nx.hypercube_graph(3)), r"ρ_w ≥ 1,.*\(I \+ W\)/2"),
    ],
)
def test_refusals(values, cause):
    with pytest.raises(InputError, match=cause):
        dt.network(values)


def test_structure_agrees_with_the_spectrum():
    generator = np.random.default_rng(0)
    for _ in range(100):
        shuffles = np.eye(6)[generator.permutation(6)] + np.eye(6)[generator.permutation(6)] * generator.integers(2)
        matrix = (shuffles + shuffles.T) / (2 * shuffles[0].sum())
        if np.abs(np.linalg.eigvalsh(matrix - 1 / 6)).max() < 1 - 1e-9:
            np.testing.assert_allclose(dt.network(matrix).matrix, matrix, atol=1e-15)
        else:
            with pytest.raises(InputError, match=r"ρ_w [=≥] 1"):
                dt.network(matrix)


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_unsymmetric_matrices_come_back_stochastic_the_ways_they_were(save):
    hears = np.maximum(random_links(0) * np.tri(20), np.eye(20) + np.roll(np.eye(20), 1, axis=0))
    shares = hears / hears.sum(axis=0)
    for intended, given in [(shares, "columns"), (shares.T, "rows")]:
        network = dt.network(save(intended))
        assert network.mixing.given == given
        np.testing.assert_allclose(network.matrix, intended, rtol=0, atol=2e-15)
    rng = np.random.default_rng(0)
    balanced = np.tensordot(rng.dirichlet([5] * 6), [np.eye(20)[rng.permutation(20)] for _ in range(6)], 1)
    balanced = (balanced + np.eye(20)) / 2
    network = dt.network(save(balanced))
    assert network.mixing.doubly_stochastic
    assert np.linalg.norm(network.matrix - balanced) <= 1.2 * np.linalg.norm(save(balanced) - balanced) + 1e-14


@pytest.mark.parametrize("decimals", [3, 16])
def test_negative_weights_are_taken_where_they_mix(decimals):
    best_for_a_star = with_diagonal(nx.to_numpy_array(nx.star_graph(4)) / 3)
    assert dt.network(best_for_a_star.round(decimals)).gap == pytest.approx(1 / 3)
