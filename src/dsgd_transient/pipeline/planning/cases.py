"""Expand a config into cases."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dsgd_transient.errors import InputError
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.trial import Conditions
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.networks.network import Network
from dsgd_transient.pipeline.case import Case, keys_of
from dsgd_transient.pipeline.config import Config, Experiment, Networks
from dsgd_transient.pipeline.context import RecentNetworks
from dsgd_transient.pipeline.plan import Label
from dsgd_transient.pipeline.variants import Variant, variants

MAX_CASES = 20_000
MIN_RANKED = 4
"""An experiment with this many topologies at one size is a comparison of topologies."""
SAMPLING = ("runs", "precision", "max_steps")


@dataclass(frozen=True)
class Placed:
    """A case, at its place in the config."""

    case: Case
    label: Label
    n: int
    where: str
    """For a message."""
    runs_per_job: int | None
    alone: bool = False
    """Its network is a file, or its experiment's only one, and so gets the standard topologies beside it."""


def placed_cases(config: Config, folder: Path, networks: RecentNetworks) -> Iterator[Placed]:
    total = sum(experiment.case_count for experiment in config.experiments)
    if total > MAX_CASES:
        raise InputError(f"experiments: there are {total:,} cases, and the limit is {MAX_CASES:,}. Split the config")
    names: set[str] = set()
    for index, experiment in enumerate(config.experiments):
        where = f"experiments[{index}]"
        if "seed" not in experiment.model_fields_set:
            experiment = experiment.model_copy(update={"seed": config.seed})
        for variant in variants(experiment, folder, where):
            if variant.name in names:
                raise InputError(f"experiments: {variant.name!r} appears twice once vary is expanded. Rename one")
            names.add(variant.name)
            yield from with_ranks(list(variant_cases(variant, experiment, where, networks)))


def variant_cases(variant: Variant, unvaried: Experiment, where: str, networks: RecentNetworks) -> Iterator[Placed]:
    experiment, seen = variant.experiment, set()
    place = variant.name, experiment.name, experiment.title, variant.key, variant.level, variant.setting
    names = [
        (algorithm.title, algorithm.legend, original.title, variant.spares(original))
        for algorithm, original in zip(experiment.algorithms, unvaried.algorithms, strict=True)
    ]
    for index, entry in enumerate(experiment.networks):
        for case, position in entry_cases(experiment, entry):
            with located(f"{where}.networks[{index}]"):
                network = networks.of(case)
                topology, words = topology_names(entry, experiment, network)
                if (key := (position, case.engine, topology, network.n)) in seen:
                    raise InputError(f"{topology} with {network.n} agents appears twice. Remove or rename one")
            seen.add(key)
            label = Label(*place, *names[position], topology, words)
            described = f"{where} ({variant.name}, {topology}, n = {network.n})"
            yield Placed(case, label, network.n, described, experiment.runs_per_job)


def entry_cases(experiment: Experiment, entry: Networks) -> Iterator[tuple[Case, int]]:
    """Each with the position of its algorithm."""
    shared: dict[str, Any] = (
        keys_of(Conditions, experiment) | keys_of(Goal, experiment) | {"problem": experiment.problem}
    )
    unsampled = {key: Goal.model_fields[key].default for key in SAMPLING}
    for source in entry.sources(experiment.weights):
        for position, algorithm in enumerate(experiment.algorithms):
            for engine in entry.engines or experiment.engines:
                case = Case.model_construct(network=source, algorithm=algorithm, engine=engine, **shared)
                yield case if case.kind.sampled else case.but(**unsampled), position


def topology_names(entry: Networks, experiment: Experiment, network: Network) -> tuple[str, str]:
    """For tables and for sentences. An option is added where the experiment has the family in several forms."""
    if not entry.topology:
        return network.topology, network.topology
    rivals = any(other.topology == entry.topology and other.options != entry.options for other in experiment.networks)
    options = entry.options.items() if rivals else ()
    return (
        " ".join([entry.topology, *(f"{key}={value}" for key, value in options)]),
        ", ".join([FAMILIES[entry.topology].label, *(f"{key} {value}" for key, value in options)]),
    )


def with_ranks(variant: list[Placed]) -> Iterator[Placed]:
    networks = {(each.label.topology, each.n) for each in variant}
    rivals = Counter(n for _, n in networks)
    alone = {each.n for each in variant if len(networks) == 1 or not each.case.network.topology}
    for each in variant:
        has_peers = each.n in alone and not each.label.varied
        label = replace(each.label, ranked=has_peers or rivals[each.n] >= MIN_RANKED)
        yield replace(each, label=label, alone=has_peers)


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
