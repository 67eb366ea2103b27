"""Everything that a network can be made from."""

import os
from pathlib import Path
from typing import Any

from dsgd_transient.errors import InputError
from dsgd_transient.networks.families import FAMILIES, family_graph
from dsgd_transient.networks.network import Network


def network(
    source: Any = None,
    n: int | None = None,
    *,
    matrix: Any = None,
    weights: str = "lazy_metropolis",
    seed: int = 0,
    **options: float,
) -> Network:
    """Build a network from a family's name and a size, a networkx graph, a graph file or a mixing matrix.

    `options` are `degree` (expander), `probability` (erdos_renyi) and `radius` (geometric); `seed` draws those graphs.
    An array or a `.npy` file is a mixing matrix, used as given. Pass any other file that holds one as `matrix=`.

    >>> round(network("ring", n=25).gap, 6)
    0.015708
    >>> network([[0.75, 0.25], [0.25, 0.75]])
    Network('matrix', n=2, weights='given')
    """
    if isinstance(source, Network):
        return source
    if isinstance(source, str) and source in FAMILIES:
        if n is None or n != int(n):
            raise InputError(f"give the number of agents, as in network({source!r}, n=16)")
        return Network.from_graph(source, family_graph(source, int(n), seed, **options), weights)
    if (source is None) == (matrix is None):
        raise InputError("give one of a family's name, a graph, a path, or matrix=")
    if n is not None or options:
        raise InputError(f"only a family takes a size or options. The families are {', '.join(FAMILIES)}")

    from dsgd_transient.networks import matrices
    from dsgd_transient.readers import files
    from dsgd_transient.readers.delimited import reading

    given = source if matrix is None else matrix
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        if matrix is None and path.suffix.lower() != ".npy":
            return Network.from_graph(path.stem, files.read_graph(path), weights)
        values = files.read_matrix(path)
        with reading(path):
            return Network.from_matrix(path.stem, matrices.mixing_matrix(values))
    if hasattr(given, "is_multigraph"):
        return Network.from_graph("graph", files.from_networkx(given), weights)
    return Network.from_matrix("matrix", matrices.mixing_matrix(given))
