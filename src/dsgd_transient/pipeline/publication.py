"""The files that some of a study's experiments call for. Every name follows from the config alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd
import yaml

from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.pipeline.config import as_given, path_from
from dsgd_transient.pipeline.frames import planned_cases
from dsgd_transient.pipeline.sources import as_json
from dsgd_transient.pipeline.study import Study, ledger_frames
from dsgd_transient.plots.catalogue import FIGURES, PlannedFigure, planned_figures
from dsgd_transient.report.catalogue import CASE_TABLES, FIT_TABLES, REPORT_FILES, table_names
from dsgd_transient.report.formats import SUFFIXES


@dataclass(frozen=True)
class Publication:
    """The tables, the figures and the report of some `experiments` and `ledgers`, in one `folder`."""

    study: Study
    folder: str
    experiments: list[str]
    ledgers: list[str]

    @property
    def config(self) -> dict[str, Any]:
        return self.study.config_of(self.experiments) | dict.fromkeys(self.ledgers, True)

    @property
    def styled_config(self) -> dict[str, Any]:
        return self.config | {"seed": self.study.config.seed, "figures": as_given(self.study.config.figures)}

    @property
    def config_text(self) -> str:
        """For the report: a valid config with the defaults filled in, which stays the same when the study is moved."""
        shown = without_none(as_json(self.study.config, partial(path_from, self.study.folder)))
        return yaml.safe_dump(shown, sort_keys=False, allow_unicode=True, default_flow_style=None)

    @property
    def curves(self) -> list[str]:
        return [row.curves for row in self.study.rows_of(self.experiments)]

    @property
    def peers(self) -> list[str]:
        return [self.study.peers_path(name) for name in self.study.with_peers if name in self.experiments]

    @property
    def inputs(self) -> dict[str, list[str]]:
        """What `load_results` reads."""
        frames = [path for ledger in self.ledgers for path in ledger_frames(ledger)]
        return {"curves": self.curves, "peers": self.peers, "ledgers": frames}

    @property
    def cases(self) -> str:
        """The table of cases with all its columns, for the other tables to be derived from."""
        return self.folder.replace("figures", "results", 1) + "/cases.json"

    @cached_property
    def planned(self) -> pd.DataFrame:
        return planned_cases(self.study, self.experiments)

    @property
    def case_tables(self) -> list[str]:
        return self.table_files(CASE_TABLES)

    @property
    def fit_tables(self) -> list[str]:
        return self.table_files(FIT_TABLES)

    @cached_property
    def comparison_tables(self) -> list[str]:
        return self.table_files(name for name in table_names(self.planned) if name not in CASE_TABLES + FIT_TABLES)

    def ledger_tables(self, ledger: str) -> list[str]:
        return self.table_files(LEDGERS[ledger].tables)

    @property
    def tables(self) -> list[str]:
        of_ledgers = [path for ledger in self.ledgers for path in self.ledger_tables(ledger)]
        return [*self.case_tables, *self.fit_tables, *self.comparison_tables, *of_ledgers]

    def table_files(self, names: Iterable[str]) -> list[str]:
        return [f"{self.folder}/{name}{suffix}" for name in names for suffix in SUFFIXES]

    @cached_property
    def figures(self) -> dict[str, PlannedFigure]:
        """By name, in the order of the report."""
        return {each.name: each for each in planned_figures(self.planned, **dict.fromkeys(self.ledgers, True))}

    def shown_in(self, figure: str) -> "Publication":
        """The part that one figure is drawn from."""
        planned = self.figures[figure]
        ledgers = [name for name in self.ledgers if name == FIGURES[planned.kind].ledger]
        return replace(self, experiments=list(planned.entries), ledgers=ledgers)

    @property
    def pictures(self) -> list[str]:
        return [f"{self.folder}/{name}{suffix}" for name in self.figures for suffix in (".png", ".pdf")]

    @property
    def report(self) -> list[str]:
        return [f"{self.folder}/{name}" for name in REPORT_FILES]

    @property
    def files(self) -> list[str]:
        return [*self.tables, *self.pictures, *self.report] if self.experiments else []


def without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_none(each) for key, each in value.items() if each is not None}
    return list(map(without_none, value)) if isinstance(value, list) else value
