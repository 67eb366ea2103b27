"""Designed networks, against published values, plain searches and finite differences."""

import os
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize

import dsgd_transient as dt
from dsgd_transient.designs import search
from dsgd_transient.designs.objective import ClosedForm, ProblemTerms
from dsgd_transient.networks.barrier import between_links
from dsgd_transient.theory.closed_form import predicted
from dsgd_transient.trials.trial import Trial

ORDERED = dt.Quadratic(placement="ordered")
CVX = [(0, 1), (1, 2), (2, 3), (0, 4), (1, 7), (1, 3), (4, 5), (4, 6), (2, 6), (3, 7), (5, 6), (6, 7), (1, 6)]


def graph_of(seed, n=12):
    return nx.connected_watts_strogatz_graph(n, 2 + 2 * (seed % 2), 0.4, seed=seed)


def exact(problem, network, **settings):
    return dt.transient_time(problem, network, engine="exact", **settings).value


def assert_mixes_on(matrix, graph):
    assert matrix.min() > -1e-12 and (matrix == matrix.T).all() and matrix.sum(axis=1) == pytest.approx(1)
    assert set(nx.from_numpy_array(np.triu(matrix, 1)).edges) <= {tuple(sorted(link)) for link in graph.edges}


@pytest.mark.parametrize(
    ("graph", "radius"),
    [
        (nx.Graph(CVX), 0.6810),
        (nx.path_graph(30), np.cos(np.pi / 30)),
        (nx.cycle_graph(12), (1 + np.cos(np.pi / 6)) / (3 - np.cos(np.pi / 6))),
        (nx.hypercube_graph(4), 3 / 5),
        (nx.star_graph(9), 8 / 9),
        (nx.complete_graph(200), 0),
    ],
)
def test_fastest_mixing_reaches_the_known_optimum(graph, radius):
    assert 1 - dt.network(graph, weights="fastest_mixing").gap == pytest.approx(radius, abs=6e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_design_is_a_mixing_matrix_that_beats_the_standard_ones(seed):
    graph, algorithm = graph_of(seed), ["dsgd", "dgd", "dsgt"][seed % 3]
    better = dt.design(ORDERED, graph, algorithm=algorithm, add_links=seed // 3)
    assert_mixes_on(better.matrix, nx.Graph([*graph.edges, *better.added_links]))
    standard = [dt.network(graph, weights=rule) for rule in ("lazy_metropolis", "metropolis", "fastest_mixing")]
    found = exact(ORDERED, better.matrix, algorithm=algorithm)
    assert found == better.choices.query("chosen").transient_time.item()
    assert found <= min(exact(ORDERED, each, algorithm=algorithm) for each in standard)


def test_the_weights_are_those_that_a_plain_search_finds():
    graph = graph_of(0, n=8)
    incidence = nx.incidence_matrix(graph, oriented=True).toarray()
    targets = np.linspace(-1, 1, 8) / np.linspace(-1, 1, 8).std()

    def closed_form(weights):
        laplacian = incidence * weights @ incidence.T
        squares = (1 - np.linalg.eigvalsh(laplacian)[1:]) ** 2
        return np.sum((np.linalg.pinv(laplacian) @ targets - targets) ** 2) + np.sum(squares / (1 - squares))

    diagonal = {"type": "ineq", "fun": lambda weights: 1 - abs(incidence) @ weights}
    links = incidence.shape[1]
    best = minimize(closed_form, np.full(links, 0.2), bounds=[(1e-3, 1)] * links, constraints=diagonal, tol=1e-10)
    matrix = dt.design(ORDERED, graph).matrix
    assert [matrix[link] for link in graph.edges] == pytest.approx(best.x, abs=2e-3)


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (dt.Quadratic(placement="ordered", curvature_spread=0.6), {}),
        (dt.Quadratic(placement="ordered", dim=2), {"algorithm": "dgd"}),
        (ORDERED, {"algorithm": "edas"}),
    ],
)
def test_the_objective_is_the_closed_form_with_its_derivatives(problem, settings):
    networks = [dt.network(graph_of(1), weights=rule).damped(0.5) for rule in ("lazy_metropolis", "metropolis")]
    trials = [Trial.of(problem, each, **settings) for each in networks]
    terms, graph = ProblemTerms(trials[0]), networks[0].graph
    first, second = (ClosedForm(terms, graph, each.mixing.rounds[0].pull_weights) for each in networks)
    assert first.value / second.value == pytest.approx(predicted(trials[0], 2).total / predicted(trials[1], 2).total)

    slopes = approx_fprime(first.weights, lambda weights: ClosedForm(terms, graph, weights).value)
    assert first.gradient(graph.links) == pytest.approx(slopes, rel=1e-3)
    bends = approx_fprime(first.weights, lambda weights: ClosedForm(terms, graph, weights).gradient(graph.links), 1e-6)
    assert abs(first.hessian(convex=False) - bends).max() < 0.02 * abs(bends).max()


