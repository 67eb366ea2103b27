"""Everything that a network can be made from."""

import inspect
import math
import os
import textwrap
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.families import FAMILIES, Family
from dsgd_transient.networks.fastest import fastest_mixing
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS, FASTEST, STANDARD_WEIGHTS, Round
from dsgd_transient.seeds import seed_for
from dsgd_transient.settings import documented

_ARRAY_OR_GRAPH = {"__array__", "toarray", "is_multigraph"}


@documented(families=textwrap.fill(", ".join(FAMILIES), 110).replace("\n", "\n    "))
def network(
    source: Any = None,
    n: int | None = None,
    *,
    matrix: Any = None,
    directed: bool | None = None,
    weights: str | None = None,
    seed: int = 0,
    degree: int | None = None,
    probability: float | None = None,
    radius: float | None = None,
) -> Network:
    """Build a network from a family's name and a size, a networkx graph, a graph file or a mixing matrix.

    Parameters
    ----------
    source : str, networkx graph, array, path or Network
        A family; a graph or its file; or a mixing matrix, or a stack of them that
        makes one period, as an array or a `.npy` file. A matrix is used as given. The families are
        {families}.
    n : int, optional
        The number of agents, for a family.
    matrix : array or path, optional
        In place of `source`: a mixing matrix in any format.
    directed : bool, optional
        Whether a graph's links keep their direction. The source of each then sends to its target.
    weights : {"lazy_metropolis", "metropolis", "fastest_mixing"}, optional
        For an undirected graph. The default is the first. `design` finds the weights with the shortest transient.
    seed : int
        Draws a random family's graph.
    degree : int, optional
        Of an "expander"; 4 by default.
    probability : float, optional
        Of a link in "erdos_renyi"; 2·ln(n)/n by default.
    radius : float, optional
        Within which the points of "geometric" are linked; √(2·ln(n)/(πn)) by default.

    Returns
    -------
    Network

    Examples
    --------
    >>> round(network("ring", n=25).gap, 6)
    0.015708
    >>> network([[0.75, 0.25], [0.25, 0.75]])
    Network('matrix', n=2, weights='given')
    """
    options = {"degree": degree, "probability": probability, "radius": radius}
    options = {key: value for key, value in options.items() if value is not None}
    if (source is None) == (matrix is None):
        raise InputError("give one of a family's name, a graph, a path, or matrix=")
    rule = DEFAULT_WEIGHTS if weights is None else weights
    if not (isinstance(rule, str) and rule in STANDARD_WEIGHTS):
        raise InputError(f"there is no weight rule {weights!r}. Use {', '.join(STANDARD_WEIGHTS)}; or dt.design")
    if rule == FASTEST:
        plain = network(source, n, matrix=matrix, directed=directed, seed=seed, **options)  # type: ignore[arg-type]
        return plain if plain.weights == FASTEST else reweighted(plain, FASTEST)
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
        return source if weights in (None, source.weights) else reweighted(source, rule)

    given = matrix if source is None else source
    if not isinstance(given, str | os.PathLike | list | tuple) and not _ARRAY_OR_GRAPH & set(dir(given)):
        raise InputError(f"{given!r:.40} is no network. Give a family's name, a path, a networkx graph or a matrix")

    from dsgd_transient.networks.own import own_network  # The readers are slow to import.

    return own_network(given, source is None, rule, directed)


def _of_family(family: Family, size: Any, weights: str, seed: Any, options: dict[str, Any]) -> Network:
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
        built = family.build(n, rng, *(_option(*item) for item in options.items()))
    else:
        built = family.build(n)
    graphs = [built] if isinstance(built, Graph) else built
    mixing = Mixing.matching(graphs[0]) if family.matched else Mixing.of_graphs(graphs, weights)
    return Network(family.name, "equal" if family.directed or family.matched else weights, mixing)


def reweighted(built: Network, rule: str) -> Network:
    """The same links, with one of the `STANDARD_WEIGHTS`."""
    if built.directed or built.mixing.matched:
        raise InputError(f"{built!r} has no undirected links to weigh by {rule}. Remove `weights`")
    graphs = [each.graph for each in built.mixing.rounds]
    if rule != FASTEST:
        mixing = Mixing.of_graphs(graphs, rule)
    elif len(graphs) == 1:
        mixing = Mixing((Round.symmetric(built.graph, fastest_mixing(built.graph)),))
    else:
        raise InputError(f"{built!r} changes from step to step, and {rule} needs a fixed network. Remove `weights`")
    return Network(built.topology, rule, mixing, built.summary.replace("; weights as given", ""), built.names)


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


def as_network(given: Any) -> Network:
    """Take what `network` takes alone, its keywords in a dictionary, or an entry of a config's `networks`.

    >>> as_network({"topology": "ring", "sizes": [8]})
    Network('ring', n=8, weights='lazy_metropolis')
    """
    if not isinstance(given, Mapping):
        return network(given)
    keywords = dict(given)
    sources = [keywords.pop(key) for key in ("topology", "file", "source") if key in keywords]
    sizes = np.ravel(keywords.pop("sizes", [])).tolist()
    if len(sizes) > 1 or len(sources) > 1:
        raise InputError("this takes one network. Give one topology or file, and one size; or use dt.sweep")
    for key in keywords.keys() - inspect.signature(network).parameters:
        raise InputError(f"a network has no key {key}. Use topology and n, file, or matrix")
    return network(*sources, **{"n": sizes[0]} | keywords if sizes else keywords)
