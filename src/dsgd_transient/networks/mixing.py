"""Who hears whom at step k."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dsgd_transient.networks import disagreement, gaps
from dsgd_transient.networks.gaps import Exchanges, repeated
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.rounds import Round, Side

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Failures:
    """Each link of the step's one-round matrix is down with this `probability`, for all the step's `rounds`.

    An undirected link fails both ways at once. Its weight goes to the diagonal: the receiver's in R, the sender's in C.
    """

    probability: float
    rounds: int


@dataclass(frozen=True)
class Matching:
    """The agents pair off at random, and each pair averages, unless it fails with this `probability`."""

    probability: float


@dataclass(frozen=True, eq=False)
class Mixing:
    """Every `local_steps`-th step takes the next of `rounds`, in turn, and applies it `gossip_rounds` times.

    The other steps apply the identity. A *phase* is a step's number modulo the period.
    """

    rounds: tuple[Round, ...]
    given: Side | None = None
    """The one way in which a user's matrix is stochastic. The other matrix is derived from its links."""
    matched: bool = False
    """Whether the agents pair off at random. The one round is then the mean."""
    gossip_rounds: int = 1
    local_steps: int = 1
    link_failure: float = 0.0

    @classmethod
    def of_graphs(cls, graphs: list[Graph], rule: str) -> "Mixing":
        """One period of graphs. The `rule` weighs undirected ones."""
        return cls(tuple(Round.equal(graph) if graph.directed else Round.by_rule(graph, rule) for graph in graphs))

    @classmethod
    def matching(cls, complete: Graph) -> "Mixing":
        """Every pair is as likely as any other to be among the ⌊n/2⌋ that average."""
        weights = np.full(len(complete.links), complete.n // 2 / len(complete.links) / 2)
        return cls((Round(complete, weights, weights),), matched=True)

    @property
    def n(self) -> int:
        return self.rounds[0].graph.n

    @property
    def directed(self) -> bool:
        return self.rounds[0].graph.directed

    @property
    def period(self) -> int:
        return len(self.rounds) * self.local_steps

    @property
    def random(self) -> Failures | Matching | None:
        if self.matched:
            return Matching(self.link_failure)
        return Failures(self.link_failure, self.gossip_rounds) if self.link_failure else None

    @property
    def modal(self) -> bool:
        """Whether every step applies the same symmetric W."""
        return self.period == 1 and not self.directed and self.random is None

    @property
    def circulant(self) -> bool:
        return self.random is None and all(each.circulant for each in self.rounds)

    @property
    def doubly_stochastic(self) -> bool:
        """Whether every step's R and C are one matrix. A one-way link that fails breaks that."""
        return not (self.directed and self.link_failure) and all(each.doubly_stochastic for each in self.rounds)

    def exchanges(self, phase: int) -> bool:
        """False where the step's matrix is the identity."""
        return (phase + 1) % self.local_steps == 0 and len(self._round(phase).graph.links) > 0

    def one_round_pull(self, phase: int) -> "csr_array":
        return self._matrix(phase, "rows", 1)

    def one_round_push(self, phase: int) -> "csr_array":
        return self._matrix(phase, "columns", 1)

    def pull(self, phase: int) -> "csr_array":
        """The step's R, whose rows sum to 1, if no link fails."""
        return self._matrix(phase, "rows", self.gossip_rounds)

    def push(self, phase: int) -> "csr_array":
        """The step's C, whose columns sum to 1, if no link fails."""
        return self._matrix(phase, "columns", self.gossip_rounds)

    def _round(self, phase: int) -> Round:
        return self.rounds[phase % self.period // self.local_steps]

    def _matrix(self, phase: int, side: Side, power: int) -> "csr_array":
        from scipy.sparse import csr_array, eye_array, linalg

        if not self.exchanges(phase):
            return eye_array(self.n, format="csr")
        return csr_array(linalg.matrix_power(self._round(phase).sparse(side), power))

    @property
    def messages(self) -> float:
        """The vectors that the average agent delivers in the average step, to mix one vector."""
        arrows = self.n // 2 * 2 if self.matched else sum(each.graph.arrows for each in self.rounds)
        return arrows / self.n * self.gossip_rounds * (1 - self.link_failure) / self.period

    @property
    def _exchanges(self) -> Exchanges:
        return Exchanges(self.rounds, self.gossip_rounds, self.link_failure)

    @cached_property
    def gap(self) -> float:
        """The share of the disagreement that one period removes, divided by the period."""
        if self.matched:
            removed = gaps.of_matching(self._exchanges)
        elif not self.doubly_stochastic:
            removed = gaps.by_eigenvalue(self._exchanges, "columns")
        elif self.link_failure:
            removed = gaps.in_mean_square(self._exchanges)
        else:
            removed = gaps.by_norm(self._exchanges)
        return removed / self.period

    @cached_property
    def overlap(self) -> float:
        """n·π_Rᵀπ_C for the Perron vectors π, averaged over a period. Push-pull moves this many times its step."""
        if self.doubly_stochastic or all(each.circulant for each in self.rounds):
            return 1.0
        return self._exchanges.overlap()

    @cached_property
    def semidefinite(self) -> bool:
        """Whether every step applies the same symmetric W, and that has no negative eigenvalue."""
        if not self.modal:
            return False
        # By Gershgorin's theorem there is none if every agent gives the others half of its weight at most.
        only = self.rounds[0]
        return only.is_lazy or bool(repeated(only.spectrum.laplacian_eigenvalues, self.gossip_rounds).max() <= 1 + 1e-9)

    @cached_property
    def shared_eigenvalues(self) -> np.ndarray | None:
        """1 − λ of the mean matrices by exchange and mode, but for the consensus. None if they share no modes."""
        if not self.doubly_stochastic:
            return None
        if (deltas := self._exchanges.laplacian_eigenvalues) is not None:
            return np.array(deltas)[:, 1:]
        if len(self.rounds) > 1:
            return None
        once = 1 - np.linalg.eigvals(self.rounds[0].dense())
        return repeated(np.delete(once, abs(once).argmin()), self.gossip_rounds)[None]

    def slowest_vector(self) -> np.ndarray:
        """The unit vector of targets, with mean 0, on which DSGD's agents disagree most. If `modal`, it is v₂."""
        if self.modal:
            return self.rounds[0].spectrum.slowest_vector()
        return disagreement.largest(self._exchanges, self.local_steps)
