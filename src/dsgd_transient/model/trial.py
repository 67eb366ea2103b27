"""One algorithm, on one problem, on one network: what an engine runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from dsgd_transient.algorithms.choice import as_algorithm
from dsgd_transient.algorithms.fitness import require_fit
from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.model.metrics import MetricName
from dsgd_transient.model.oracle import Oracle
from dsgd_transient.model.schedules import Schedule, Step
from dsgd_transient.model.seeds import seed_for
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.custom import checked
from dsgd_transient.problems.instance import Instance, Problem
from dsgd_transient.settings import Settings, Whole


class Conditions(Settings):
    """The settings of a trial besides its problem, its network and its algorithm."""

    step: Step | None = None
    gossip_rounds: Whole = Field(1, ge=1, le=1000)
    local_steps: Whole = Field(1, ge=1, le=1000)
    link_failure: float = Field(0.0, ge=0, lt=1)
    batch: Whole = Field(1, ge=1, le=65_536)
    metric: MetricName = "agents"
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Trial:
    """Four independent parts, and the metric in which their error is read."""

    rule: Rule
    network: Network
    """As it is used: with its gossip rounds, local steps and failures. `network.mixing` has each step's matrices."""
    schedule: Schedule
    oracle: Oracle
    metric: str
    stream_seed: int

    @classmethod
    def of(cls, problem: Problem, network: Network, algorithm: Any = "dsgd", **conditions: Any) -> "Trial":
        """Put a trial together. The keywords are those of `Conditions`."""
        given, algorithm = Conditions(**conditions), as_algorithm(algorithm)
        network = network.used(given.gossip_rounds, given.local_steps, given.link_failure)
        rng = np.random.default_rng(seed_for(given.seed, "placement", network.n))
        instance = problem(network, rng) if isinstance(problem, Settings) else checked(problem, network, rng)
        dim = len(instance.optimum)
        rule = trace(algorithm, Surroundings(network, dim))
        require_fit(algorithm, rule, network)
        schedule = (given.step or instance.step).schedule(instance.curvature_range, instance.step)
        # No name enters the seed, so a renamed experiment or file keeps its result.
        streams = seed_for(given.seed, "runs", network.n, len(network.graph.links), dim)
        return cls(rule, network, schedule, Oracle(instance, given.batch), given.metric, streams)

    @property
    def instance(self) -> Instance:
        return self.oracle.instance

    @property
    def start(self) -> np.ndarray:
        """X(0), one row an agent."""
        return np.broadcast_to(self.instance.start, (self.network.n, len(self.instance.optimum)))

    @property
    def messages(self) -> float:
        """The vectors that the average agent sends in a step."""
        return self.network.messages * self.rule.messages

    @property
    def bits(self) -> float:
        """The bits that the average agent sends in a step."""
        return self.network.messages * self.rule.bits
