"""Everything that a network can be made from."""

import math
import os
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.families import FAMILIES, Family
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import WEIGHT_RULES
from dsgd_transient.seeds import seed_for

_ARRAY_OR_GRAPH = {"__array__", "toarray", "is_multigraph"}


def network(
    source: Any = None,
    n: int | None = None,
    *,
    matrix: Any = None,
    directed: bool | None = None,
    weights: str | None = None,
    seed: int = 0,
    **options: float,
) -> Network:
    """Build a network from a family's name and a size, a networkx graph, a graph file or a mixing matrix.

    `options` are `degree` (expander), `probability` (erdos_renyi) and `radius` (geometric); `seed` draws those graphs.
    With `directed=True`, the source of each of a graph's links sends to its target. `weights` is for undirected graphs,
    and is `lazy_metropolis` unless it is given.
    An array or a `.npy` file is a mixing matrix, used as given, or a stack of them that makes one period.
    Pass any other file that holds one as `matrix=`.

    >>> round(network("ring", n=25).gap, 6)
    0.015708
    >>> network([[0.75, 0.25], [0.25, 0.75]])
    Network('matrix', n=2, weights='given')
    """
    if (source is None) == (matrix is None):
        raise InputError("give one of a family's name, a graph, a path, or matrix=")
    rule = "lazy_metropolis" if weights is None else weights
    if not (isinstance(rule, str) and rule in WEIGHT_RULES):
        raise InputError(f"there is no weight rule {weights!r}. Use {' or '.join(WEIGHT_RULES)}")
    if not (directed is None or isinstance(directed, bool | np.bool_)):
        raise InputError(f"directed must be True or False, not {directed!r}")
    if isinstance(source, str) and source in FAMILIES:
        family = FAMILIES[source]
        if directed is not None and directed != family.directed:
            alike = ", ".join(other.name for other in FAMILIES.values() if other.directed == directed)
            raise InputError(
                f"the topology {source} is {'un' if directed else ''}directed. Remove `directed`, or use {alike}"
            )
        return _of_family(family, n, rule, seed, options)
    if isinstance(source, str) and source.isidentifier() and not Path(source).exists():
        raise InputError(f"there is no family or file {source!r}. The families are {', '.join(FAMILIES)}")
    for key in [*options, *["n"] * (n is not None)]:
        raise InputError(f"a graph or a matrix takes no {key}. Remove it, or name a family: {', '.join(FAMILIES)}")
    if isinstance(source, Network):
        if directed not in (None, source.directed):
            raise InputError(f"{source!r} is already built. Give `directed` where it is made")
        if source.used() is not source:
            raise InputError("give gossip_rounds, local_steps and link_failure as keywords, not by network.used")
        return source if weights in (None, source.weights) else _reweighted(source, rule)

    given = matrix if source is None else source
    if not isinstance(given, str | os.PathLike | list | tuple) and not _ARRAY_OR_GRAPH & set(dir(given)):
        raise InputError(f"{given!r:.40} is no network. Give a family's name, a path, a networkx graph or a matrix")

    from dsgd_transient.networks.own import own_network  # The readers are slow to import.

    return own_network(given, source is None, rule, directed)


def _of_family(family: Family, size: Any, weights: str, seed: Any, options: dict[str, float]) -> Network:
    if size is None:
        raise InputError(f"give the number of agents, as in network({family.name!r}, n=16)")
    n = _whole("the number of agents", size)
    if not 2 <= n <= family.largest:
        least = 3 if family.name == "ring" else 2
        raise InputError(f"the topology {family.name} takes sizes from {least} to {family.largest:,}, not {n:,}")
    for option in options.keys() - {family.option}:
        raise InputError(f"the topology {family.name} takes no {option}. Remove it")
    if family.option:
        rng = np.random.default_rng(seed_for(_whole("seed", seed), family.name, n))
        built = family.build(n, rng, *(_option(*item) for item in options.items() if item[1] is not None))
    else:
        built = family.build(n)
    graphs = [built] if isinstance(built, Graph) else built
    mixing = Mixing.matching(graphs[0]) if family.matched else Mixing.of_graphs(graphs, weights)
    return Network(family.name, "equal" if family.directed or family.matched else weights, mixing)


def _reweighted(built: Network, rule: str) -> Network:
    if built.directed or built.mixing.matched:
        raise InputError(f"{built!r} has no undirected links to weigh by {rule}. Remove `weights`")
    graphs = [each.graph for each in built.mixing.rounds]
    return Network(built.topology, rule, Mixing.of_graphs(graphs, rule))


def _whole(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    return int(math.floor(value))  # noqa: RUF046


def _option(name: str, value: Any) -> float:
    if name == "degree":
        return _whole(name, value)
    most, bound = (1, " and at most 1") if name == "probability" else (math.inf, "")
    if not (isinstance(value, Real) and 0 < float(value) <= most):
        raise InputError(f"{name} must be a number above 0{bound}, not {value!r}")
    return float(value)
