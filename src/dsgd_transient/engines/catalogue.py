"""Every engine, by name. An engine's code is imported only when it is used."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from dsgd_transient.errors import InputError

if TYPE_CHECKING:
    from dsgd_transient.engines.protocol import Engine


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


AUTO = "auto"
"""In place of an engine's name, it leaves the choice to `engines.choice`."""


def engine_named(name: str) -> "Engine":
    if not isinstance(name, str) or name not in ENGINES:
        raise InputError(f"there is no engine {name!r}. Use {', '.join(ENGINES)}")
    return ENGINES[name].load()
