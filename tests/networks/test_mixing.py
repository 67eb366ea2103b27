"""Each step's matrices, and what is derived from them, against their definitions written out densely."""

from functools import reduce
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.networks.mixing import Failures, Matching


def shift(n, by=1):
    return np.roll(np.eye(n), by, axis=0)


def digraph(seed, n=7):
    graph = nx.gnp_random_graph(n, 0.25, seed=seed, directed=True)
    nx.add_cycle(graph, range(n))
    return graph


def doubly_stochastic(rng, n=6):
    shuffles = [np.eye(n), shift(n), np.eye(n)[rng.permutation(n)]]
    return np.tensordot(rng.dirichlet([3, 3, 3]), shuffles, 1)


def pairs(n, *links):
    return np.eye(n) - nx.laplacian_matrix(nx.compose(nx.empty_graph(n), nx.Graph(links))).toarray() / 2


def column_stack(seed):
    weights = np.random.default_rng(seed).random((3, 5, 5)) * (shift(5) + np.eye(5) + shift(5, 3))
    return weights / weights.sum(axis=1, keepdims=True)


TAKING_TURNS = [pairs(4, (0, 1), (2, 3)), pairs(4, (1, 2)), np.eye(4)]
OWN = {
    "digraph": lambda: dt.network(digraph(0), directed=True),
    "unsymmetric": lambda: dt.network(doubly_stochastic(np.random.default_rng(0))),
    "stack": lambda: dt.network([doubly_stochastic(np.random.default_rng(seed)) for seed in range(3)]),
    "symmetric stack": lambda: dt.network(TAKING_TURNS),
    "circulant stack": lambda: dt.network([0.6 * np.eye(7) + 0.2 * (shift(7, by) + shift(7, -by)) for by in (1, 3)]),
    "columns": lambda: dt.network(column_stack(0)),
    "rows": lambda: dt.network(column_stack(1).transpose(0, 2, 1)),
}
DETERMINISTIC = [*(name for name, family in FAMILIES.items() if not family.matched), *OWN]
USES = [(1, 1), (2, 3)]


def build(name):
    return OWN[name]() if name in OWN else dt.network(name, 16 if name == "hypercube" else 9)


def pulls(network):
    return [network.mixing.pull(phase).toarray() for phase in range(network.mixing.period)]


def pushes(network):
    return [network.mixing.push(phase).toarray() for phase in range(network.mixing.period)]


def in_turn(matrices):
    return reduce(lambda total, matrix: matrix @ total, matrices)


@pytest.mark.parametrize("n", [2, 5, 8])
def test_directed_families_are_their_formulas(n):
    shifts = [shift(n, 2**power) for power in range(int(np.ceil(np.log2(n))))]
    assert dt.network("directed_ring", n).matrix == pytest.approx((np.eye(n) + shift(n)) / 2)
    assert dt.network("directed_exponential", n).matrix == pytest.approx((np.eye(n) + sum(shifts)) / (len(shifts) + 1))
    assert np.allclose(pulls(dt.network("one_peer_exponential", n)), [(np.eye(n) + each) / 2 for each in shifts])


@pytest.mark.parametrize("name", FAMILIES)
def test_records_tell_the_truth(name):
    network, family = build(name), FAMILIES[name]
    assert network.directed == family.directed
    assert family.changing == (network.mixing.period > 1 or network.mixing.random is not None)
    assert network.mixing.modal == (not family.directed and not family.changing)
    assert network.mixing.doubly_stochastic and network.summary == ""


def test_a_digraph_splits_and_weighs_equally():
    network = dt.network(digraph(1), directed=True)
    hears = nx.to_numpy_array(digraph(1)).T + np.eye(7)
    assert pulls(network)[0] == pytest.approx(hears / hears.sum(axis=1, keepdims=True))
    assert pushes(network)[0] == pytest.approx(hears / hears.sum(axis=0))
    assert not network.mixing.doubly_stochastic and network.mixing.given is None


def test_a_one_way_matrix_is_kept_and_the_other_derived():
    stack = column_stack(0)
    network = dt.network(stack)
    assert network.mixing.given == "columns" and OWN["rows"]().mixing.given == "rows"
    assert np.allclose(pushes(network), stack) and np.allclose(network.matrix, stack)
    assert np.allclose(pulls(network), (stack > 0) / 3)