def test_between_links_is_the_product_with_the_incidence_matrix():
    links, matrix = np.array([[0, 1], [1, 3], [2, 3]]), np.random.default_rng(0).normal(size=(4, 4))
    incidence = np.eye(4)[links[:, 0]] - np.eye(4)[links[:, 1]]
    assert between_links(matrix, links) == pytest.approx(incidence @ matrix @ incidence.T)


def test_the_new_link_is_the_best_of_all():
    graph = graph_of(2, n=14)
    missing = [link for link in combinations(graph, 2) if not graph.has_edge(*link)]
    best = min(exact(ORDERED, nx.compose(graph, nx.Graph([link]))) for link in missing)
    assert exact(ORDERED, dt.design(ORDERED, graph, weights="lazy_metropolis", add_links=1)) == best


def test_the_slowest_placement_stays_that_of_the_given_network():
    given = dt.network(graph_of(0))
    held = dt.Quadratic(targets=12**0.5 * given.mixing.slowest_vector())
    better = dt.design(dt.Quadratic(), given, add_links=1)
    assert exact(dt.Quadratic(), better) == exact(held, better.matrix) != exact(dt.Quadratic(), better.matrix)
    experiment = {"name": "a", "problem": dt.Quadratic(), "networks": [{"file": given, "add_links": 1}]}
    results = dt.sweep({"experiments": [experiment | {"weights": "shortest_transient"}]})
    assert results.cases.transient_time.item() == exact(held, better.matrix)
    assert results.tables["designs"].transient_time.tolist() == better.choices.transient_time.tolist()


def test_a_proposal_that_no_engine_confirms_gives_way_to_the_best_standard_weights(monkeypatch):
    monkeypatch.setattr(search, "shortest_transient", lambda terms, graph: np.full(len(graph.links), 0.01))
    better = dt.design(ORDERED, graph_of(0))
    assert better.weights == better.choices.sort_values("transient_time").weights.iloc[0] != "shortest_transient"
    assert "No engine confirmed" in better.note


@pytest.mark.parametrize(
    ("network", "settings", "cause"),
    [
        (("directed_ring", 8), {}, "undirected network that does not change"),
        (("random_matching", 8), {}, "undirected network that does not change"),
        (("ring", 2000), {}, "at most 1,024 agents"),
        (("ring", 4), {"add_links": 3}, "lacks only 2"),
        (("ring", 8), {"algorithm": "choco"}, "linear algorithm"),
        (("ring", 8), {"weights": "best"}, "weights"),
    ],
)
def test_refusals(network, settings, cause):
    with pytest.raises(dt.InputError, match=cause):
        dt.design(ORDERED, dt.network(*network), **settings)


@pytest.mark.parametrize("family", ["directed_ring", "one_peer_exponential", "random_matching"])
def test_fastest_mixing_is_refused_where_it_cannot_apply(family):
    with pytest.raises(dt.InputError, match="no undirected links"):
        dt.network(family, 8, weights="fastest_mixing")


def test_another_processor_finds_the_same_design():
    call = 'dt.design(dt.Ridge(), dt.network("geometric", 40), add_links=1).matrix.round(9).tolist()'
    command = [sys.executable, "-c", f"import dsgd_transient as dt; print({call})"]
    printed = subprocess.check_output(command, env=os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}, text=True)
    assert np.array_equal(eval(printed), eval(call))
