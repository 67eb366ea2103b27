import networkx as nx
import numpy as np
import pytest
from studies import EXACT

import dsgd_transient as dt
from dsgd_transient.pipeline import measuring


def swept(*experiments, **options):
    return dt.sweep({"experiments": list(experiments)}, threads=1, **options)


def exact_time(problem, network):
    return dt.transient_time(problem, network, engine="exact").value


def test_a_sweep_takes_objects_and_functions_and_writes_nothing(tmp_path, monkeypatch):
    def mine(x, gradient, step, mix, share=1.0):
        return x + share * (mix(x) - x) - step * gradient

    monkeypatch.chdir(tmp_path)
    changes = {"problem": dt.Quadratic(), "algorithms": ["dgd", mine], "vary": {"algorithm.share": [1, 0.5]}}
    results = swept(EXACT | changes | {"networks": [{"topology": "ring", "sizes": [8]}]})
    dgd, whole, _, half = results.cases.transient_time
    assert dgd == whole < half and not list(tmp_path.iterdir())
    row = next(results.cases.itertuples())
    assert results.curves(row).index[-1] > dgd and results.network_of(row).n == 8


def test_data_given_as_arrays_count_by_their_content(tmp_path):
    def heterogeneity(seed):
        features = np.random.default_rng(seed).normal(size=(40, 2))
        problem = dt.LeastSquares(data=(features, features @ [1, 2]))
        return swept(EXACT | {"problem": problem, "engines": ["approximate"]}, folder=tmp_path).cases.heterogeneity[0]

    assert heterogeneity(0) != heterogeneity(1)


def test_a_folder_keeps_cases_for_later_sweeps(tmp_path, monkeypatch):
    first = swept(EXACT, folder=tmp_path)
    monkeypatch.setattr(measuring, "answer", None)
    assert swept(EXACT, folder=tmp_path).cases.equals(first.cases)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A path of 9, and the same with a link added."""
    folder, graphs = tmp_path_factory.mktemp("networks"), {"original": nx.path_graph(9), "star": nx.path_graph(9)}
    graphs["star"].add_edge(0, 6)
    for name, graph in graphs.items():
        nx.write_edgelist(graph, folder / f"{name}.txt", data=False)
    networks = [{"file": folder / f"{name}.txt"} for name in graphs]
    results = swept(EXACT | {"networks": networks})
    return results, [dt.network(entry["file"]) for entry in networks]


def test_peers_come_with_their_worst_case_and_with_the_users_own_data(compared):
    results, (original, linked) = compared
    found = results.references.set_index(["targets", "topology"]).transient_time
    values, vectors = np.linalg.eigh(original.matrix)
    held = dt.Quadratic(targets=(3 * vectors[:, np.argsort(values)[-2]]).tolist())
    for name, network in {"original": original, "star": linked, "standard star": dt.network("star", 9)}.items():
        assert found["worst case", name] == exact_time(dt.Quadratic(), network)
        assert found["own data", name] == exact_time(held, network)
    assert found["own data", "standard star"] != found["worst case", "standard star"] and found.index.is_unique


def test_the_table_of_topologies_says_which_form_a_row_is(compared):
    table = compared[0].tables["topologies"]
    assert set(table.targets) == {"worst case", "own data"} and "directed_ring" not in set(table.topology)
    assert table.query("role == 'measured'").topology.tolist().count("original") == 2


def test_a_problem_that_ignores_the_network_has_one_form():
    references = swept(EXACT | {"problem": {"kind": "ridge"}, "networks": [dt.network("ring", 9).matrix]}).references
    assert set(references.targets) == {""} and references.set_index("topology").transient_time["grid"] == 1036


def test_a_peer_out_of_the_approximations_range_gets_no_value_from_the_closed_form():
    changes = {"problem": {"kind": "logistic"}, "engines": ["approximate"]}
    references = swept(EXACT | changes | {"networks": [dt.network("ring", 4).matrix]}).references.set_index("topology")
    # With four agents the grid is the ring.
    assert references.status["grid"] == references.status["ring"] == "out_of_range" and np.isnan(
        references.transient_time["grid"]
    )


def test_an_algorithm_without_the_varied_constant_is_a_baseline():
    vary = {"algorithm.inertia": [0.5], "threshold": [3]}
    rings = [{"topology": "ring", "sizes": [6]}]
    cases = swept(EXACT | {"algorithms": ["dsgd", "momentum"], "vary": vary, "networks": rings}).cases
    assert cases.baseline.tolist() == [True, False, False, False]


def test_only_a_users_own_network_is_ranked_and_gets_a_suggestion():
    ring = {"name": "a", "problem": {"kind": "ridge"}, "networks": [{"topology": "ring", "sizes": [8]}]}
    assert not {"topologies", "designs", "fits"} & set(dt.sweep({"experiments": [ring]}).tables)
    own = dt.sweep({"experiments": [ring | {"networks": [dt.network("ring", 8).matrix]}]})
    flat = {"problem": {"kind": "logistic", "penalty": 0}, "metric": "gradient", "max_steps": 300, "runs": 32}
    without_optimum = dt.sweep({"experiments": [ring | flat | {"networks": [dt.network("ring", 8).matrix]}]})
    assert "designs" not in without_optimum.tables
    assert "star" in set(own.tables["topologies"].topology)
    suggested = own.tables["designs"].query("chosen").iloc[0]
    assert suggested.added_links == 2 and suggested.transient_time < own.cases.transient_time.item()
