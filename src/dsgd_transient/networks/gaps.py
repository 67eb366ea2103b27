"""How much of the agents' disagreement one period removes. J is 11ᵀ/n, and Π the product of the period's matrices."""

import numpy as np

from dsgd_transient.networks.exchanges import Exchanges
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.rounds import Round, Side
from dsgd_transient.networks.spectra import top_direction

SAMPLED_LINKS = 2_000_000
"""The draws of links behind a gap that has no closed form. They make up to 2,000 periods."""


def by_norm(exchanges: Exchanges) -> float:
    """1 − ‖Π − J‖₂, for doubly stochastic matrices."""
    if exchanges.decays is not None:
        return _by_mode(exchanges.period_decays())
    return 1 - float(np.linalg.norm(exchanges.product("rows") - 1 / exchanges.n, 2))


def by_eigenvalue(exchanges: Exchanges, side: Side) -> float:
    """1 − |λ₂| of Π. Subtracting J moves the eigenvalue 1 to 0, and no other."""
    if exchanges.decays is not None:
        return _by_mode(exchanges.period_decays())
    return 1 - float(abs(np.linalg.eigvals(exchanges.product(side) - 1 / exchanges.n)).max())


def of_matching(exchanges: Exchanges) -> float:
    """Averaging in pairs is a projection, so E[WᵀW] is the mean W."""
    return _from_square(exchanges.period_decays()[1])


def in_mean_square(exchanges: Exchanges) -> float:
    """1 − √λ_max(E[ΠᵀΠ] − J), for undirected links that fail.

    With several gossip rounds over the same failures, E[ΠᵀΠ] has no closed form. It is then sampled along the
    direction that is slowest with one round.
    """
    cyclic = exchanges.fixed_symmetric and exchanges.rounds[0].graph.cycles is not None
    loss, direction = _cyclic_loss(exchanges) if cyclic else _dense_loss(exchanges)
    return _from_square(loss if exchanges.gossip_rounds == 1 else _sampled_loss(exchanges, direction))


def _by_mode(decays: np.ndarray) -> float:
    """The least 1 − |λ| outside the consensus, without cancellation."""
    decays = decays[1:]
    if np.isrealobj(decays):
        return float(min(decays.min(), 2 - decays.max()))
    return float(((2 * decays.real - abs(decays) ** 2) / (1 + abs(1 - decays))).min())


def _from_square(loss: float) -> float:
    """Turn 1 − ρ² into 1 − ρ."""
    return float(loss / (1 + np.sqrt(max(1 - loss, 0))))


def _cyclic_loss(exchanges: Exchanges) -> tuple[float, np.ndarray]:
    """The least eigenvalue of I − E[W²] outside the consensus, and its eigenvector.

    With L(w) the Laplacian of the weights w, and q = 1 − p, E[W²] = (I − qL(w))² + 2pq·L(w²).
    """
    only, failure = exchanges.rounds[0], exchanges.link_failure
    mean = (1 - failure) * only.spectrum.decays
    variance = 2 * failure * (1 - failure) * only.scaled(only.pull_weights).spectrum.decays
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
