"""Every engine, by name. An engine's code is imported only when it is used."""

import math
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from dsgd_transient.errors import InputError
from dsgd_transient.trials.estimates import Goal

if TYPE_CHECKING:
    from dsgd_transient.engines.protocol import Engine
    from dsgd_transient.trials.trial import Trial


@dataclass(frozen=True)
class EngineKind:
    name: str
    adjective: str
    """For its values, in legends and sentences."""
    sampled: bool = False
    """Its values have intervals, and depend on `runs`."""
    exact: bool = False
    """Its values can serve as the truth."""

    @property
    def module(self) -> str:
        return f"dsgd_transient.engines.{self.name}.engine"

    def load(self) -> "Engine":
        return import_module(self.module).ENGINE


ENGINES = {
    kind.name: kind
    for kind in (
        EngineKind("simulation", "simulated", sampled=True),
        EngineKind("exact", "exact", exact=True),
        EngineKind("approximate", "approximate"),
    )
}


def engine_named(name: str) -> "Engine":
    if not isinstance(name, str) or name not in ENGINES:
        raise InputError(f"there is no engine {name!r}. Use {', '.join(ENGINES)}")
    return ENGINES[name].load()


def suited_engine(trial: "Trial", goal: Goal | None = None, most_operations: float = math.inf) -> EngineKind:
    """The exact engine if it suits the trial and is affordable, or else the approximate one, or else the simulation."""
    for kind in ENGINES.values():
        if kind.sampled or not (engine := kind.load()).suits(trial):
            continue
        if math.isinf(most_operations) or engine.operations(trial, goal or Goal()) <= most_operations:
            return kind
    return ENGINES["simulation"]
