"""The spectral gap: how much of the agents' disagreement one period of exchanges removes.

J is 11ᵀ/n, and Π the product of the period's matrices.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.rounds import Round, Side
from dsgd_transient.networks.spectra import Spectrum, top_direction

SAMPLING_WORK = 3e10
"""The multiplications spent on a mean matrix that has no closed form: a few seconds."""

SAMPLED_LINKS = 2_000_000
"""The draws of links behind a gap that has no closed form. They make up to 2,000 periods."""


def repeated(deltas: np.ndarray, times: int) -> np.ndarray:
    """Turn 1 − λ into 1 − λ^times, by a geometric sum, which does not cancel."""
    return deltas * np.polyval(np.ones(times), 1 - deltas)


@dataclass(frozen=True, eq=False)
class Exchanges:
    """Each of `rounds` in turn, applied `gossip_rounds` times. A link that may fail has its mean weight."""

    rounds: tuple[Round, ...]
    gossip_rounds: int
    link_failure: float

    @property
    def n(self) -> int:
        return self.rounds[0].graph.n

    @property
    def fixed_symmetric(self) -> bool:
        return len(self.rounds) == 1 and not self.rounds[0].graph.directed

    @property
    def spectrum(self) -> Spectrum:
        """The shared eigenvectors, if `deltas` is not None."""
        return self.rounds[0].spectrum if self.fixed_symmetric else self.rounds[0].fourier_modes

    @cached_property
    def laplacian_eigenvalues(self) -> list[np.ndarray] | None:
        """Each exchange's 1 − λ by mode, which may be complex. None if the exchanges share no known eigenvectors."""
        if self.fixed_symmetric:
            once = [self.spectrum.laplacian_eigenvalues]
        elif all(each.circulant for each in self.rounds):
            once = [each.fourier_modes.complex_eigenvalues for each in self.rounds]
        else:
            return None
        return [repeated(deltas * (1 - self.link_failure), self.gossip_rounds) for deltas in once]

    def period_eigenvalues(self) -> np.ndarray:
        """1 − λ of the whole period's product, by mode."""
        assert self.laplacian_eigenvalues is not None
        total = self.laplacian_eigenvalues[0]
        for deltas in self.laplacian_eigenvalues[1:]:
            total = total + deltas * (1 - total)
        return total

    def matrices(self, side: Side) -> Iterator[np.ndarray]:
        for each in self.rounds:
            yield np.linalg.matrix_power(each.scaled(1 - self.link_failure).dense(side), self.gossip_rounds)

    def product(self, side: Side) -> np.ndarray:
        return _in_turn(self.matrices(side))

    def overlap(self) -> float:
        """The mean of n·π_Rᵀπ_C. Over a period, π_C is carried forward by each C, and π_R backward by each R.

        If links fail, π_C depends on the past and π_R on the future, so each can be taken from the mean matrices.
        """
        means = self._sampled_matrices if self.link_failure and self.gossip_rounds > 1 else self.matrices
        pulls, pushes = list(means("rows")), list(means("columns"))
        shares = [_perron(_in_turn(pushes))]
        for push in pushes[:-1]:
            shares.append(push @ shares[-1])
        influence, overlaps = _perron(_in_turn(pulls).T), []
        for pull, share in zip(reversed(pulls), reversed(shares), strict=True):
            influence = influence @ pull
            overlaps.append(self.n * influence @ share)
        return float(np.mean(overlaps))

    def _sampled_matrices(self, side: Side) -> Iterator[np.ndarray]:
        """All of a step's rounds meet the same failures, so the mean of their product is not that of `matrices`."""
        cost = len(self.rounds) * max(self.n, 128) ** 3 * np.log2(self.gossip_rounds)
        samples = int(min(SAMPLING_WORK / cost, 4000))
        if samples < 16:
            raise InputError(
                f"push-pull's step cannot be set for {self.n:,} agents with failing one-way links and "
                f"{self.gossip_rounds} gossip rounds. Remove gossip_rounds, or use fewer agents"
            )
        rng = np.random.default_rng(0)
        for each in self.rounds:
            draws = (each.scaled(rng.random(len(each.graph.links)) >= self.link_failure) for _ in range(samples))
            powers = (np.linalg.matrix_power(draw.dense(side), self.gossip_rounds) for draw in draws)
            yield reduce(np.add, powers) / samples


def _in_turn(matrices: Iterable[np.ndarray]) -> np.ndarray:
    return reduce(lambda product, matrix: matrix @ product, matrices)


def _perron(matrix: np.ndarray) -> np.ndarray:
    """The π with Cπ = π and sum 1, for a C whose columns sum to 1."""
    n = len(matrix)
    return np.linalg.solve(np.eye(n) - matrix + 1 / n, np.full(n, 1 / n))


