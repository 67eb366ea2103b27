"""The named families of networks: the graph of each, and its record."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.readers.limits import MAX_AGENTS

ATTEMPTS = 200

MAX_CYCLIC_AGENTS = 131_072
"""The limit where the spectrum is a Fourier transform and the links are few."""


def ring(n: int) -> Graph:
    if n < 3:
        raise InputError(f"a ring needs at least 3 agents, not {n}. For 2 agents use the topology path")
    return cyclic((n,), [[1]])


def grid(n: int) -> Graph:
    agents = np.arange(n).reshape(-1, side("grid", n, least=2))
    across = np.stack([agents[:, :-1], agents[:, 1:]], axis=-1).reshape(-1, 2)
    down = np.stack([agents[:-1], agents[1:]], axis=-1).reshape(-1, 2)
    return Graph.from_pairs(n, np.concatenate([across, down]))


def torus(n: int) -> Graph:
    return cyclic((side("torus", n, least=3),) * 2, [[1, 0], [0, 1]])


def path(n: int) -> Graph:
    return Graph.from_pairs(n, np.column_stack([np.arange(n - 1), np.arange(1, n)]))


def star(n: int) -> Graph:
    return Graph.from_pairs(n, np.column_stack([np.zeros(n - 1), np.arange(1, n)]))


def complete(n: int) -> Graph:
    return Graph(n, np.column_stack(np.triu_indices(n, 1)), cycles=(n,))


def hypercube(n: int) -> Graph:
    bits = n.bit_length() - 1
    if n != 2**bits:
        raise InputError(f"a hypercube's size is a power of 2, and {n} is not. Use {2**bits} or {2 ** (bits + 1)}")
    return cyclic((2,) * bits, np.eye(bits, dtype=int).tolist())


def exponential(n: int) -> Graph:
    """Link agents whose numbers differ by a power of 2, modulo n."""
    return cyclic((n,), [[offset] for offset in powers_below(n)])


def expander(n: int, rng: np.random.Generator, degree: int = 4) -> Graph:
    """A random regular graph whose nontrivial adjacency eigenvalues are within 1% of 2√(d − 1), or below."""
    import networkx as nx

    if not 3 <= degree < n or n * degree % 2:
        raise InputError(
            f"no expander of {n} agents has degree {degree}. "
            "The degree must be at least 3 and below the size, and degree × size must be even"
        )

    def draw() -> Graph:
        # Pairing stubs rarely succeeds on a dense graph, so draw the sparse complement of one.
        sparse = min(degree, n - 1 - degree)
        graph = nx.random_regular_graph(sparse, n, seed=int(rng.integers(2**63)))
        return Graph.from_pairs(n, list((graph if sparse == degree else nx.complement(graph)).edges))

    # A disconnected regular graph has a second eigenvalue of d, so this test refuses it too.
    return first(draw, lambda graph: second_eigenvalue(graph) <= 2.02 * math.sqrt(degree - 1), "Change the degree")


def erdos_renyi(n: int, rng: np.random.Generator, probability: float | None = None) -> Graph:
    """G(n, p), redrawn until it is connected. The default p is twice the connectivity threshold."""
    chance = probability or min(1, 2 * math.log(n) / n)
    pairs = complete(n).links

    def draw() -> Graph:
        count = rng.binomial(len(pairs), chance)
        return Graph.from_pairs(n, pairs[rng.choice(len(pairs), count, replace=False, shuffle=False)])

    return first(draw, connected, "Raise the probability")


def geometric(n: int, rng: np.random.Generator, radius: float | None = None) -> Graph:
    """Uniform points of the unit square, linked within `radius`, redrawn until they are connected."""
    from scipy.spatial import KDTree

    reach = radius or math.sqrt(2 * math.log(n) / (math.pi * n))

    def draw() -> Graph:
        return Graph.from_pairs(n, KDTree(rng.random((n, 2))).query_pairs(reach, output_type="ndarray"))

    return first(draw, connected, "Raise the radius")


def directed_ring(n: int) -> Graph:
    return shifted(n, [1])


def directed_exponential(n: int) -> Graph:
    return shifted(n, powers_below(n))


def one_peer_exponential(n: int) -> list[Graph]:
    return [shifted(n, [offset]) for offset in powers_below(n)]


def powers_below(n: int) -> list[int]:
    return [2**power for power in range((n - 1).bit_length())]


def shifted(n: int, offsets: list[int]) -> Graph:
    """Each agent sends to those that are `offsets` further on, modulo n."""
    senders = np.repeat(np.arange(n), len(offsets))
    return Graph.from_pairs(n, np.column_stack([senders, (senders + np.tile(offsets, n)) % n]), directed=True)


def side(topology: str, n: int, least: int) -> int:
    root = math.isqrt(n)
    if root < least or root * root != n:
        nearest = " or ".join(str(size**2) for size in sorted({max(root, least), max(root + 1, least)}))
        raise InputError(f"a {topology}'s size is a square of at least {least**2}, and {n} is not. Use {nearest}")
    return root


def cyclic(cycles: tuple[int, ...], shifts: list[list[int]]) -> Graph:
    """Lay the agents out on a product of cycles, and link each to its image under every shift."""
    agents = np.arange(math.prod(cycles)).reshape(cycles)
    images = [np.roll(agents, shift, axis=range(len(cycles))) for shift in shifts]
    pairs = [np.column_stack([agents.ravel(), image.ravel()]) for image in images]
    return Graph(agents.size, Graph.from_pairs(agents.size, np.concatenate(pairs)).links, cycles)


def connected(graph: Graph) -> bool:
    return not graph.parts().any()


def second_eigenvalue(graph: Graph) -> float:
    """The second largest magnitude among the eigenvalues of a regular graph's adjacency."""
    if graph.n <= 512:
        adjacency = np.zeros((graph.n, graph.n))
        adjacency[*graph.links.T] = 1
        return float(np.sort(abs(np.linalg.eigvalsh(adjacency, "U")))[-2])
    from scipy.sparse import csr_array, linalg

    upper = csr_array((np.ones(len(graph.links)), graph.links.T), shape=(graph.n, graph.n))
    return float(min(abs(linalg.eigsh(upper + upper.T, k=2, tol=1e-8, return_eigenvectors=False))))