def test_local_steps_do_not_skip_a_periods_matrices():
    network = dt.network("one_peer_exponential", 16).used(gossip_rounds=2, local_steps=2)
    exchanges = [np.linalg.matrix_power((np.eye(16) + shift(16, 2**power)) / 2, 2) for power in range(4)]
    assert np.allclose(pulls(network), [matrix for exchange in exchanges for matrix in (np.eye(16), exchange)])
    assert [network.mixing.exchanges(phase) for phase in range(4)] == [False, True, False, True]
    assert not OWN["symmetric stack"]().mixing.exchanges(2)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("name", DETERMINISTIC)
def test_gap_messages_and_flags(name, use):
    network = build(name).used(*use)
    mixing, n, pull, push = network.mixing, network.n, pulls(network), pushes(network)
    assert np.allclose(np.sum(pull, axis=2), 1) and np.allclose(np.sum(push, axis=1), 1)
    assert mixing.doubly_stochastic == np.allclose(pull, push)
    assert mixing.circulant == np.allclose(pull, np.roll(pull, 1, axis=(1, 2))) * mixing.doubly_stochastic
    assert mixing.semidefinite == (mixing.modal and np.linalg.eigvals(pull).real.min() > -1e-7)
    if mixing.doubly_stochastic:
        left = np.linalg.norm(in_turn(pull) - 1 / n, 2)
    else:
        left = np.sort(abs(np.linalg.eigvals(in_turn(push))))[-2]
    assert network.gap == pytest.approx((1 - left) / mixing.period)
    links = [np.count_nonzero(mixing.one_round_pull(k).toarray() * (1 - np.eye(n))) for k in range(mixing.period)]
    assert network.messages == pytest.approx(use[0] * np.mean(links) / n)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("name", DETERMINISTIC)
def test_no_direction_disagrees_more_than_the_slowest(name, use):
    network = build(name).used(*use)
    matrices, centring = pulls(network), np.eye(network.n) - 1 / network.n
    lags, form = np.zeros_like(centring), 0
    for period in range(500):
        for matrix in matrices:
            lags = centring @ matrix @ (lags + centring)
            form += lags.T @ lags * (period == 499)
    slowest = network.mixing.slowest_vector()
    assert (slowest.sum(), slowest @ slowest) == pytest.approx((0, 1))
    assert slowest @ form @ slowest == pytest.approx(np.linalg.eigvalsh(form)[-1])


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("name", ["digraph", "columns", "rows", "stack"])
def test_overlap_is_how_fast_push_pull_moves(name, use):
    network = OWN[name]().used(*use)
    x, tracker, means = np.zeros(network.n), np.ones(network.n), []
    steps = list(zip(pulls(network), pushes(network), strict=True))
    for _ in range(200):
        for pull, push in steps:
            x, tracker = pull @ (x + tracker), push @ tracker
        means.append(x.mean())
    assert network.mixing.overlap == pytest.approx((means[-1] - means[-2]) / network.mixing.period)


@pytest.mark.parametrize(("rounds", "tolerance"), [(1, 1e-9), (8, 0.01)])
def test_overlap_with_failures_by_listing_every_outcome(rounds, tolerance):
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (1, 0), (2, 0)])
    network = dt.network(graph, directed=True)
    pull, push, means = pulls(network)[0], pushes(network)[0], np.zeros((2, 5, 5))
    for up in product([0, 1], repeat=7):
        hears = np.zeros((5, 5))
        hears[*np.transpose(graph.edges)[::-1]] = up
        left = [np.eye(5) + full - np.diag(full.sum(axis=0)) for full in ((pull * hears).T, push * hears)]
        means += 0.6 ** sum(up) * 0.4 ** (7 - sum(up)) * np.linalg.matrix_power(left, rounds)
    influence, shares = np.linalg.matrix_power(means, 1000)[:, :, 0]
    assert network.used(rounds, 1, 0.4).mixing.overlap == pytest.approx(5 * influence @ shares, rel=tolerance)


