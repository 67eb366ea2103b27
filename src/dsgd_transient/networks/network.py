"""A graph, its weights, and how a run uses them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.gaps import repeated
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.spectra import Spectrum

MAX_PERIOD = 4096
LEAST_GAP = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The agents, and the weights with which they average. Build one with `dsgd_transient.network`.

    Attributes
    ----------
    n : int
        The number of agents.
    gap : float
        The spectral gap 1 − ρ_w.
    matrix : array
        The mixing matrix W.
    topology, weights : str
        The names of the graph and of the weight rule.
    summary : str
        What was read from a user's file.
    names : tuple of str
        The agents' names in a user's graph, in the order of W's rows.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> dt.network("ring", 4).matrix[0].tolist()
    [0.5, 0.25, 0.0, 0.25]
    """

    topology: str
    weights: str
    mixing: Mixing
    summary: str = ""
    names: tuple[str, ...] = ()
    origin: "Network | None" = None
    """The network from which this one was designed. A problem is shared out on that, so that the data stay the same."""

    def __repr__(self) -> str:
        return f"Network({self.topology!r}, n={self.n}, weights={self.weights!r})"

    def used(self, gossip_rounds: int = 1, local_steps: int = 1, link_failure: float = 0.0) -> "Network":
        """The same weights under these conditions, which replace any earlier ones. The spectrum is shared."""
        now = self.mixing
        if (gossip_rounds, local_steps, link_failure) == (now.gossip_rounds, now.local_steps, now.link_failure):
            return self
        if now.matched and gossip_rounds > 1:
            raise InputError("a pair of random_matching already agrees after one round. Remove gossip_rounds")
        mixing = replace(now, gossip_rounds=gossip_rounds, local_steps=local_steps, link_failure=link_failure)
        if mixing.period > MAX_PERIOD:
            raise InputError(
                f"{len(now.rounds)} matrices with {local_steps} local steps make a period of {mixing.period:,} steps, "
                f"and the limit is {MAX_PERIOD:,}. Set local_steps to {MAX_PERIOD // len(now.rounds)} or less"
            )
        return replace(self, mixing=mixing)

    def damped(self, factor: float) -> "Network":
        """The network with I + factor·(W − I) in place of W."""
        rounds = tuple(each.scaled(factor) for each in self.mixing.rounds)
        return replace(self, weights="given", mixing=replace(self.mixing, rounds=rounds))

    @property
    def n(self) -> int:
        """The number of agents."""
        return self.mixing.n

    @property
    def directed(self) -> bool:
        return self.mixing.directed

    @cached_property
    def graph(self) -> Graph:
        """Every link that some step may use."""
        return Graph.union([each.graph for each in self.mixing.rounds])

    @property
    def gap(self) -> float:
        """1 − ρ_w, for one step. For a fixed symmetric W, ρ_w = max(λ₂, |λ_n|)."""
        gap = self.mixing.gap
        if gap * self.mixing.period < LEAST_GAP:
            raise InputError(
                f"{self.topology} has ρ_w ≥ 1, to within 10⁻¹², so its agents need not come to agree. "
                "Put more weight on the diagonal, as (I + W)/2 does"
            )
        return gap

    @property
    def messages(self) -> float:
        """The vectors that the average agent delivers in the average step, to mix one vector."""
        return self.mixing.messages

    @property
    def matrix(self) -> np.ndarray:
        """One round's W as a dense array, or a period's stack of them. On one-way links its rows sum to 1, unless a
        given matrix's columns do.
        """
        matrices = [each.dense(self.mixing.given or "rows") for each in self.mixing.rounds]
        return matrices[0] if len(matrices) == 1 else np.stack(matrices)

    @property
    def spectrum(self) -> Spectrum:
        """The eigenvectors of a fixed symmetric W, as a transform. `laplacian_eigenvalues` are 1 − λ."""
        if self.directed or len(self.mixing.rounds) > 1:
            raise TypeError(f"{self!r} is not one symmetric matrix")
        return self.mixing.rounds[0].spectrum

    @cached_property
    def laplacian_eigenvalues(self) -> np.ndarray:
        """1 − λ of one step for each mode, if `mixing.modal`."""
        return repeated(self.spectrum.laplacian_eigenvalues, self.mixing.gossip_rounds)
