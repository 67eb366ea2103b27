import bz2
import gzip
import lzma

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite, savemat
from scipy.sparse import coo_array, save_npz

import dsgd_transient as dt
from dsgd_transient.errors import InputError
from dsgd_transient.readers.limits import MAX_AGENTS

KITE = [[0, 1], [0, 2], [1, 2], [2, 3]]
W = np.array([[0.75, 0.25, 0], [0.25, 0.5, 0.25], [0, 0.25, 0.75]])
MARKET = "%%MatrixMarket matrix coordinate real general\n"


def read_graph(source):
    return dt.network(source, directed=False).graph


def read_matrix(path):
    return dt.network(matrix=path).matrix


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
    "a hash within names": "source,target\nr #a,r #b\nr #a,r #c\nr #b,r #c\nr #c,r #d\n",
    "a quoted hash": 'source,target\n"#a",b\n"#a",c\n#b,d\nb,c\nc,d\n',
    "a note after numbers": "0,1 # one\n0,2\n1,2\n2,3\n",
    "a column of text": "a,b,fibre\na,c,radio\nb,c,fibre\nc,d,fibre\n",
    "adjacency": "0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
    "weighted adjacency": "0 2 3.5 0\n2 0 7 0\n3.5 7 0 1\n0 0 1 0\n",
    "named adjacency": ",w,x,y,z\nw,0,1,1,0\nx,1,0,1,0\ny,1,1,0,1\nz,0,0,1,0\n",
    "numbered adjacency": "0,1,2,3\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
    "Pajek": '*Network kite\n*Vertices 4\n1 "d"\n2 "c c"\n*Arcs\n1 2\n*Edges\n1 3 0.5\n2 3\n3 4',
    "Pajek's lists": "*vertices 4\r\n*edgeslist\r\n1 2 3\r\n3 2 4\r\n",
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
        ("c d\nd e\na b\n", "2 parts, and the smallest holds only a, b"),
        ("site_a,site_b\nx,y\ny,z\nz,x\n", "line 1 stands apart"),
        ("Table 1\n1 2\n2 3\n", "remove a title"),
        ("source,target\nann,bob\nbob,#ops\n#ops,cy\ncy,ann\n", "'#ops,cy' may be a comment or a link"),
        ("ann,bob\n#ops,bob\nbob,cy\n", "may be a comment or a link"),
        ("ann,bob # slow\nbob,cy\ncy,ann\n", "'bob' and 'bob # slow' may be one node"),
        ("source,target\n0,1,1\n1,0,1\n1,1,0\n", "line 2 has more cells than the header"),
        ('"from" "to"\n"1" 5 6\n"2" 6 7\n', "line 2 has more cells than the header"),
        ("source,from,to\nweb,0,1\nweb,1,2\n", "more than two columns"),
        ("r1\tlink\tr2\nr2\tlink\tr3\nr3\tlink\tr1\n", "more than two nodes"),
        ("node 1 node 2\nnode 2 node 3\nnode 3 node 1\n", "more than two nodes"),
        ("0 1 2 3 4\n1 2 3 4 5\n", "more than two nodes"),
        ("% bip unweighted\n1 1\n1 2\n2 2\n", "KONECT graph with two sides"),
        ("graph G {\n  1 -- 2;\n}\n", "DOT"),
        ('{"nodes": [], "links": []}', "JSON"),
        ("p edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("6 6\n6 2\n1 3\n2 4\n3 5\n4 6\n5 1\n", "METIS"),
        ("*Vertices 2\n*Edges\n1 3\n", "Pajek"),
        ("%%MatrixMarket matrix array real symmetric\n3 3\n0\n1\n1\n0\n", "cut short"),
        (MARKET + "2 2 4\n1 1 .5\n1 2 .5\n2 1 .5\n2 2 .5\n", "Give it as `matrix`"),
        ("5\n0 1\n1 2\n", "counts 5 nodes but the links name 3"),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "line 1 may count the nodes and links"),
        ("4 4\n0 1\n0 2\n1 2\n2 3\n", "line 1 may count the nodes and links"),
        ("0 0\n", "has 1 agent"),
        ("# nothing\n", "no data"),
        ("source,target\n", "has 0 agents"),
        ("0 1\n\n2\n", "line 3"),
        ("0,1\n1,\n", "line 2"),
        ("0,1\n1,2\n#N/A,2\n", "missing value '#N/A'"),
        ("a -- b\nb -- c\n", "line 1"),
        ("0 1\t0.5\n1 2\t0.5\n", "line 1"),
        ("Oslo Lima\nLima Rome\nNew York Lima\n", "line 3 seems to name more than two"),
        ("Oslo Lima\nlima Oslo\n", "'Lima' and 'lima' may be one node"),
        ("0 1 2\n1 2\n2 3\n", "line 1 seems to name more than two"),
        ("0 1 4\n1 2 0\n2 3 1\n3 4 2\n4 0 3\n", "more than two"),
        ("edge,a,b\n0,0,1\n1,1,2\n", "which columns"),
        ('0,1\n1,"2\n2,3\n', "line 2"),
        ("0 1 2\n1 2 0\n2 0 1\n", "may be a square matrix or an edge list"),
        ("u v a b\n2 1 1 1\n4 1 1 1\n3 1 1 1\n", "may be a square matrix or an edge list"),
        ("*Vertices 2000000000\n*Edges\n1 2\n", "limit"),
        ("0 2 3\n1 0 1\n3 1 0\n", "may be a square matrix or an edge list"),
        ("0.5,0.25,0.25\n0.25,0.5,0.25\n0.25,0.25,0.5\n", "Give it as `matrix`"),
        (",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,x\nd,0,0,1,0\n", "line 4, column 5 holds 'x'"),
        ("0 2 3 0\n2 0 7 0\n3 7 0 1\n0 0 1 0\n5 9 11 1\n9 9 9 9\n", "not square"),
        ("1 1 0\n1 0 1\n0 1 1\n1 1 0\n0 1 1\n1 0 1\n", "more than two nodes"),
        pytest.param(("0 1 " * 50 + "\n") * 90, "not square", id="wide table"),
        pytest.param("".join(f"{i} {i + 1}\n" for i in range(2 * MAX_AGENTS)), "more than 8192", id="long path"),
        pytest.param("".join(f"0 {i}\n" for i in range(17 * MAX_AGENTS)), "more than 8192", id="huge star"),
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
    nx.write_gexf(graph, tmp_path / "g.gexf")
    igraph.Graph(expected).write_pajek(str(tmp_path / "g.net"))
    nx.write_pajek(graph, tmp_path / "networkx.net")
    nx.to_pandas_adjacency(graph).to_csv(tmp_path / "adjacency.csv")
    nx.to_pandas_adjacency(graph).to_excel(tmp_path / "adjacency.xlsx")
    pd.DataFrame(links, columns=["From", "To"]).to_excel(tmp_path / "g.xlsx", index=False, startrow=2, startcol=1)
    np.save(tmp_path / "g.npy", nx.to_numpy_array(graph, dtype=bool))
    save_npz(tmp_path / "g.npz", nx.to_scipy_sparse_array(graph))
    savemat(tmp_path / "g.mat", {"Problem": {"A": nx.to_scipy_sparse_array(graph, dtype=float), "id": 3, "name": "g"}})
    suffix, packer = [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)][seed % 3]
    for path in list(tmp_path.iterdir()):
        path.with_name(path.name + suffix).write_bytes(packer.compress(path.read_bytes()))
    for path in tmp_path.iterdir():
        assert read_graph(path).links.tolist() == expected, path.name
    assert read_graph(shuffled).links.tolist() == expected


