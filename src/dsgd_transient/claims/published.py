"""The transient times that papers claim for strongly convex problems, and the cases on which each is measured.

An upper bound is measured on the hard instance, and a claim about identical data on identical agents.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dsgd_transient.algorithms.algorithm import Order
from dsgd_transient.algorithms.catalogue import ALGORITHMS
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
CHANGING = [
    *progressions(
        ring=(32, 64, 128), grid=(36, 64, 144), expander=(32, 64, 128), local_steps=lambda n: 4, words="4 local steps"
    ),
    Progression("complete", (32, 64, 128), "metropolis", local_steps=lambda n: n // 4, words="n/4 local steps"),
    Progression("one_peer_exponential", (256, 512, 1024)),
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
    problem: Quadratic = field(default_factory=Quadratic)
    instance: str = "hard instance"
    progressions: list[Progression] = field(default_factory=lambda: LARGE)

    @property
    def order(self) -> Order:
        order = self.other_order or ALGORITHMS[self.algorithm].published
        assert order is not None
        return order


TUNED = "f(x̄) − f*, with a constant step tuned to the horizon"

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
        problem=Quadratic(curvatures=(1.0,) * 4),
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
        problem=Quadratic(placement="identical"),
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
        "no",
        "derived from its theorem",
        algorithm="dsgt",
        difference=f"{TUNED}; up to logarithms, for lazy weights",
    ),
    PublishedClaim(
        "DSGD, changing networks",
        "2003.10422, 2110.13363",
        "n/gap²",
        "no",
        "derived from a second-hand statement",
        difference=TUNED,
        progressions=CHANGING,
    ),
]
