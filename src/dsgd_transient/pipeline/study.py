"""Expand a config into its cases, and name each one's file. No network is built, unless it is a user's file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any

from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.engines.catalogue import AUTO
from dsgd_transient.errors import InputError, located
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.networks.rounds import OPTIMISED
from dsgd_transient.pipeline.case import Case, RecentNetworks, keys_of
from dsgd_transient.pipeline.config import Config, Experiment, NetworkObject, Networks, as_given
from dsgd_transient.pipeline.provenance import files_in
from dsgd_transient.pipeline.variants import Variant, variants
from dsgd_transient.settings import validated
from dsgd_transient.steps import Step
from dsgd_transient.trials.estimates import SAMPLING, Endpoint, Goal
from dsgd_transient.trials.metrics import METRICS
from dsgd_transient.trials.trial import Conditions

MAX_CASES = 20_000
SUGGESTED_AGENTS = 256
MIN_RANKED = 4
"""An experiment with this many topologies at one size is a comparison of topologies."""


@dataclass(frozen=True)
class Label:
    """A case's place in the config: the columns of `cases` that do not come from its trial."""

    variant: str
    """The experiment's name, followed by the setting if one is varied."""
    experiment: str
    title: str
    varied: str
    level: float | None
    setting: str
    algorithm: str
    algorithm_label: str
    algorithm_entry: str
    """The algorithm's title before `vary` changed a constant."""
    algorithm_series: str
    """Its label without the constant that is varied, so that all the values can make one series."""
    baseline: bool
    """The algorithm lacks the constant that is varied, so the setting does not touch this case."""
    topology: str
    topology_label: str
    ranked: bool = False
    designed: bool = False
    """Its network is designed, or gets a suggestion."""

    @property
    def columns(self) -> dict[str, Any]:
        """The tables call a variant `experiment`, and its experiment `entry`."""
        released = {"variant": "experiment", "experiment": "entry"}
        return {released.get(name, name): value for name, value in asdict(self).items()}


@dataclass(frozen=True, eq=False)
class Row:
    """A case at its place in the config: one row of the table of transient times."""

    case: Case
    label: Label
    n: int
    networks: Networks
    """The item of the experiment's `networks` that it comes from."""
    place: tuple[str, str, str]
    """Its experiment, its topology and its own name, each safe in a path."""
    alone: bool = False
    """Its network is the user's own, and so gets the standard topologies beside it."""

    @property
    def curves(self) -> str:
        experiment, topology, name = self.place
        return f"results/curves/{experiment}/{topology}/{self.n}/{name}.parquet"

    @property
    def design_name(self) -> str:
        experiment, topology, name = self.place
        return f"design.{experiment}.{topology}.{self.n}.{name.rpartition('.')[0]}"

    def __str__(self) -> str:
        label = self.label
        return f"{label.variant}: {label.algorithm} on {label.topology}, n = {self.n} ({self.case.engine})"


