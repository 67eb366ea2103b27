"""The transient times that papers claim for strongly convex problems, and the cases on which each is measured.

An upper bound is measured on the hard instance, and a claim about identical data on identical agents.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dsgd_transient.algorithms.algorithm import Order
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.quadratic import Quadratic


@dataclass(frozen=True)
class Progression:
    """One topology at growing sizes."""

    topology: str
    sizes: tuple[int, ...]
    weights: str = "lazy_metropolis"
    local_steps: Callable[[int], int] = lambda n: 1
    words: str = ""
    """What is special about it."""


def progressions(
    ring: tuple[int, ...], grid: tuple[int, ...], expander: tuple[int, ...], **same: Any
) -> list[Progression]:
    """The four standard topologies. A star takes the ring's sizes."""
    sizes = {"ring": ring, "grid": grid, "star": ring, "expander": expander}
    return [Progression(topology, each, **same) for topology, each in sizes.items()]


LARGE = progressions(ring=(64, 128, 256), grid=(144, 324, 784), expander=(256, 512, 1024))
SIMULATED = progressions(ring=(12, 18, 27), grid=(16, 36, 64), expander=(32, 64, 128))
SMALL: dict[str, Any] = {"ring": (16, 32, 64), "grid": (16, 36, 64), "expander": (24, 48, 96)}
"""Unequal Hessians make the exact engine carry all the agents in one block, for some hundred step sizes."""
CHANGING = [
    *progressions(**SMALL, local_steps=lambda n: 4, words="4 local steps"),
    Progression("complete", (16, 32, 64), "metropolis", local_steps=lambda n: n // 4, words="n/4 local steps"),
    Progression("one_peer_exponential", (16, 32, 64)),
]


@dataclass(frozen=True)
class PublishedClaim:
    method: str
    arxiv: str
    claim: str
    same_setup: str
    """Whether its step and metric are ours: yes, as far as known, unknown or no."""
    read: str
    algorithm: str = "dsgd"
    other_order: Order | None = None
    """Where it is not the order in the algorithm's own record."""
    difference: str = ""
    constants: dict[str, Any] = field(default_factory=dict)
    problem: Callable[[Network], Quadratic] = lambda network: Quadratic()
    instance: str = "hard instance"
    progressions: list[Progression] = field(default_factory=lambda: LARGE)
    tuned: bool = False
    """Whether it is stated for f(x̄) − f*, with a constant step that is tuned to the horizon."""

    @property
    def order(self) -> Order:
        order = self.other_order or ALGORITHMS[self.algorithm].published
        assert order is not None
        return order


def unequal_hessians(network: Network) -> Quadratic:
    """The agents' lags move their average only as far as they correlate with the Hessians, so both follow the slowest
    eigenvector. That move is at right angles to the start, or a lucky step would cancel one against the other."""
    slowest = network.mixing.slowest_vector()
    targets = np.outer(slowest, [1, -1]) * np.sqrt(network.n / 2)
    return Quadratic(hessians=1 + 0.5 * slowest / abs(slowest).max(), targets=targets, start=1)


TUNED: dict[str, Any] = {
    "tuned": True,
    "problem": unequal_hessians,
    "instance": "hard instance in 2 coordinates, with curvatures that differ by ±50% as the targets do, 1 from x*",
    "difference": "measured in its own step and metric; the order is that of K_T/ln K_T",
}

PUBLISHED = [
    PublishedClaim("DSGD", "1906.02702", "n/gap²", "yes", "abstract; the chapter"),
    PublishedClaim("EDAS", "2105.04851", "n/gap", "as far as known", "abstract", algorithm="edas"),
    PublishedClaim(
        "CEDAS",
        "2301.05872",
        "nC³/gap²",
        "unknown",
        "abstract",
        algorithm="cedas",
        constants={"compressor": {"kind": "random_k", "share": 0.5}},
        problem=lambda network: Quadratic(curvatures=(1.0,) * 4),
        instance="hard instance in 4 coordinates, of which a random 2 are sent (C = 1)",
        progressions=SIMULATED,
    ),
    PublishedClaim(
        "DSGD, identical data",
        "2105.08023",
        "n/gap",
        "no",
        "abstract",
        other_order=Order(agents=1, gap=1),
        difference="a lower bound, claimed only for some network",
        problem=lambda network: Quadratic(placement="identical"),
        instance="identical agents",
    ),
    PublishedClaim(
        "DSGD, similar Hessians",
        "2409.04092",
        "√n/gap",
        "no",
        "abstract; code",
        other_order=Order(agents=0.5, gap=1),
        difference="its experiments use the worst agent",
        instance="hard instance, whose Hessians are equal",
    ),
    PublishedClaim(
        "DSMT", "2402.09714", "√(n/gap)", "unknown", "abstract", algorithm="dsmt", difference="under the PL condition"
    ),
    PublishedClaim(
        "Gradient tracking",
        "2202.03836",
        "n/gap",
        "yes",
        "derived from its theorem",
        algorithm="dsgt",
        progressions=progressions(**SMALL),
        **TUNED,
    ),
    PublishedClaim(
        "DSGD, changing networks",
        "2003.10422, 2110.13363",
        "n/gap²",
        "as far as known",
        "derived from a second-hand statement",
        progressions=CHANGING,
        **TUNED,
    ),
]