def test_small_edge_lists_with_attributes_are_read_rightly_or_refused_with_a_remedy_that_works(write):
    rng = np.random.default_rng(0)
    for seed in range(200):
        links = rng.permutation(list(nx.random_labeled_tree(rng.integers(3, 9), seed=seed).edges))
        table = np.column_stack([links, rng.integers(0, 6, (len(links), rng.integers(4)))])
        body = "".join(",".join(map(str, row)) + "\n" for row in table)
        try:
            graph = read_graph(write(body))
        except InputError as error:
            assert table.shape[1] > 2 or "count" in str(error)
            graph = read_graph(write(",".join(["source", "target", *"abc"][: table.shape[1]]) + "\n" + body))
        assert graph.links.tolist() == sorted(np.sort(links).tolist())


@pytest.mark.parametrize("labels", [[(0, 2), (0, 10), (1, -1), (1, 0)], [2, 10.5, "a", ("a", 1)]])
def test_networkx_labels_are_ordered(labels):
    graph = nx.MultiDiGraph([(labels[j], labels[i]) for i, j in [*reversed(KITE), (1, 1), (1, 0)]])
    assert read_graph(graph).links.tolist() == KITE


@pytest.mark.parametrize(("n", "cause"), [(0, "0 agents"), (3, "3 parts"), (MAX_AGENTS + 1, "limit")])
def test_refused_networkx_graphs(n, cause):
    with pytest.raises(InputError, match=cause):
        read_graph(nx.empty_graph(n))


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
    pd.DataFrame(W).to_excel(tmp_path / "w.xlsx")
    np.savez(tmp_path / "dense.npz", W=W, degrees=np.arange(3))
    save_npz(tmp_path / "sparse.npz", coo_array(W).tocsr())
    savemat(tmp_path / "w.mat", {"W": W, "n": 3, "name": "path"})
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
        (",0.5\n0.5,0.5\n", "line 1, column 1 has a missing value"),
        ("0.5,0.5\n0.5,half\n", "line 2, column 2 holds 'half'"),
        ("0.5,0.5,0\n0.5,0.5,0\n", "not square"),
        ("0.5,0.5\n" * 9, "not square"),
        ("weights\n", "not square"),
        ("0.5,0.5\n0.5,0.5\n0.5,0.25,0.25\n", "line 3 has more cells"),
        (",b,a\na,0.4,0.6\nb,0.6,0.4\n", "different orders"),
        (MARKET + "1000000000 1000000000 1\n1 1 1\n", "limit"),
        (MARKET + "2 2 2\n1 1 1\n", "Matrix Market"),
        (MARKET + "2 2 2\n1 2 0,5\n2 1 0,5\n", "line 3"),
        (MARKET + "2 2 1\n1 2 0.5x", "line 3"),
        pytest.param("0," * 9000 + "\n", "not square", id="wide"),
    ],
)
def test_refused_matrices(write, content, cause):
    assert cause in refusal(read_matrix, write(content))


