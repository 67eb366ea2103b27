"""Expand experiments into cases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsgd_transient.errors import InputError
from dsgd_transient.model.seeds import digest
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.config import Experiment, Networks
from dsgd_transient.pipeline.dependencies import checksum
from dsgd_transient.pipeline.validation import validated

VARIABLE = re.compile(r"problem\.(?!kind)\w+|step\.\w+|weights|gossip_rounds|threshold|runs")


@dataclass(frozen=True)
class Variant:
    """An experiment with one key of its `vary` set to one value, or the experiment itself."""

    experiment: Experiment
    name: str
    key: str = ""
    level: float | None = None
    """The value, if it has a place on an axis."""


def variants(experiment: Experiment, folder: Path, where: str) -> Iterator[Variant]:
    if not experiment.vary:
        yield Variant(experiment, experiment.name)
    for key, values in experiment.vary.items():
        if not VARIABLE.fullmatch(key):
            raise InputError(
                f"{where}.vary: {key!r} cannot be varied. Use problem.KEY, step.KEY, weights, gossip_rounds, "
                "threshold or runs"
            )
        section, _, leaf = key.rpartition(".")
        for value in values:
            settings = experiment.model_dump(exclude_none=True)
            # θ replaces a scale and an offset, where any other key joins its section.
            others = {} if leaf == "theta" else settings.get(section, {})
            settings |= {section: others | {leaf: value}} if section else {leaf: value}
            varied = validated(Experiment, settings, folder, f"{where}.vary.")
            yield Variant(varied, f"{experiment.name} {leaf}={value}", key, level(varied, section, leaf))


def level(experiment: Experiment, section: str, leaf: str) -> float | None:
    value = getattr(getattr(experiment, section) if section else experiment, leaf)
    if leaf == "curvatures":
        return max(value) / min(value)
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def cases(experiment: Experiment, entry: Networks, seed: int) -> Iterator[Case]:
    shared: dict[str, Any] = {
        key: getattr(experiment, key) for key in ("problem", "step", "gossip_rounds", "threshold")
    }
    for network in entry.sources(experiment.weights):
        for algorithm in experiment.algorithms:
            for engine in entry.engines or experiment.engines:
                sampling: dict[str, Any] = (
                    {"runs": experiment.runs, "max_steps": experiment.max_steps} if engine == "simulation" else {}
                )
                yield Case(seed=seed, network=network, algorithm=algorithm, engine=engine, **shared, **sampling)


def topology_label(entry: Networks, experiment: Experiment) -> str:
    """The family's name or the file's stem, with the option where the experiment has the family in several forms."""
    if path := entry.file or entry.matrix:
        return path.stem
    rivals = any(other.topology == entry.topology and other.options != entry.options for other in experiment.networks)
    return " ".join([str(entry.topology), *(f"{key}={value}" for key, value in entry.options.items() if rivals)])


def case_name(case: Case, topology: str, n: int) -> str:
    """A file name that says what the case is, and changes with any of its settings or of the user's files.

    Modification times would miss a file that is replaced by an older one.
    """
    words = case.problem.kind, case.algorithm_name, case.engine, topology, str(n)
    return "-".join(map(plain, words)) + "-" + digest(case.model_dump(mode="json"), *map(checksum, case.files))[:10]


def plain(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "_", text.lower())[:40]