class Study:
    """A validated config, with a row for each of its cases. Relative paths start from `folder`."""

    def __init__(self, values: dict[str, Any], folder: Path, adds_references: bool = True) -> None:
        self.adds_references = adds_references
        self.config, self.folder = validated(Config, values, folder), folder.absolute()
        if (total := sum(experiment.case_count for experiment in self.config.experiments)) > MAX_CASES:
            raise InputError(f"there are {total:,} cases, and the limit is {MAX_CASES:,}. Split the config")
        self.experiments = {
            each.name: each if "seed" in each.model_fields_set else each.model_copy(update={"seed": self.config.seed})
            for each in self.config.experiments
        }
        self.safe_names = safe_names(self.experiments)
        self.ledgers = [name for name in LEDGERS if getattr(self.config, name)]
        self.replication = [name for name, each in self.experiments.items() if each.replication]
        self.networks = RecentNetworks()
        self.rows = list(self.expanded())
        self.files = files_in(row.case for row in self.rows)

    def expanded(self) -> Iterator[Row]:
        names: set[str] = set()
        for index, experiment in enumerate(self.experiments.values()):
            where = f"experiments[{index}]"
            rows: list[Row] = []
            for variant in variants(experiment, self.folder, where):
                if variant.name in names:
                    raise InputError(f"experiments: {variant.name!r} appears twice once vary is expanded. Rename one")
                names.add(variant.name)
                ranked = with_ranks(list(self.variant_rows(variant, experiment, where)), self.adds_references)
                rows += (replace(row, label=replace(row.label, designed=self.is_designed(row))) for row in ranked)
            yield from with_places(rows, self.safe_names[experiment.name])

    def variant_rows(self, variant: Variant, unvaried: Experiment, where: str) -> Iterator[Row]:
        experiment, seen = variant.experiment, set()
        place = variant.name, experiment.name, experiment.title, variant.key, variant.level, variant.setting
        names = [
            (algorithm.title, algorithm.legend, original.title, variant.series_of(algorithm), variant.spares(original))
            for algorithm, original in zip(experiment.algorithms, unvaried.algorithms, strict=True)
        ]
        for index, entry in enumerate(experiment.networks):
            for case, position in entry_cases(experiment, entry):
                with located(f"{where}.networks[{index}]"):
                    n = case.network.n if case.network.n is not None else self.networks.of(case).n
                    topology = family_names(entry, experiment) or self.own_names(case, index, experiment)
                    if (key := (position, case.engine, topology, n)) in seen:
                        raise InputError(f"{topology[0]} with {n} agents appears twice. Remove or rename one")
                seen.add(key)
                yield Row(case, Label(*place, *names[position], *topology), n, entry, ("", "", ""))

    def is_designed(self, row: Row) -> bool:
        """A user's own network gets a suggestion for DSGD, where the config shows that one is possible and quick."""
        case = row.case
        if case.network.design or not row.alone:
            return bool(case.network.design)
        network, step = self.networks.of(case), case.conditions["step"] or Step()
        small = network.n <= SUGGESTED_AGENTS and len(network.graph.links) <= SUGGESTED_AGENTS * 3
        fixed = network.mixing.modal and case.conditions["local_steps"] == 1 and not case.link_failure
        has_closed_form = METRICS[case.metric].axis_weights and not (step.constant or step.stages)
        plain = case.algorithm.name == "dsgd" and not case.runs_own_code and case.problem.has_optimum
        return bool(small and fixed and has_closed_form and plain)

    @cached_property
    def designs(self) -> dict[str, Row]:
        """One row for each design, whatever the engines."""
        return {row.design_name: row for row in self.rows if row.label.designed}

    def own_names(self, case: Case, index: int, experiment: Experiment) -> tuple[str, str]:
        """Graphs and arrays from Python have no names of their own, so several are told apart by their places."""
        name = self.networks.of(case).topology
        if case.network.topology:
            return name, FAMILIES[name].label
        several = sum(isinstance(entry, NetworkObject) for entry in experiment.networks) > 1
        name += f" {index + 1}" * (several and name in ("graph", "matrix"))
        return name, name

    def rows_of(self, experiments: Collection[str]) -> list[Row]:
        return [row for row in self.rows if row.label.experiment in experiments]

    @cached_property
    def with_references(self) -> list[str]:
        """The experiments in which some network is set beside the standard topologies."""
        return list(dict.fromkeys(row.label.experiment for row in self.rows if row.alone))

    def references_path(self, experiment: str) -> str:
        return f"results/references/{self.safe_names[experiment]}.json"

    def config_of(self, experiments: Collection[str]) -> dict[str, Any]:
        """A config with only these experiments, as plain values."""
        chosen = [each for name, each in self.experiments.items() if name in experiments]
        return {"experiments": as_given(chosen, self.folder)}

    def engine_as_given(self, row: Row) -> str:
        """Under `auto`, only the variants that ask for runs are simulations."""
        return (
            AUTO
            if AUTO in (row.networks.engines or self.experiments[row.label.experiment].engines)
            else row.case.engine
        )

    def config_for(self, rows: list[Row]) -> dict[str, Any]:
        """A config whose cases are these rows of one experiment, in their order.

        They must be all of its variants and algorithms, on some of its networks and by some of their engines.
        """
        [experiment] = self.config_of([rows[0].label.experiment])["experiments"]
        sharing: dict[int, list[Row]] = defaultdict(list)
        for row in rows:
            if row.label.variant == rows[0].label.variant:
                sharing[id(row.networks)].append(row)
        experiment["networks"] = [
            as_given(members[0].networks, self.folder)
            | {"engines": list(dict.fromkeys(self.engine_as_given(row) for row in members))}
            | {"sizes": list(dict.fromkeys(row.n for row in members if row.networks.topology))}
            for members in sharing.values()
        ]
        idle = ("title", "replication", "engines", "runs_per_job", *(() if rows[0].case.kind.sampled else SAMPLING))
        return {"experiments": [{key: value for key, value in experiment.items() if key not in idle}]}


