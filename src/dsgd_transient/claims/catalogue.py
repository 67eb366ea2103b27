"""The ledgers, by their key in the config. A ledger's code is imported only when it is computed."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Ledger:
    module: str
    """It has `frames()`."""
    tables: tuple[str, ...]
    """The frames that are published as tables."""
    others: tuple[str, ...]
    """The frames that only a figure or the report reads."""
    seconds: float
    """Roughly, on one core."""

    @property
    def frames(self) -> tuple[str, ...]:
        return self.tables + self.others

    def compute(self) -> "dict[str, pd.DataFrame]":
        return import_module(self.module).frames()


LEDGERS = {
    "claims": Ledger("dsgd_transient.claims.ledger", ("claims", "claim_checks"), ("bounds",), seconds=17),
    "literature": Ledger("dsgd_transient.claims.literature", ("literature", "literature_times"), (), seconds=90),
    "cross_checks": Ledger("dsgd_transient.claims.cross_checks", ("cross_checks",), (), seconds=50),
}