def test_pickles_are_refused(tmp_path):
    np.save(tmp_path / "w.npy", W.astype(object))
    assert ".npy file of numbers" in refusal(read_matrix, tmp_path / "w.npy")


@pytest.mark.parametrize("reader", [read_graph, read_matrix])
@pytest.mark.parametrize(
    "suffix", [".csv", ".gml", ".graphml", ".mtx", ".npy", ".npz", ".mat", ".xlsx", ".gexf", ".gz", ".xz"]
)
def test_unusable_files(tmp_path, write, reader, suffix):
    assert "no such file" in refusal(reader, tmp_path / f"absent{suffix}")
    assert "folder" in refusal(reader, tmp_path)
    assert "empty" in refusal(reader, write("", f"empty{suffix}"))
    refusal(reader, write(bytes(range(256)), f"binary{suffix}"))
    refusal(reader, write("graph [ <\n]\n", f"broken{suffix}"))


def graphml(body):
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{body}</graph></graphml>'


def nodes(names):
    return "".join(f'<node id="{name}"><data key="odd">x</data></node>' for name in names)


def edges(*links):
    return "".join(f'<edge source="{source}" target="{target}"/>' for source, target in links)


@pytest.mark.parametrize(
    "body",
    [
        f'<node id="box"><graph>{nodes("abcd")}{edges("ab", "ac")}</graph></node>{edges("bc", "cd")}',
        f'{nodes("ab")}<node id="c"><graph>{nodes("d")}</graph></node>{edges("ab", "ac", "bc", "cd")}',
    ],
)
def test_nested_graphml(write, body):
    assert read_graph(write(graphml(body), "g.graphml")).links.tolist() == KITE


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (nodes("ab") + edges("ab", "bA"), "names 'A', which is not among the nodes"),
        (f"{nodes('ab')}{edges('ab')}</graph><graph>{nodes('cd')}{edges('cd')}", "2 graphs"),
        (nodes("ab") + edges("ab") + "<hyperedge/>", "hyperedges"),
    ],
)
def test_refused_graphml(write, body, cause):
    assert cause in refusal(read_graph, write(graphml(body), "g.graphml"))


def test_gml_with_the_numbers_that_networkx_writes(tmp_path):
    graph = nx.Graph()
    graph.add_weighted_edges_from((*link, w) for link, w in zip(KITE, [1e-7, np.inf, np.nan, 1e22], strict=True))
    nx.write_gml(graph, tmp_path / "g.gml")
    assert dt.network(tmp_path / "g.gml").summary == "g.gml: 4 agents, 4 links; weights ignored"


ARROWS = [[0, 1], [0, 2], [1, 2], [2, 3], [3, 0]]
DIRECTED_SAVERS = {
    "g.gml": nx.write_gml,
    "g.graphml": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.mtx": lambda graph, path: mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "g.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "g.npy": lambda graph, path: np.save(path, nx.to_numpy_array(graph)),
    "snap.txt": lambda graph, path: np.savetxt(path, list(graph.edges), "%d", header="Directed graph: snap.txt"),
}


@pytest.mark.parametrize("name", [*DIRECTED_SAVERS, "networkx"])
def test_declared_direction_needs_a_choice(tmp_path, name):
    def saved(graph):
        if name == "networkx":
            return graph
        DIRECTED_SAVERS[name](graph, tmp_path / name)
        return tmp_path / name

    source = saved(nx.DiGraph(ARROWS))
    with pytest.raises(InputError, match=r"5 of its links go one way only\. Set `directed`"):
        dt.network(source)
    assert dt.network(source, directed=True).graph.links.tolist() == ARROWS
    assert "4 agents, 5 links; " in dt.network(source, directed=False).summary
    assert "direction ignored" in dt.network(source, directed=False).summary
    assert dt.network(saved(nx.Graph(KITE).to_directed())).mixing.modal


