"""One algorithm, on one problem, on one network: what an engine runs."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import Field

from dsgd_transient.algorithms.catalogue import as_algorithm
from dsgd_transient.algorithms.fitness import require_fit
from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.algorithms.stability import consensus_rate, is_unstable, stabilised
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.custom import checked
from dsgd_transient.problems.instance import Instance, Problem
from dsgd_transient.problems.models import AffineGradients, QuadraticModel
from dsgd_transient.seeds import seed_for
from dsgd_transient.settings import Settings, Whole
from dsgd_transient.steps import Decaying, Schedule, Step
from dsgd_transient.trials.curves import Curves, Errors, Scales
from dsgd_transient.trials.metrics import METRICS, Metric, MetricName


class Conditions(Settings):
    """The settings of a trial besides its problem, its network and its algorithm.

    A field that is added here becomes a key of the config, can be varied, and gets a column in the table of set-ups.
    """

    step: Step | None = None
    metric: MetricName = "agents"
    batch: Whole = Field(1, ge=1, le=65_536)
    local_steps: Whole = Field(1, ge=1, le=1000)
    link_failure: float = Field(0.0, ge=0, lt=1)
    gossip_rounds: Whole = Field(1, ge=1, le=1000)
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Oracle:
    """The mean of `batch` independent samples of an instance's gradient. Its moments are those of that mean."""

    instance: Instance
    batch: int = 1

    @cached_property
    def linear(self) -> AffineGradients | None:
        model = self.instance.linear
        return model and replace(model, variance=model.variance / self.batch, coupling=model.coupling / self.batch)

    @cached_property
    def model(self) -> QuadraticModel | None:
        return self.instance.model(self.batch) if self.instance.model else None


@dataclass(frozen=True, eq=False)
class Trial:
    """Four independent parts, and the metric in which their error is read."""

    rule: Rule
    uncompressed: Rule
    """The same rule with every message sent whole. It shows how the rule mixes, and for which steps it is stable."""
    network: Network
    """As it is used: with its gossip rounds, local steps and failures. `network.mixing` has each step's matrices."""
    schedule: Schedule
    oracle: Oracle
    metric: Metric
    stream_seed: int
    tuned: bool = False
    """Whether the size of `schedule` is only where a search starts. `tuning/` runs the engines on such a trial."""

    @classmethod
    def of(cls, problem: Problem, network: Network, algorithm: Any = "dsgd", **conditions: Any) -> "Trial":
        """Put a trial together. The keywords are those of `Conditions`."""
        algorithm = as_algorithm(algorithm)
        given = Conditions(**{**conditions, **algorithm.conditions})
        use = given.gossip_rounds, given.local_steps, given.link_failure
        network, origin = network.used(*use), network.origin and network.origin.used(*use)
        rng = np.random.default_rng(seed_for(given.seed, "placement", network.n))
        share_out = problem if isinstance(problem, Settings) else partial(checked, problem)
        instance = share_out(origin or network, rng)
        if METRICS[given.metric].needs_optimum and not instance.has_optimum:
            raise InputError(
                f"the metric {given.metric} needs a single optimum, which a problem with a nonconvex term or without a "
                "penalty need not have. Use metric: gradient"
            )
        dim = len(instance.optimum)
        rule = trace(algorithm, Surroundings(network, dim))
        compresses = any(symbol.bits for symbol in rule.symbols)
        uncompressed = trace(algorithm, Surroundings(network, dim, compressing=False)) if compresses else rule
        require_fit(algorithm, uncompressed, network)
        schedule = (given.step or instance.step).schedule(instance.curvature_range, instance.step)
        offset_is_default = not (given.step and (given.step.offset or given.step.theta))
        if isinstance(schedule, Decaying) and offset_is_default and instance.curvature_range:
            schedule = stabilised(schedule, uncompressed, network, instance.curvature_range)
        tuned = bool(given.step and given.step.is_tuned)
        # No name enters the seed, so a renamed experiment or file keeps its result.
        streams = seed_for(given.seed, "runs", network.n, len(network.graph.links), dim)
        return cls(
            rule, uncompressed, network, schedule, Oracle(instance, given.batch), METRICS[given.metric], streams, tuned
        )

    @property
    def instance(self) -> Instance:
        return self.oracle.instance

    @property
    def start(self) -> np.ndarray:
        """X(0), one row an agent."""
        return np.broadcast_to(self.instance.start, (self.network.n, len(self.instance.optimum)))

    @cached_property
    def unstable(self) -> bool:
        """Whether the agents are known to drift apart without bound, however short the step."""
        return is_unstable(self.rule, self.network)

    @cached_property
    def consensus_rate(self) -> float:
        """The share of the disagreement that a step removes: the network's gap, or less if the rule is slower."""
        return consensus_rate(self.uncompressed, self.network)

    @cached_property
    def scales(self) -> Scales:
        instance, model = self.instance, self.oracle.model
        if model is None:
            gradient = sum(instance.facts.get(key, 1.0) for key in ("heterogeneity", "noise"))
        else:
            gradient = model.heterogeneity + model.total_noise
        longest = self.schedule.at([0, *self.schedule.breakpoints]).max()
        step = min(longest, 1 / instance.curvature_range[1]) if instance.curvature_range else longest
        optimum = float(np.sum(instance.optimum**2))
        start = np.mean(np.sum((self.start - instance.optimum) ** 2, axis=1))
        return Scales(optimum, float(optimum + start + step**2 * gradient))

    def curves(self, steps: np.ndarray, errors: np.ndarray | Errors) -> Curves:
        """From an engine's `Errors`, or from the table that `Errors.of` takes."""
        errors = errors if isinstance(errors, Errors) else Errors.of(errors, self.metric, self.network.n)
        return Curves(self.network.n, steps, errors, self.metric, self.scales, self.instance.has_optimum)

    @property
    def messages(self) -> float:
        """The vectors that the average agent sends in a step."""
        return self.network.messages * self.rule.messages

    @property
    def bits(self) -> float:
        """The bits that the average agent sends in a step."""
        return self.network.messages * self.rule.bits
