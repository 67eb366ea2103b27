import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import MAX_AGENTS
from dsgd_transient.readers.files import from_networkx, read_graph, read_matrix

KITE = [[0, 1], [0, 2], [1, 2], [2, 3]]
W = np.array([[0.75, 0.25, 0], [0.25, 0.5, 0.25], [0, 0.25, 0.75]])
MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="network.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def refusal(reader, path):
    with pytest.raises(InputError) as caught:
        reader(path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value).removeprefix(f"{path}: ")


EDGE_LISTS = {
    "out of order": "3 2\n0 2\n2 1\n1 0\n2 0",
    "comments, loops and repeats": "# kite\n% again\n0 1 # one, two\n1 0\n\n0 2\n1 2\n2 3\n3 3\n",
    "node count": "4\n0 1\n0 2\n1 2\n2 3\n",
    "node and link counts": "4 4\n0 1\n0 2\n1 2\n2 3\n",
    "tabs and spaces": "0\t1\n0  2\n 1 \t2\n2 3 \n",
    "numbers by value": "-1 2\n-1 10\n2 10\n10 100\n",
    "natural order": "n10 n11\nn1 n2\nn1 n10\nn2 n10\n",
    "underscores": "1_2 12_0\n1_2 120_0\n12_0 120_0\n120_0 1200_0\n",
    "one node, two spellings": "0 1.0\n0.0 2\n1 2e+00\n2 3\n",
    "weights": "0 1 0.5\n0 2 3\n1 2 1\n2 3 2\n",
    "some weights": "0 1 0.5\n0 2\n1 2\n2 3\n",
    "attributes": "0 1 {'w': 1, 'c': 'red'}\n0 2 {'w': 1, 'c': 'red'}\n1 2 {'w': 1, 'c': 'red'}\n2 3 {}\n",
    "spreadsheet": "\ufeffSource;Target;Weight;\r\n0;1;0,5;\r\n;;;\r\n0;2;1;\r\n1;2;1;\r\n2;3;1;\r\n",
    "header in another order": "id,target,source\n7,0,1\n8,0,2\n9,1,2\n10,2,3\n",
    "header with ids": "from_node_id,to_node_id\na,b\na,c\nb,c\nc,d\n",
    "unknown header": "left,right,weight\n0,1,1\n0,2,1\n1,2,1\n2,3,1\n",
    "short header": "u,v\na,b\na,c\nb,c\nc,d\n",
    "nodes named like a header": "u v\nu w\nv w\nw x\n",
    "unnamed index": ",0,1\n0,0,1\n1,0,2\n2,1,2\n3,2,3\n",
    "names with spaces": 'Lima, New York\nLima,"Oslo, NO"\nNew York,"Oslo, NO"\n"Oslo, NO",Rome\n',
    "semicolons in a cell": "from,to,tags\n0,1,a;b\n0,2,a;b\n1,2,a;b\n2,3,a;b\n",
    "legacy code page": "aè aé\naè b\naé b\nb c\n".encode("cp1252"),
}


@pytest.mark.parametrize("content", EDGE_LISTS.values(), ids=EDGE_LISTS)
def test_edge_lists(write, content):
    graph = read_graph(write(content))
    assert (graph.n, graph.links.tolist()) == (4, KITE)


