"""config.yaml: its keys, and reading it with every value as it was written.

The keys that Python calls share are in `Conditions` and `Goal`.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from dsgd_transient.algorithms.catalogue import AlgorithmChoice
from dsgd_transient.designs import MAX_NEW_LINKS
from dsgd_transient.engines.catalogue import AUTO
from dsgd_transient.errors import InputError
from dsgd_transient.networks.building import network
from dsgd_transient.networks.families import FAMILIES, OPTIONS
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS, SHORTEST, STANDARD_WEIGHTS
from dsgd_transient.pipeline.case import AnyAlgorithm, EngineName, NetworkSource, ObjectSource
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.problems.catalogue import PROBLEMS, AnyProblem
from dsgd_transient.problems.instance import NamedProblem
from dsgd_transient.settings import File, Positive, Settings, Whole
from dsgd_transient.trials.estimates import Endpoint, Goal
from dsgd_transient.trials.trial import Conditions

NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


Text = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]

TAG = "tag:yaml.org,2002:"


def distinct(name_of: Callable[[Any], str] = str, remedy: str = "Remove one") -> AfterValidator:
    def check(values: list[Any]) -> list[Any]:
        for name, count in Counter(map(name_of, values)).items():
            if count > 1:
                raise InputError(f"{name!r} appears {count} times. {remedy}")
        return values

    return AfterValidator(check)


def typed_constants(algorithm: Any) -> Any:
    """A constant may have no declared type to say that the text 1e-3 is a number, so it is one if it looks like one."""
    if not isinstance(algorithm, dict):
        return algorithm
    return {key: value if key in AlgorithmChoice.model_fields else typed(value) for key, value in algorithm.items()}


def typed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(typed, value))
    if not isinstance(value, str):
        return value
    return float(value) if NUMERAL.fullmatch(value) else {"true": True, "false": False}.get(value.lower(), value)


def auto_alone(engines: list[str]) -> list[str]:
    if AUTO in engines and len(engines) > 1:
        raise InputError("auto may choose any engine. Give it alone, or name the engines")
    return engines


Engines = Annotated[list[EngineName], Field(min_length=1), distinct(), AfterValidator(auto_alone)]

Algorithms = Annotated[
    list[Annotated[AnyAlgorithm, BeforeValidator(typed_constants)]],
    Field(min_length=1),
    distinct(lambda algorithm: algorithm.title, "The tables could not tell them apart, so give one a label"),
]


class Networks(Settings):
    topology: Literal[*FAMILIES] | None = None  # type: ignore[valid-type]
    sizes: Annotated[list[Whole], distinct()] = Field(default_factory=list)
    degree: Whole | None = None
    probability: float | None = Field(None, gt=0, le=1)
    radius: Positive | None = None
    file: File | None = None
    matrix: File | None = None
    directed: bool | None = None
    add_links: Whole = Field(0, ge=0, le=MAX_NEW_LINKS)
    engines: Engines | None = None

    @model_validator(mode="after")
    def one_source(self) -> Self:
        self.require_one_source()
        return self

    def require_one_source(self) -> None:
        if [self.topology, self.file, self.matrix].count(None) != 2:
            raise InputError("give exactly one of topology, file and matrix")
        if self.topology and not self.sizes:
            raise InputError("a topology needs sizes. Add them, as in sizes: [16, 64]")
        if not self.topology and (self.sizes or self.options):
            raise InputError("a file fixes the whole network. Remove sizes, degree, probability and radius")

    @property
    def options(self) -> dict[str, int | float]:
        return self.model_dump(include=set(OPTIONS.values()), exclude_none=True)

    def sources(self, weights: str | None) -> list[NetworkSource]:
        """`weights` is None unless the experiment sets it."""
        shared = self.model_dump(include={"topology", "file", "matrix", "directed"}) | self.design(weights)
        shared["weights"] = weights if weights and not shared["design"] else DEFAULT_WEIGHTS
        return [NetworkSource(n=n, options=self.options, **shared) for n in self.sizes or [None]]  # type: ignore[list-item]

    def design(self, weights: str | None) -> dict[str, Any]:
        designed = self.add_links or weights == SHORTEST
        return {"design": (weights or DEFAULT_WEIGHTS) if designed else None, "add_links": self.add_links}


class NetworkObject(Networks):
    """An entry of `networks` that is a Python object. A `Network` keeps its weights unless the experiment sets some."""

    source: Any

    def require_one_source(self) -> None:
        """The object is the source."""

    def sources(self, weights: str | None) -> list[NetworkSource]:
        design = self.design(weights)
        built = network(self.source, weights=None if design["design"] else weights, directed=self.directed)
        family = built.topology if built.topology in FAMILIES and not built.summary else None
        return [ObjectSource(built=built, topology=family, n=built.n, weights=built.weights, **design)]


def object_or_keys(entry: Any) -> Any:
    """A path stands for `file`. Any other object, alone or as the `file` or the `matrix`, is kept as it is."""
    if isinstance(entry, str | os.PathLike):
        return {"topology": entry} if entry in FAMILIES else {"file": entry}
    if not isinstance(entry, dict):
        return entry if isinstance(entry, Networks) else NetworkObject(source=entry)
    for key in entry.keys() & {"file", "matrix"}:
        if not isinstance(entry[key], str | os.PathLike | Real | None):
            return NetworkObject(source=entry[key], **{name: entry[name] for name in entry.keys() - {key}})
    return entry


class Experiment(Conditions, Goal, Endpoint):
    name: Text = Field(min_length=1)
    title: Text = ""
    replication: bool = False
    """Whether the target `replication` builds it."""
    problem: AnyProblem
    networks: list[Annotated[Networks, BeforeValidator(object_or_keys)]] = Field(min_length=1)
    weights: Literal[*STANDARD_WEIGHTS, SHORTEST] = DEFAULT_WEIGHTS  # type: ignore[valid-type]
    algorithms: Algorithms = Field(["dsgd"], validate_default=True)
    engines: Engines = [AUTO]  # noqa: RUF012
    runs_per_job: Whole | None = Field(None, ge=1)
    vary: dict[str, Annotated[list[Any], Field(min_length=1), distinct()]] = Field(default_factory=dict)

    @property
    def case_count(self) -> int:
        per_algorithm = sum(max(len(entry.sizes), 1) * len(entry.engines or self.engines) for entry in self.networks)
        return per_algorithm * len(self.algorithms) * max(1, sum(map(len, self.vary.values())))


class Config(Settings):
    seed: Whole = 0
    """Of the experiments that set none."""
    claims: bool = False
    literature: bool = False
    cross_checks: bool = False
    figures: FigureStyle = Field(default_factory=FigureStyle)
    experiments: Annotated[
        list[Experiment], Field(min_length=1), distinct(lambda experiment: experiment.name, "Rename one")
    ]


def given(settings: BaseModel) -> dict[str, Any]:
    """The keys that the user set. Defaults stay unset, since some of them follow other keys."""
    return {key: value for key, value in settings if key in settings.model_fields_set or key == "kind"}


def as_given(value: Any, folder: Path | None = None) -> Any:
    """Settings as plain values, which validate to the same again. Paths in `folder` are given from there."""
    if isinstance(value, list):
        return [as_given(each, folder) for each in value]
    if isinstance(value, NamedProblem) and type(value) not in PROBLEMS.values():
        return type(value)(**given(value))  # A dictionary would lose the user's subclass.
    if isinstance(value, BaseModel | dict):
        keys = value if isinstance(value, dict) else given(value)
        return {key: as_given(each, folder) for key, each in keys.items()}
    return path_from(folder, value) if isinstance(value, Path) else value


def path_from(folder: Path | None, path: Path) -> str:
    return str(path.relative_to(folder) if folder and path.is_relative_to(folder) else path)


@dataclass(frozen=True)
class Written:
    """A config before validation."""

    values: dict[str, Any]
    folder: Path
    """Where its relative paths start."""


class Loader(yaml.SafeLoader):
    """YAML guesses that `no` is False and `1.10` is 1.1. Here both stay text, for validation to read by their key.

    >>> yaml.load("[no, 1.10, 1E7, 2024-01-01, 1.5, 3, null]", Loader)
    ['no', '1.10', '1E7', '2024-01-01', 1.5, 3, None]
    """

    yaml_constructors: ClassVar = yaml.SafeLoader.yaml_constructors | {
        TAG + kind: lambda loader, node: number_or_text(node.value)
        for kind in ("bool", "int", "float", "timestamp", "value")
    }

    def compose_mapping_node(self, anchor: Any) -> Any:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(
                    f"line {key.start_mark.line + 1}: the key {key.value} is repeated. "
                    "Remove one, or put a dash before it if it starts a new entry"
                )
            seen.add(str(key.value))
        return node


def number_or_text(text: str) -> int | float | str:
    """A number only if it would be written the same way again."""
    for kind in (int, float):
        try:
            return kind(text) if str(kind(text)) == text else text
        except ValueError:
            continue
    return text


def read_configs(paths: Sequence[Path]) -> Written:
    """As in Snakemake, a later file replaces an earlier one's keys, and its keys within `figures`."""
    values: dict[str, Any] = {}
    folder = Path.cwd()
    for path in paths:
        later = read_config(path)
        values = merged(values, later)
        if "experiments" in later:  # Only they hold paths.
            folder = path.absolute().parent
    return Written(values, folder)


def read_config(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(path.read_bytes(), Loader)
    except (OSError, yaml.YAMLError, InputError) as error:
        raise InputError(f"{path.name}, {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path.name} must hold keys and values. Start it with experiments:")
    return values


def merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: merged(earlier.get(key), value) for key, value in later.items()}
