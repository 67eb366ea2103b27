"""One algorithm, on one problem, on one network: what either engine runs."""

from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.catalogue import ALGORITHMS, Algorithm
from dsgd_transient.algorithms.tracing import Rule, trace
from dsgd_transient.errors import InputError
from dsgd_transient.model.seeds import seed_for
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.custom import checked
from dsgd_transient.problems.instance import Instance, Problem
from dsgd_transient.settings import Settings, Step

MAX_ROUNDS = 1000


@dataclass(frozen=True, eq=False)
class Trial:
    instance: Instance
    network: Network
    rule: Rule
    scale: float
    offset: float
    stream_seed: int

    @classmethod
    def of(
        cls,
        problem: Problem,
        network: Network,
        algorithm: str | Algorithm = "dsgd",
        step: Step | dict[str, float] | None = None,
        gossip_rounds: int = 1,
        seed: int = 0,
    ) -> "Trial":
        if isinstance(algorithm, str) and algorithm not in ALGORITHMS:
            raise InputError(f"there is no algorithm {algorithm!r}. Use {', '.join(ALGORITHMS)}, or pass a function")
        if gossip_rounds not in range(1, MAX_ROUNDS + 1):
            raise InputError(f"gossip_rounds must be a whole number from 1 to {MAX_ROUNDS}, not {gossip_rounds}")
        rule = trace(ALGORITHMS[algorithm] if isinstance(algorithm, str) else algorithm)
        rng = np.random.default_rng(seed_for(seed, "placement", network.n))
        instance = problem(network, rng) if isinstance(problem, Settings) else checked(problem, network, rng)
        scale, offset = Step.model_validate(step or instance.step).schedule(instance.curvature_range)
        # No name enters the seed, so a renamed experiment or file keeps its result.
        streams = seed_for(seed, "runs", network.n, len(network.graph.links), len(instance.optimum))
        return cls(instance, network.gossip(int(gossip_rounds)), rule, scale, offset, streams)

    @property
    def start(self) -> np.ndarray:
        """X(0), one row an agent."""
        return np.broadcast_to(self.instance.start, (self.network.n, len(self.instance.optimum)))