@pytest.mark.parametrize(
    ("content", "links"),
    [("0 2\n2 1\n", [[0, 2], [1, 2]]), ("0 1 0.5\n1 2 0.5\n2 0 0.5\n", KITE[:3]), ("a b\n", [[0, 1]])],
)
def test_short_edge_lists_are_not_taken_for_matrices(write, content, links):
    assert read_graph(write(content)).links.tolist() == links


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a b\nc d\nd e\n", "2 parts, and the smallest holds only a, b"),
        ("5\n0 1\n1 2\n", "counts 5 nodes but the links name 3"),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "line 1 may be a link, or count"),
        ("0 0\n", "has 1 agent"),
        ("# nothing\n", "no data"),
        ("source,target\n", "has 0 agents"),
        ("0 1\n\n2\n", "line 3"),
        ("0,1\n1,\n", "line 2"),
        ("0,1\n1,2\n#N/A,2\n", "missing value '#N/A'"),
        ("a -- b\nb -- c\n", "line 1"),
        ("0 1\t0.5\n1 2\t0.5\n", "line 1"),
        ("Oslo Lima\nNew York Lima\n", "line 2 seems to name more than two"),
        ("Oslo Lima\nlima Oslo\n", "'Lima' and 'lima' may be one node"),
        ("0 1 2\n1 2\n2 3\n", "line 1 seems to name more than two"),
        ("0 1 4\n1 2 0\n2 3 1\n3 4 2\n4 0 3\n", "more than two"),
        ("edge,a,b\n0,0,1\n1,1,2\n", "which columns"),
        ('0,1\n1,"2\n2,3\n', "line 2"),
        ("0,1,1\n1,0,1\n1,1,0\n", "square matrix"),
        ("0 2 3\n2 0 1\n3 1 0\n", "square matrix"),
        ("0.5,0.25,0.25\n0.25,0.5,0.25\n0.25,0.25,0.5\n", "square matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0\n", "square matrix"),
        ("0,1,2\n0,1,1\n1,0,1\n1,1,0\n", "square matrix"),
        pytest.param(("0 1 " * 50 + "\n") * 100, "square matrix", id="large matrix"),
        pytest.param("".join(f"{i} {i + 1}\n" for i in range(2 * MAX_AGENTS)), "more than 8192", id="long path"),
    ],
)
def test_refused_edge_lists(write, content, cause):
    assert cause in refusal(read_graph, write(content))


def test_gml_with_repeated_labels_and_links(write):
    nodes = "".join(f'node [ id {node} label "Cork" ]\n' for node in (30, 4, 10, 0))
    links = "".join(f"edge [ source {i} target {j} ]\n" for i, j in [(0, 4), (4, 0), (0, 10), (4, 10), (10, 30)])
    assert read_graph(write(f"\ufeffgraph [\n{nodes}{links}]", "kite.GML")).links.tolist() == KITE


@pytest.mark.parametrize(("save", "name"), [(nx.write_gml, "g.gml"), (nx.write_graphml, "g.graphml")])
def test_an_isolated_node_is_named(tmp_path, save, name):
    graph = nx.Graph([("Oslo", "Lima")])
    graph.add_node("Quito")
    save(graph, tmp_path / name)
    assert "2 parts, and the smallest holds only Quito" in refusal(read_graph, tmp_path / name)


def test_stored_zeros_are_not_links(write):
    path = write(MARKET + "4 4 5\n1 2 1\n1 3 2\n3 2 -1\n4 3 1\n1 4 0\n")
    assert read_graph(path).links.tolist() == KITE


@pytest.mark.parametrize("seed", range(5))
def test_every_format_gives_the_same_graph(tmp_path, seed):
    graph = nx.connected_watts_strogatz_graph(12 + seed, 4, 0.4, seed=seed)
    expected = sorted(sorted(link) for link in graph.edges)
    links = np.random.default_rng(seed).permutation(expected)
    shuffled = nx.MultiDiGraph(links.tolist() * 2)
    nx.write_edgelist(shuffled, tmp_path / "g.edges")
    nx.write_edgelist(nx.relabel_nodes(shuffled, lambda node: divmod(node, 11)), tmp_path / "tuples.edges")
    nx.write_graphml(nx.relabel_nodes(shuffled, "n{}".format), tmp_path / "g.graphml")
    nx.write_gml(graph, tmp_path / "g.gml")
    np.savetxt(tmp_path / "g.txt", links)
    pd.DataFrame(links, columns=["source", "target"]).to_csv(tmp_path / "g.csv")
    mmwrite(tmp_path / "sparse.mtx", nx.to_scipy_sparse_array(graph), field="pattern", symmetry="symmetric")
    mmwrite(tmp_path / "dense.mtx", nx.to_numpy_array(graph))
    for path in tmp_path.iterdir():
        assert read_graph(path).links.tolist() == expected, path.name
    assert from_networkx(shuffled).links.tolist() == expected


