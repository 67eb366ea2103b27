"""The named families of networks, one record each."""

from collections.abc import Callable
from dataclasses import dataclass

from dsgd_transient.networks import families
from dsgd_transient.networks.graphs import MAX_AGENTS, Graph

MAX_CYCLIC_AGENTS = 131_072
"""The limit where the spectrum is a Fourier transform and the links are few."""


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
        Family("ring", "ring", "#0173B2", "o", families.ring, largest=MAX_CYCLIC_AGENTS),
        Family("grid", "grid", "#DE8F05", "s", families.grid),
        Family("expander", "expander", "#029E73", "^", families.expander, option="degree"),
        Family("torus", "torus", "#D55E00", "D", families.torus, largest=MAX_CYCLIC_AGENTS),
        Family("path", "path", "#56B4E9", "v", families.path),
        Family("star", "star", "#CC78BC", "*", families.star),
        Family("complete", "complete graph", "#949494", "h", families.complete),
        Family("hypercube", "hypercube", "#CA9161", "p", families.hypercube, largest=MAX_CYCLIC_AGENTS),
        Family("exponential", "exponential graph", "#332288", ">", families.exponential, largest=MAX_CYCLIC_AGENTS),
        Family("erdos_renyi", "Erdős–Rényi graph", "#FBAFE4", "<", families.erdos_renyi, option="probability"),
        Family("geometric", "geometric graph", "#999933", "d", families.geometric, option="radius"),
        Family(
            "directed_ring", "directed ring", "#882255", "P", families.directed_ring,
            directed=True, largest=MAX_CYCLIC_AGENTS,
        ),
        Family(
            "directed_exponential", "directed exponential graph", "#117733", "X", families.directed_exponential,
            directed=True, largest=MAX_CYCLIC_AGENTS,
        ),
        Family(
            "one_peer_exponential", "one-peer exponential graph", "#CC6677", "8", families.one_peer_exponential,
            directed=True, changing=True, largest=MAX_CYCLIC_AGENTS,
        ),
        Family("random_matching", "random matching", "#222222", "H", families.complete, changing=True, matched=True),
    )
}  # fmt: skip

OPTIONS = {family.name: family.option for family in FAMILIES.values() if family.option}
