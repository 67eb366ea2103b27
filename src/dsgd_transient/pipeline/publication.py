"""The files that some of a study's experiments call for. Every name follows from the config alone."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from dsgd_transient.analysis.comparisons import OUTCOMES, OWN_DATA, WORST_CASE, timed
from dsgd_transient.analysis.fits import has_joint_fit
from dsgd_transient.analysis.results import Results
from dsgd_transient.analysis.tables import CASE_TABLES, FIT_TABLES, table_names
from dsgd_transient.analysis.verdict import candidates
from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.pipeline.columns import planned_columns
from dsgd_transient.pipeline.config import as_given, path_from
from dsgd_transient.pipeline.provenance import as_json
from dsgd_transient.pipeline.references import contests, members_of
from dsgd_transient.pipeline.store import load_result
from dsgd_transient.pipeline.study import DESIGN_FRAMES, Row, Study, ledger_frames
from dsgd_transient.plots.catalogue import FIGURES, PlannedFigure, planned_figures
from dsgd_transient.report.extensions import extensions_of
from dsgd_transient.report.formats import SUFFIXES
from dsgd_transient.seeds import digest
from dsgd_transient.trials.curves import indexed_by_step

NUMBERS = ["level", "horizon", "step_scale", "step_offset", "step_power", "transient_time", "ci_low", "ci_high"]
NUMBERS += ["budget", "target", *OUTCOMES, *(f"sgd_{name}" for name in OUTCOMES)]
NUMBERS += ["predicted", "heterogeneity", "noise", "from_heterogeneity", "from_hessians", "from_noise"]
TEXTS = ["sgd_status", "sgd_note", "data", "scaling", "curves"]
PAGE, VERDICT, FINDINGS = "report.html", "verdict.md", "findings.md"
TARGETS = {"slowest": WORST_CASE, "held": OWN_DATA, "": ""}

Record = dict[str, Any]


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
    def references(self) -> list[str]:
        return [self.study.references_path(name) for name in self.study.with_references if name in self.experiments]

    @property
    def inputs(self) -> dict[str, list[str]]:
        """What `load_results` reads."""
        frames = [path for ledger in self.ledgers for path in ledger_frames(ledger)]
        frames += DESIGN_FRAMES * bool(self.designed)
        return {"curves": self.curves, "references": self.references, "ledgers": frames}

    @property
    def designed(self) -> list[str]:
        """The experiments that have a design."""
        rows = self.study.rows_of(self.experiments)
        return list(dict.fromkeys(row.label.experiment for row in rows if row.label.designed))

    @property
    def design_files(self) -> list[str]:
        """Their table, and the files of those that the config asks for. One job writes them all, into figures/."""
        if not self.designed or self.folder != "figures":
            return []
        asked = {name: row.case.network for name, row in self.study.designs.items() if row.case.network.design}
        matrices = [f"figures/{name}.matrix.csv" for name in asked]
        links = [f"figures/{name}.links.csv" for name, source in asked.items() if source.add_links]
        return [*self.table_files(["designs"]), *matrices, *links]

    @property
    def cases(self) -> str:
        """The table of cases with all its columns, for the other tables to be derived from."""
        return self.folder.replace("figures", "results", 1) + "/cases.json"

    @cached_property
    def planned(self) -> pd.DataFrame:
        return planned_cases(self.study, self.experiments)

    @property
    def case_tables(self) -> list[str]:
        return self.table_files(name for name in table_names(self.planned) if name in CASE_TABLES)

    @property
    def fit_tables(self) -> list[str]:
        return self.table_files(name for name in table_names(self.planned) if name in FIT_TABLES)

    @cached_property
    def comparison_tables(self) -> list[str]:
        return self.table_files(name for name in table_names(self.planned) if name not in CASE_TABLES + FIT_TABLES)

    def ledger_tables(self, ledger: str) -> list[str]:
        return self.table_files(LEDGERS[ledger].tables)

    @property
    def tables(self) -> list[str]:
        of_ledgers = [path for ledger in self.ledgers for path in self.ledger_tables(ledger)]
        return [*self.case_tables, *self.fit_tables, *self.comparison_tables, *self.design_files, *of_ledgers]

    def table_files(self, names: Iterable[str]) -> list[str]:
        return [f"{self.folder}/{name}{suffix}" for name in names for suffix in SUFFIXES]

    @cached_property
    def figures(self) -> dict[str, PlannedFigure]:
        """By name, in the order of the report."""
        return {each.name: each for each in planned_figures(self.planned, self.ledgers)}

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
        """The page; and for the README and the manual, its verdict and its extensions, where it has them."""
        names = {
            PAGE: True,
            VERDICT: has_joint_fit(candidates(timed(self.planned))),
            FINDINGS: self.folder == "figures" and extensions_of(self.digests),
        }
        return [f"{self.folder}/{name}" for name, applies in names.items() if applies]

    @property
    def digests(self) -> dict[str, str]:
        """Of each experiment's settings, but for its seed."""
        experiments = (self.study.experiments[name] for name in self.experiments)
        return {each.name: digest(as_json(as_given(each) | {"seed": 0}, str))[:8] for each in experiments}

    @property
    def files(self) -> list[str]:
        return [*self.tables, *self.pictures, *self.report] if self.experiments else []