@pytest.mark.parametrize("labels", [[(0, 2), (0, 10), (1, -1), (1, 0)], [2, 10.5, "a", ("a", 1)]])
def test_networkx_labels_are_ordered(labels):
    graph = nx.MultiDiGraph([(labels[j], labels[i]) for i, j in [*reversed(KITE), (1, 1), (1, 0)]])
    assert from_networkx(graph).links.tolist() == KITE


@pytest.mark.parametrize(("n", "cause"), [(0, "0 agents"), (3, "3 parts"), (MAX_AGENTS + 1, "limit")])
def test_refused_networkx_graphs(n, cause):
    with pytest.raises(InputError, match=cause):
        from_networkx(nx.empty_graph(n))


def test_matrices_as_libraries_save_them(tmp_path):
    np.save(tmp_path / "w.npy", W)
    np.savetxt(tmp_path / "w.txt", W, header="weights")
    mmwrite(tmp_path / "dense.mtx", W)
    mmwrite(tmp_path / "sparse.mtx", coo_array(W), symmetry="symmetric")
    for header in (True, False):
        for index in (True, False):
            pd.DataFrame(W).to_csv(tmp_path / f"numbered{header}{index}.csv", header=header, index=index)
            named = pd.DataFrame(W, index=list("abc"), columns=list("abc"))
            named.to_csv(tmp_path / f"named{header}{index}.csv", header=header, index=index, sep=";", decimal=",")
    pd.DataFrame(W).to_csv(tmp_path / "corner.csv", index_label="agent")
    for path in tmp_path.iterdir():
        assert read_matrix(path).tolist() == W.tolist(), path.name


@pytest.mark.parametrize(
    "content",
    [
        '"","V1","V2","V3"\n"1",0.75,0.25,0\n"2",0.25,0.5,0.25\n"3",0,0.25,0.75\n',
        '"V1" "V2" "V3"\n"1" 0.75 0.25 0\n"2" 0.25 0.5 0.25\n"3" 0 0.25 0.75\n',
        "0,75\t0,25\t0\r\n0,25\t0,5\t0,25\r\n0\t0,25\t0,75\r\n\t\t\r\n",
    ],
)
def test_matrices_as_r_and_spreadsheets_save_them(write, content):
    assert read_matrix(write(content)).tolist() == W.tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0.5,0.5\n\n0.5,\n", "line 3, column 2 has a missing value"),
        ("0.5,0.5\n0.5,half\n", "line 2, column 2 holds 'half'"),
        ("0.5,0.5,0\n0.5,0.5,0\n", "not square"),
        ("0.5,0.5\n" * 9, "not square"),
        ("weights\n", "no data"),
        (",b,a\na,0.4,0.6\nb,0.6,0.4\n", "different orders"),
        (MARKET + "1000000000 1000000000 1\n1 1 1\n", "limit"),
        (MARKET + "2 2 2\n1 1 1\n", "Matrix Market"),
        (MARKET + "2 2 2\n1 2 0,5\n2 1 0,5\n", "line 3"),
        (MARKET + "2 2 1\n1 2 0.5x", "line 3"),
        pytest.param("0," * 9000 + "\n", "limit", id="wide"),
    ],
)
def test_refused_matrices(write, content, cause):
    assert cause in refusal(read_matrix, write(content))


def test_pickles_are_refused(tmp_path):
    np.save(tmp_path / "w.npy", W.astype(object))
    assert ".npy file of numbers" in refusal(read_matrix, tmp_path / "w.npy")


@pytest.mark.parametrize("reader", [read_graph, read_matrix])
@pytest.mark.parametrize("suffix", [".csv", ".gml", ".graphml", ".mtx", ".npy"])
def test_unusable_files(tmp_path, write, reader, suffix):
    assert "No such file" in refusal(reader, tmp_path / f"absent{suffix}")
    assert "folder" in refusal(reader, tmp_path)
    assert "empty" in refusal(reader, write("", f"empty{suffix}"))
    refusal(reader, write(bytes(range(256)), f"binary{suffix}"))
    refusal(reader, write("graph [ <\n]\n", f"broken{suffix}"))
