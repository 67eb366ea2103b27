"""The keys of config.yaml."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.engines.simulation.limits import MAX_RUNS, MAX_STEPS
from dsgd_transient.errors import InputError
from dsgd_transient.model.schedules import Step
from dsgd_transient.model.trial import MAX_ROUNDS
from dsgd_transient.networks.families import FAMILIES, OPTIONS
from dsgd_transient.networks.network import WEIGHT_RULES
from dsgd_transient.pipeline.case import AnyProblem, Engine, Source
from dsgd_transient.plugins import Plugin
from dsgd_transient.settings import File, Positive, Settings


def distinct(values: list[Any]) -> list[Any]:
    names = Counter(str(getattr(value, "name", value)) for value in values)
    for name, count in names.items():
        if count > 1:
            raise InputError(f"{name!r} appears {count} times. Remove or rename the duplicate")
    return values


def own_name(plugin: Plugin) -> Plugin:
    if plugin.name in ALGORITHMS:
        raise InputError(f"the tables could not tell this {plugin.name} from the built-in one. Rename the function")
    return plugin


def scientific(value: Any) -> Any:
    """YAML reads 1e7 as text, and `yes` as True, which would pass for 1."""
    if isinstance(value, bool):
        raise InputError(f"must be a whole number, not {value}")
    return float(value) if isinstance(value, str) and "e" in value and value[0].isdigit() else value


Distinct = AfterValidator(distinct)
Whole = Annotated[int, BeforeValidator(scientific)]
Engines = Annotated[list[Engine], Field(min_length=1), Distinct]
AnyAlgorithm = Annotated[
    Annotated[Literal[*ALGORITHMS], Tag("(name)")] | Annotated[Plugin, AfterValidator(own_name), Tag("(file)")],  # type: ignore[valid-type]
    Discriminator(lambda value: "(file)" if isinstance(value, dict | Plugin) else "(name)"),
]


class Networks(Settings):
    topology: Literal[*FAMILIES] | None = None  # type: ignore[valid-type]
    sizes: Annotated[list[Whole], Distinct] = Field(default_factory=list)
    degree: int | None = None
    probability: float | None = Field(None, gt=0, le=1)
    radius: Positive | None = None
    file: File | None = None
    matrix: File | None = None
    engines: Engines | None = None

    @model_validator(mode="after")
    def one_source(self) -> Self:
        if [self.topology, self.file, self.matrix].count(None) != 2:
            raise InputError("give exactly one of topology, file and matrix")
        if self.topology and not self.sizes:
            raise InputError("a topology needs sizes. Add them, as in sizes: [16, 64]")
        if not self.topology and (self.sizes or self.options):
            raise InputError("a file fixes the whole network. Remove sizes, degree, probability and radius")
        return self

    @property
    def options(self) -> dict[str, int | float]:
        return self.model_dump(include=set(OPTIONS.values()), exclude_none=True)

    def sources(self, weights: str) -> list[Source]:
        if self.topology:
            return [Source(topology=self.topology, n=n, options=self.options, weights=weights) for n in self.sizes]
        return [Source(file=self.file, matrix=self.matrix, weights=weights)]


class Experiment(Settings):
    name: str = Field(min_length=1, max_length=200, coerce_numbers_to_str=True)
    problem: AnyProblem
    networks: list[Networks] = Field(min_length=1)
    step: Step | None = None
    weights: Literal[*WEIGHT_RULES] = "lazy_metropolis"  # type: ignore[valid-type]
    algorithms: Annotated[list[AnyAlgorithm], Field(min_length=1), Distinct] = ["dsgd"]  # noqa: RUF012
    gossip_rounds: int = Field(1, ge=1, le=MAX_ROUNDS)
    engines: Engines = ["simulation"]  # noqa: RUF012
    threshold: float = Field(2.0, gt=1)
    runs: Whole = Field(200, ge=2, le=MAX_RUNS)
    max_steps: Whole = Field(10_000_000, ge=1, le=MAX_STEPS)
    runs_per_job: Whole | None = Field(None, ge=1)
    vary: dict[str, Annotated[list[Any], Field(min_length=1), Distinct]] = Field(default_factory=dict)


class Config(Settings):
    seed: int = 0
    claims: bool = False
    experiments: Annotated[list[Experiment], Field(min_length=1), Distinct]