def test_edge_lists_are_undirected_unless_told(write):
    path = write("target,source,km\n" + "".join(f"{j},{i},2\n" for i, j in ARROWS), "campus.csv")
    assert dt.network(path).summary == "campus.csv: 4 agents, 5 links; weights ignored"
    assert dt.network(path, directed=True).graph.links.tolist() == ARROWS
    assert "5 directed links" in dt.network(path, directed=True).summary


def test_undirected_links_among_directed_ones_go_both_ways(write):
    path = write("*Vertices 3\n*Arcs\n1 2\n2 3\n*Edges\n1 3\n", "g.net")
    assert dt.network(path, directed=True).graph.links.tolist() == [[0, 1], [0, 2], [1, 2], [2, 0]]
    with pytest.raises(InputError, match="declares its links undirected"):
        dt.network(nx.Graph(KITE), directed=True)


@pytest.mark.parametrize("period", [2, 3])
def test_stacks_keep_their_order(tmp_path, period):
    stack = np.stack([np.linalg.matrix_power(W, power + 1) for power in range(period)])
    np.save(tmp_path / "w.npy", stack)
    savemat(tmp_path / "w.mat", {"W": np.moveaxis(stack, 0, 2)})
    for path in tmp_path.iterdir():
        assert read_matrix(path).tolist() == stack.tolist()
        assert dt.network(path).summary.endswith(f"weights as given; a period of {period} matrices")


def test_a_file_of_several_tables_is_refused(tmp_path):
    np.savez(tmp_path / "w.npz", first=W, second=W)
    assert "2 of its arrays (first, second) are square" in refusal(read_matrix, tmp_path / "w.npz")
    with pd.ExcelWriter(tmp_path / "w.xlsx") as book:
        for name in "ab":
            pd.DataFrame(W).to_excel(book, sheet_name=name)
    assert "2 sheets hold data" in refusal(read_matrix, tmp_path / "w.xlsx")


def test_a_truncated_archive_is_refused(write):
    packed = gzip.compress("".join(f"{i} {i + 1}\n" for i in range(500)).encode())
    assert "whole" in refusal(read_graph, write(packed[:-200], "g.edges.gz"))


VERTICES = "*Vertices 4\n" + "".join(f'{number} "s {number}"\n' for number in range(1, 5))
EDGES = "*Edges\n1 2\n1 3\n2 3\n3 4\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("colours.net", VERTICES.replace('"\n', '" ic red 0.1 0.5 circle\n') + EDGES),
        ("relations.net", VERTICES + '*Edges :1 "fibre"\n1 2\n1 3\n*Edges :2 "radio"\n2 3\n3 4\n'),
        ("numbered.net", VERTICES + '*Edges :1 "fibre"\n*Edges\n1: 1 2 1 [1-5]\n1: 1 3 c Red\n2: 2 3\n2: 3 4 0.5\n'),
        ("project.paj", "*Partition a\n*Vertices 4\n1\n1\n2\n2\n\n*Network b\n" + VERTICES + EDGES + "*Vector c\n1\n"),
        ("matrix.mat", VERTICES + "*Matrix\n0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n"),
        ("gephi.csv", "Source,Target,Type\n" + "".join(f"{i},{j},Undirected\n" for i, j in KITE)),
    ],
)
def test_what_is_no_link_is_passed_over(write, name, text):
    assert dt.network(write(text, name)).graph.links.tolist() == KITE


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("two.paj", 2 * ("*Network a\n" + VERTICES + EDGES), "2 networks"),
        ("columns.txt", "0.0e+00 1.0e+00 2.0e+00\n1.0e+00 2.0e+00 0.0e+00\n", "one link a column"),
        ("gephi.csv", "Source,Target,Type\n0,1,Directed\n1,2,Directed\n2,0,Directed\n", "Set `directed`"),
        ("ring.adjlist", "0 1 2\n1 2\n2\n", "adjacency list"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(write, name, text, cause):
    assert cause in refusal(dt.network, write(text, name))


def test_links_in_parquet_and_the_remedy_for_links_in_npz(tmp_path):
    pd.DataFrame(KITE, columns=["source", "target"], index=[7, 3, 9, 1]).to_parquet(tmp_path / "links.parquet")
    np.savez(tmp_path / "links.npz", edges=KITE)
    assert "np.savetxt('links.txt', pairs, fmt='%d')" in refusal(dt.network, tmp_path / "links.npz")
    np.savetxt(tmp_path / "links.txt", KITE, fmt="%d")
    assert all(read_graph(tmp_path / name).links.tolist() == KITE for name in ("links.parquet", "links.txt"))