DESIGN_FRAMES = ["results/ledgers/designs.parquet", "results/ledgers/design_links.parquet"]


def ledger_frames(ledger: str) -> list[str]:
    return [f"results/ledgers/{frame}.parquet" for frame in LEDGERS[ledger].frames]


def entry_cases(experiment: Experiment, entry: Networks) -> Iterator[tuple[Case, int]]:
    """Each with the position of its algorithm."""
    shared: dict[str, Any] = {"problem": experiment.problem}
    for keys in (Conditions, Goal, Endpoint):
        shared |= keys_of(keys, experiment)
    unsampled = {key: Goal.model_fields[key].default for key in SAMPLING}
    for source in entry.sources(experiment.weights if "weights" in experiment.model_fields_set else None):
        for position, algorithm in enumerate(experiment.algorithms):
            for engine in entry.engines or experiment.engines:
                name = "simulation" if engine == AUTO and experiment.asks_for_runs else engine
                own: dict[str, Any] = {"network": source, "algorithm": algorithm, "engine": name}
                case = Case.model_construct(set(experiment.model_fields_set), **own, **shared)
                yield case if case.kind.sampled else case.but(**unsampled), position


def family_names(entry: Networks, experiment: Experiment) -> tuple[str, str] | None:
    """For tables and for sentences. An option is added where the experiment has the family in several forms."""
    if not entry.topology:
        return None
    rivals = any(other.topology == entry.topology and other.options != entry.options for other in experiment.networks)
    options = entry.options.items() if rivals else ()
    return (
        " ".join([entry.topology, *(f"{key}={value}" for key, value in options)]),
        ", ".join([FAMILIES[entry.topology].label, *(f"{key} {value}" for key, value in options)]),
    )


def with_ranks(variant: list[Row], with_references: bool) -> Iterator[Row]:
    networks = {(row.label.topology, row.n) for row in variant}
    rivals = Counter(n for _, n in networks)
    alone = {row.n for row in variant if not row.case.network.topology}
    for row in variant:
        has_references = row.n in alone and not (row.label.varied or row.case.compares or row.case.tuned)
        has_references &= with_references and not (row.case.network.design or row.case.network.weights in OPTIMISED)
        yield replace(
            row, label=replace(row.label, ranked=has_references or rivals[row.n] >= MIN_RANKED), alone=has_references
        )


def with_places(rows: list[Row], experiment: str) -> Iterator[Row]:
    """A file is named ALGORITHM.ENGINE, or in a variant ALGORITHM.KEY_VALUE.ENGINE."""

    def own_name(label: Label) -> str:
        setting = label.variant.removeprefix(label.experiment).strip()
        return f"{label.algorithm_entry}.{setting}" if setting else label.algorithm_entry

    topologies = safe_names(row.label.topology for row in rows)
    names = safe_names(own_name(row.label) for row in rows)
    for row in rows:
        name = f"{names[own_name(row.label)]}.{row.case.engine}"
        yield replace(row, place=(experiment, topologies[row.label.topology], name))


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """Each name as a part of a path. Names that a file system or Snakemake might confuse get a number.

    >>> list(safe_names(["ring", "my $(net)", "My net", "../"]).values())
    ['ring', 'my_net', 'My_net_2', 'unnamed']
    """
    found: dict[str, str] = {}
    taken: set[str] = set()
    for name in dict.fromkeys(names):
        shortened = re.sub(r"[^\w.-]+", "_", name).encode()[:120].decode(errors="ignore")
        stem = shortened.strip("._-") or "unnamed"
        candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
        found[name] = next(each for each in candidates if identifier(each).casefold() not in taken)
        taken.add(identifier(found[name]).casefold())
    return found


def identifier(name: str) -> str:
    return re.sub(r"\W", "_", name)