def outcomes(matrix, failure):
    """Every set of failed links of a symmetric matrix, as its probability and its matrix."""
    links = np.argwhere(np.triu(matrix, 1))
    for down in product([False, True], repeat=len(links)):
        left = matrix.copy()
        for i, j in links[list(down)]:
            left[[i, j, i, j], [i, j, j, i]] += matrix[i, j] * np.array([1, 1, -1, -1])
        yield failure ** sum(down) * (1 - failure) ** (len(links) - sum(down)), left


@pytest.mark.parametrize(("rounds", "tolerance"), [(1, 1e-9), (3, 0.03)])
@pytest.mark.parametrize("source", [("ring", 6), ("star", 5), ("path", 5), ("complete", 4), (TAKING_TURNS,)])
def test_the_gap_with_failures_by_listing_every_outcome(source, rounds, tolerance):
    network = dt.network(*source).used(rounds, 2, 0.3)
    moment = np.eye(network.n) - 1 / network.n
    for matrix in network.matrix.reshape(-1, network.n, network.n)[::-1]:
        powers = [(chance, np.linalg.matrix_power(left, rounds)) for chance, left in outcomes(matrix, 0.3)]
        moment = sum(chance * power.T @ moment @ power for chance, power in powers)
    expected = (1 - np.sqrt(np.linalg.eigvalsh(moment)[-1])) / network.mixing.period
    assert network.gap == pytest.approx(expected, rel=tolerance)
    assert network.mixing.random == Failures(0.3, rounds)
    assert network.messages == pytest.approx(0.7 * network.used(rounds, 2).messages)


def test_failing_one_way_links_leave_the_mean_c():
    network = dt.network("directed_ring", 8).used(link_failure=0.4)
    assert not network.mixing.doubly_stochastic and not network.mixing.circulant
    assert network.gap == pytest.approx(1 - abs(0.7 + 0.3 * np.exp(2j * np.pi / 8)))


@pytest.mark.parametrize("n", [2, 4, 5])
def test_random_matching_by_listing_every_matching(n):
    matchings = [pairs(n, *zip(order[::2], order[1::2], strict=False)) for order in permutations(range(n))]
    network = dt.network("random_matching", n)
    assert pulls(network)[0] == pytest.approx(np.mean(matchings, axis=0))
    assert network.messages == n // 2 * 2 / n
    moment = sum(chance * left @ left for matching in matchings for chance, left in outcomes(matching, 0.25))
    failing = network.used(local_steps=3, link_failure=0.25)
    assert failing.gap == pytest.approx((1 - np.linalg.eigvalsh(moment / len(matchings) - 1 / n)[-1] ** 0.5) / 3)
    assert failing.mixing.random == Matching(0.25)


def test_large_circulant_gaps_keep_their_digits():
    assert dt.network("one_peer_exponential", 4096).gap == pytest.approx(1 / 12, rel=1e-13)
    expected = 2 * np.sin(np.pi / 200_000) ** 2
    assert dt.network("directed_ring", 100_000).gap == pytest.approx(expected, rel=1e-9, abs=0)


def test_uses_share_a_spectrum_and_the_slowest_direction():
    grid = dt.network("grid", 25)
    used = grid.used(2, 3, 0.1)
    assert used.spectrum is grid.spectrum
    assert used.mixing.slowest_vector() == pytest.approx(grid.mixing.slowest_vector())
    assert used.used().gap == grid.gap


def test_impossible_uses_are_refused():
    with pytest.raises(dt.InputError, match="Remove gossip_rounds"):
        dt.network("random_matching", 4).used(gossip_rounds=2)
    with pytest.raises(dt.InputError, match="as keywords"):
        dt.network(dt.network("ring", 4).used(link_failure=0.1))
    with pytest.raises(dt.InputError, match="local_steps to 819 or less"):
        dt.network("one_peer_exponential", 32).used(local_steps=1000)
    with pytest.raises(dt.InputError, match="not strongly connected: it has 3 parts"):
        dt.network(nx.path_graph(3, nx.DiGraph), directed=True)
    with pytest.raises(dt.InputError, match="over a whole period: the network is disconnected"):
        dt.network([pairs(4, (0, 1)), pairs(4, (2, 3))])
    with pytest.raises(dt.InputError, match="2,048 agents"):
        dt.network(nx.cycle_graph(2049, nx.DiGraph), directed=True)
