"""Everything that one measurement depends on, and nothing else."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from dsgd_transient.algorithms.algorithm import Algorithm
from dsgd_transient.algorithms.catalogue import AlgorithmChoice, as_algorithm
from dsgd_transient.engines.catalogue import AUTO, ENGINES, EngineKind
from dsgd_transient.networks.building import network
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.catalogue import PROBLEMS, AnyProblem
from dsgd_transient.settings import File, Settings
from dsgd_transient.trials.estimates import Endpoint, Goal
from dsgd_transient.trials.trial import Conditions, Trial

EngineName = Literal[AUTO, *ENGINES]  # type: ignore[valid-type]


class FunctionChoice(AlgorithmChoice):
    """An algorithm that a sweep in Python was handed as a function."""

    function: Callable[..., Any]

    def load(self) -> Algorithm:
        return self.applied_to(self.function)


def function_or_name(value: Any) -> Any:
    given = {"name": value} if callable(value) else value
    if isinstance(given, dict) and callable(function := given.get("function", given.get("name"))):
        return FunctionChoice(**given | {"name": as_algorithm(function).name, "function": function})
    return value


AnyAlgorithm = Annotated[AlgorithmChoice, BeforeValidator(function_or_name)]


def is_builtin(algorithm: AlgorithmChoice) -> bool:
    return not (algorithm.file or isinstance(algorithm, FunctionChoice))


class NetworkSource(Settings):
    """One network: a family with a size, a graph file, or a matrix file."""

    topology: str | None = None
    n: int | None = None
    options: dict[str, int | float] = Field(default_factory=dict)
    file: File | None = None
    matrix: File | None = None
    directed: bool | None = None
    weights: str = DEFAULT_WEIGHTS
    design: str | None = None
    """The weights, if the case runs on a network that is designed from this one."""
    add_links: int = 0

    def build(self, seed: int) -> Network:
        given: dict[str, Any] = {"matrix": self.matrix, "directed": self.directed, "weights": self.weights}
        given.update(self.options)
        return network(self.topology or self.file, self.n, seed=seed, **given)


class ObjectSource(NetworkSource):
    """A network that Python hands over: a `Network`, a networkx graph or an array."""

    built: Annotated[Any, Field(exclude=True)]

    def build(self, seed: int) -> Network:
        return self.built


class Case(Conditions, Goal, Endpoint):
    problem: AnyProblem
    network: NetworkSource
    algorithm: AnyAlgorithm
    engine: EngineName

    @property
    def kind(self) -> EngineKind:
        """Until an automatic choice is made, the workflow plans for a simulation."""
        return ENGINES["simulation" if self.engine == AUTO else self.engine]

    @property
    def goal(self) -> Goal:
        return Goal(**{key: value for key, value in keys_of(Goal, self).items() if key in self.model_fields_set})

    @property
    def conditions(self) -> dict[str, Any]:
        """As they are in force, with the algorithm's own."""
        return keys_of(Conditions, self) | self.algorithm.conditions

    @property
    def tuned(self) -> bool:
        return bool(self.conditions["step"] and self.conditions["step"].is_tuned)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def trial(self, network: Network) -> Trial:
        return Trial.of(self.problem, network, self.algorithm, **keys_of(Conditions, self))

    def outline(self, network: Network) -> Trial:
        """A trial of the same kind and sizes, without the eigendecomposition that the slowest placement takes."""
        if self.problem.follows_network and not (self.kind.sampled or self.has_own_problem):
            return self.but(problem=self.problem.model_copy(update={"placement": "ordered"})).trial(network)
        return self.trial(network)

    @property
    def has_own_problem(self) -> bool:
        """From a file, or a subclass of a built-in one."""
        return isinstance(self.problem, Plugin) or type(self.problem) not in PROBLEMS.values()

    @property
    def runs_own_code(self) -> bool:
        return self.has_own_problem or not is_builtin(self.algorithm)


class RecentNetworks:
    """Consecutive cases often share a network, and with it a spectrum."""

    KEPT = 64
    MAX_ENTRIES = 3e7
    """Of their dense matrices, together."""

    def __init__(self) -> None:
        self.kept: dict[tuple[str, int], Network] = {}

    def of(self, case: Case) -> Network:
        if isinstance(case.network, ObjectSource):
            return case.network.built
        key = case.network.model_dump_json(), case.seed
        found = self.kept.pop(key) if key in self.kept else case.network.build(case.seed)
        self.kept[key] = found
        while len(self.kept) > self.KEPT or (len(self.kept) > 1 and self.entries() > self.MAX_ENTRIES):
            del self.kept[next(iter(self.kept))]
        return found

    def entries(self) -> int:
        return sum(network.n**2 for network in self.kept.values() if not network.mixing.circulant)


def keys_of(model: type[Settings], settings: Settings) -> dict[str, Any]:
    """The values that `settings` has for the keys of one of its bases."""
    return {key: getattr(settings, key) for key in model.model_fields}