def without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_none(each) for key, each in value.items() if each is not None}
    return list(map(without_none, value)) if isinstance(value, list) else value


def planned_cases(study: Study, experiments: Collection[str]) -> pd.DataFrame:
    """The columns of `cases` that decide which tables and figures there are. They are known before anything runs."""
    rows = study.rows_of(experiments)
    records = [planned_columns(row.case, study.networks) | row.label.columns | {"n": row.n} for row in rows]
    return pd.DataFrame(records).astype(dict.fromkeys(["level", "step_power", "budget", "target"], float))


def gathered(
    study: Study, curves: Sequence[str], references: Sequence[str], root: Path = Path()
) -> dict[str, list[Record]]:
    """The records of the `cases` and of their `references`, from each row's curves and each experiment's file of
    references."""
    cases = {
        row: load_result(root / path) | row.label.columns | {"curves": str(path)}
        for row, path in zip(study.rows, curves, strict=True)
    }
    measured = [contest for path in references for contest in json.loads((root / path).read_bytes())]
    pairs = zip(contests(study.rows), measured, strict=True)
    return {
        "cases": list(cases.values()),
        "references": [record for contest, found in pairs for record in reference_records(contest, found, cases)],
    }


def reference_records(contest: list[Row], found: list[Record], cases: dict[Row, Record]) -> Iterator[Record]:
    for reference in found:
        label = members_of(contest)[reference["member"] or 0].label
        if "columns" not in reference:
            records = [cases[row] for row in contest if row.label.topology == label.topology]
        elif reference["member"] is not None:
            records = [reference["columns"] | label.columns]
        else:
            family = FAMILIES[reference["columns"]["family"]]
            # A user's file may have a family's name.
            taken = any(row.label.topology == family.name for row in contest)
            names = {"topology": "standard " * taken + family.name, "topology_label": family.label}
            records = [reference["columns"] | label.columns | names]
        yield from (record | {"targets": TARGETS[reference["targets"]]} for record in records)


def frames_of(records: dict[str, list[Record]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases and their references."""
    cases = frame(records["cases"])
    return cases, frame(records["references"]) if records["references"] else cases.iloc[:0].assign(targets="")


def load_results(
    study: Study, curves: Sequence[str], references: Sequence[str], ledgers: Iterable[str], root: Path = Path()
) -> Results:
    """`ledgers` are the Parquet files of the ledgers' frames. All paths start from `root`."""
    case_of = {str(path): row.case for row, path in zip(study.rows, curves, strict=True)}
    return Results(
        *frames_of(gathered(study, curves, references, root)),
        {Path(path).stem: pd.read_parquet(root / path) for path in ledgers},
        lambda row: study.networks.of(case_of[row.curves]),
        lambda row: indexed_by_step(pd.read_parquet(root / row.curves)),
    )


def frame(records: list[Record]) -> pd.DataFrame:
    def filled(record: Record) -> Record:
        """Exact transient times pass 2⁶⁴, so even those are floats."""
        floats = {key: float("nan" if record.get(key) is None else record[key]) for key in NUMBERS}
        return record | floats | {key: record.get(key, "") for key in TEXTS}

    return pd.DataFrame(map(filled, records))