def first(draw: Callable[[], Graph], accept: Callable[[Graph], bool], remedy: str) -> Graph:
    for _ in range(ATTEMPTS):
        if accept(graph := draw()):
            return graph
    raise InputError(f"none of {ATTEMPTS} random graphs of {graph.n} agents was well connected. {remedy}")


@dataclass(frozen=True)
class Family:
    name: str
    label: str
    """Its words in a sentence or a legend."""
    colour: str
    marker: str
    build: Callable[..., Graph | list[Graph]]
    """The graph of n agents, or the graphs of one period. With an `option`, it also takes a generator and that."""
    option: str | None = None
    """The one setting of a family that is drawn at random."""
    directed: bool = False
    changing: bool = False
    """Whether the links differ from step to step."""
    matched: bool = False
    """Whether each step uses a random matching of the graph."""
    largest: int = MAX_AGENTS


FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        Family("ring", "ring", "#0173B2", "o", ring, largest=MAX_CYCLIC_AGENTS),
        Family("grid", "grid", "#DE8F05", "s", grid),
        Family("expander", "expander", "#029E73", "^", expander, option="degree"),
        Family("torus", "torus", "#D55E00", "D", torus, largest=MAX_CYCLIC_AGENTS),
        Family("path", "path", "#56B4E9", "v", path),
        Family("star", "star", "#CC78BC", "*", star),
        Family("complete", "complete graph", "#949494", "h", complete),
        Family("hypercube", "hypercube", "#CA9161", "p", hypercube, largest=MAX_CYCLIC_AGENTS),
        Family("exponential", "exponential graph", "#332288", ">", exponential, largest=MAX_CYCLIC_AGENTS),
        Family("erdos_renyi", "Erdős–Rényi graph", "#FBAFE4", "<", erdos_renyi, option="probability"),
        Family("geometric", "geometric graph", "#999933", "d", geometric, option="radius"),
        Family(
            "directed_ring", "directed ring", "#882255", "P", directed_ring,
            directed=True, largest=MAX_CYCLIC_AGENTS,
        ),
        Family(
            "directed_exponential", "directed exponential graph", "#117733", "X", directed_exponential,
            directed=True, largest=MAX_CYCLIC_AGENTS,
        ),
        Family(
            "one_peer_exponential", "one-peer exponential graph", "#CC6677", "8", one_peer_exponential,
            directed=True, changing=True, largest=MAX_CYCLIC_AGENTS,
        ),
        Family("random_matching", "random matching", "#222222", "H", complete, changing=True, matched=True),
    )
}  # fmt: skip


OPTIONS = {family.name: family.option for family in FAMILIES.values() if family.option}
