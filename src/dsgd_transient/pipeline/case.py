"""Everything that one measurement depends on, and nothing else."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from dsgd_transient.model.schedules import Step
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.sources import network
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.custom import Custom
from dsgd_transient.problems.logistic import Logistic
from dsgd_transient.problems.quadratic import Quadratic
from dsgd_transient.problems.ridge import Ridge
from dsgd_transient.settings import File, Settings

AnyProblem = Annotated[Quadratic | Ridge | Logistic | Custom, Field(discriminator="kind")]
Engine = Literal["simulation", "exact"]


class Source(Settings):
    """One network: a family with a size, a graph file, or a matrix file."""

    topology: str | None = None
    n: int | None = None
    options: dict[str, int | float] = Field(default_factory=dict)
    file: File | None = None
    matrix: File | None = None
    weights: str = "lazy_metropolis"

    def build(self, seed: int) -> Network:
        source = self.topology or self.file
        return network(source, self.n, matrix=self.matrix, weights=self.weights, seed=seed, **self.options)


class Case(Settings):
    seed: int
    problem: AnyProblem
    network: Source
    algorithm: str | Plugin
    step: Step | None
    gossip_rounds: int
    threshold: float
    engine: Engine
    runs: int = 0
    max_steps: int = 0

    @property
    def algorithm_name(self) -> str:
        return self.algorithm if isinstance(self.algorithm, str) else self.algorithm.name

    @property
    def files(self) -> list[Path]:
        """The user's files that this case reads."""
        values = [
            value
            for part in (self.problem, self.network, self.algorithm)
            if not isinstance(part, str)
            for _, value in part
        ]
        return [value for value in values if isinstance(value, Path)]

    def trial(self, network: Network | None = None) -> Trial:
        algorithm = self.algorithm if isinstance(self.algorithm, str) else self.algorithm.load()
        network = network or self.network.build(self.seed)
        return Trial.of(self.problem, network, algorithm, self.step, self.gossip_rounds, self.seed)
