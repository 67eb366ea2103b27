"""What a sweep found: all that a table, a figure or the report is made from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from dsgd_transient.analysis.tables import TABLES, table_names
from dsgd_transient.errors import InputError
from dsgd_transient.trials.curves import indexed_by_step

if TYPE_CHECKING:
    from dsgd_transient.networks.network import Network


def stored_curves(case: Any) -> pd.DataFrame:
    return indexed_by_step(pd.read_parquet(case.curves))


def no_network(case: Any) -> "Network":
    raise InputError("these results were made without their networks. Use those of a sweep")


@dataclass(eq=False, repr=False)
class Results:
    """What `sweep` found: all that a table, a figure or the report is made from.

    Attributes
    ----------
    cases : DataFrame
        A row a case, in the config's order.
    tables : dict of DataFrame
        The tables that the workflow writes, by name.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> experiment = {"name": "a", "problem": dt.Ridge(), "networks": [dt.network("ring", 8)], "engines": ["exact"]}
    >>> results = dt.sweep({"experiments": [experiment]})
    >>> results.curves(results.cases.iloc[0]).index.name
    'step'
    """

    cases: pd.DataFrame
    """A row a case, in the config's order."""
    references: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The standard topologies, beside each network that stands alone."""
    extra: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The ledgers' tables, which do not come from the cases."""
    network_of: Callable[[Any], "Network"] = no_network
    curves_of: Callable[[Any], pd.DataFrame] = stored_curves

    def __repr__(self) -> str:
        return f"Results({len(self.cases)} cases; tables: {', '.join([*table_names(self.cases), *self.extra])})"

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that applies to these cases, by name."""
        return {name: TABLES[name].of(self.cases, self.references) for name in table_names(self.cases)} | self.extra

    def curves(self, case: Any) -> pd.DataFrame:
        """The errors of one row of `cases`, indexed by step, as `simulate` returns them."""
        return self.curves_of(case)

    def only(self, entries: str | Iterable[str]) -> "Results":
        """The results of some experiments, named as in the config."""
        names = [entries] if isinstance(entries, str) else list(entries)
        known = list(self.cases.entry.unique())
        for name in set(names) - set(known):
            raise InputError(f"there is no experiment {name!r}. Use {', '.join(known)}")
        references = self.references[self.references.entry.isin(names)] if len(self.references) else self.references
        return replace(self, cases=self.cases[self.cases.entry.isin(names)], references=references)