def by_norm(exchanges: Exchanges) -> float:
    """1 − ‖Π − J‖₂, for doubly stochastic matrices."""
    if exchanges.laplacian_eigenvalues is not None:
        return _by_mode(exchanges.period_eigenvalues())
    return 1 - float(np.linalg.norm(exchanges.product("rows") - 1 / exchanges.n, 2))


def by_eigenvalue(exchanges: Exchanges, side: Side) -> float:
    """1 − |λ₂| of Π. Subtracting J moves the eigenvalue 1 to 0, and no other."""
    if exchanges.laplacian_eigenvalues is not None:
        return _by_mode(exchanges.period_eigenvalues())
    return 1 - float(abs(np.linalg.eigvals(exchanges.product(side) - 1 / exchanges.n)).max())


def of_matching(exchanges: Exchanges) -> float:
    """Averaging in pairs is a projection, so E[WᵀW] is the mean W."""
    return _from_square(exchanges.period_eigenvalues()[1])


def in_mean_square(exchanges: Exchanges) -> float:
    """1 − √λ_max(E[ΠᵀΠ] − J), for undirected links that fail.

    With several gossip rounds over the same failures, E[ΠᵀΠ] has no closed form. It is then sampled along the
    direction that is slowest with one round.
    """
    cyclic = exchanges.fixed_symmetric and exchanges.rounds[0].graph.cycles is not None
    loss, direction = _cyclic_loss(exchanges) if cyclic else _dense_loss(exchanges)
    return _from_square(loss if exchanges.gossip_rounds == 1 else _sampled_loss(exchanges, direction))


def _by_mode(deltas: np.ndarray) -> float:
    """The least 1 − |λ| outside the consensus, without cancellation."""
    deltas = deltas[1:]
    if np.isrealobj(deltas):
        return float(min(deltas.min(), 2 - deltas.max()))
    return float(((2 * deltas.real - abs(deltas) ** 2) / (1 + abs(1 - deltas))).min())


def _from_square(loss: float) -> float:
    """Turn 1 − ρ² into 1 − ρ."""
    return float(loss / (1 + np.sqrt(max(1 - loss, 0))))


def _cyclic_loss(exchanges: Exchanges) -> tuple[float, np.ndarray]:
    """The least eigenvalue of I − E[W²] outside the consensus, and its eigenvector.

    With L(w) the Laplacian of the weights w, and q = 1 − p, E[W²] = (I − qL(w))² + 2pq·L(w²).
    """
    only, failure = exchanges.rounds[0], exchanges.link_failure
    mean = (1 - failure) * only.spectrum.laplacian_eigenvalues
    variance = 2 * failure * (1 - failure) * only.scaled(only.pull_weights).spectrum.laplacian_eigenvalues
    losses = mean * (2 - mean) - variance
    least = losses[1:].min()
    return least, only.spectrum.direction(np.isclose(losses, least, rtol=1e-7, atol=0))


def _dense_loss(exchanges: Exchanges) -> tuple[float, np.ndarray]:
    """As `_cyclic_loss`, for any period, by X ↦ E[WXW] from the last exchange to the first."""
    n, failure = exchanges.n, exchanges.link_failure
    moment = np.eye(n) - 1 / n
    for each in reversed(exchanges.rounds):
        first, second = each.graph.links.T
        across = moment[first, first] + moment[second, second] - 2 * moment[first, second]
        variances = failure * (1 - failure) * each.pull_weights**2 * across
        mean = each.scaled(1 - failure).sparse()
        moment = mean @ moment @ mean
        moment += np.eye(n) - Round(each.graph, variances, variances).dense()
    kept, direction = top_direction(moment)
    return 1 - kept, direction


def _sampled_loss(exchanges: Exchanges, direction: np.ndarray) -> float:
    """1 − E‖Πv‖² for the unit vector v. The periods are sampled side by side, as copies of the graph."""
    n, links = exchanges.n, sum(len(each.graph.links) for each in exchanges.rounds)
    copies = int(np.clip(SAMPLED_LINKS // links, 1, 2000))
    rng, values = np.random.default_rng(0), np.tile(direction, copies)
    for each in exchanges.rounds:
        pairs = (each.graph.links + n * np.arange(copies)[:, None, None]).reshape(-1, 2)
        weights = np.tile(each.pull_weights, copies) * (rng.random(len(pairs)) >= exchanges.link_failure)
        matrix = Round(Graph(n * copies, pairs), weights, weights).sparse()
        for _ in range(exchanges.gossip_rounds):
            values = matrix @ values
    return 1 - float(values @ values) / copies
