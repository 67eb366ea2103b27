"""Gather a study's files into `Results`, and say beforehand which tables and figures they will make."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dsgd_transient.analysis.comparisons import OWN_DATA, WORST_CASE
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.pipeline.columns import planned_columns
from dsgd_transient.pipeline.peers import contests, members_of
from dsgd_transient.pipeline.storage import load_result
from dsgd_transient.pipeline.study import Row, Study
from dsgd_transient.report.results import Results

NUMBERS = ["level", "horizon", "step_scale", "step_offset", "step_power", "transient_time", "ci_low", "ci_high"]
NUMBERS += ["predicted", "heterogeneity", "noise", "from_heterogeneity", "from_hessians", "from_noise"]
TEXTS = ["data", "scaling", "curves"]
TARGETS = {"slowest": WORST_CASE, "held": OWN_DATA, "": ""}

Record = dict[str, Any]


def planned_cases(study: Study, experiments: Collection[str]) -> pd.DataFrame:
    """The columns of `cases` that decide which tables and figures there are. They are known before anything runs."""
    rows = study.rows_of(experiments)
    records = [planned_columns(row.case, study.networks) | asdict(row.label) | {"n": row.n} for row in rows]
    return pd.DataFrame(records).astype({"level": float, "step_power": float})


def gathered(study: Study, curves: Sequence[str], peers: Sequence[str], root: Path = Path()) -> dict[str, list[Record]]:
    """The records of the `cases` and of their `peers`, from each row's curves and each experiment's file of peers."""
    cases = {
        row: load_result(root / path) | asdict(row.label) | {"curves": str(path)}
        for row, path in zip(study.rows, curves, strict=True)
    }
    measured = [contest for path in peers for contest in json.loads((root / path).read_bytes())]
    pairs = zip(contests(study.rows), measured, strict=True)
    return {
        "cases": list(cases.values()),
        "peers": [record for contest, found in pairs for record in peer_records(contest, found, cases)],
    }


def peer_records(contest: list[Row], found: list[Record], cases: dict[Row, Record]) -> Iterator[Record]:
    for peer in found:
        label = members_of(contest)[peer["member"] or 0].label
        if "columns" not in peer:
            records = [cases[row] for row in contest if row.label.topology == label.topology]
        elif peer["member"] is not None:
            records = [peer["columns"] | asdict(label)]
        else:
            family = FAMILIES[peer["columns"]["family"]]
            # A user's file may have a family's name.
            taken = any(row.label.topology == family.name for row in contest)
            names = {"topology": "standard " * taken + family.name, "topology_label": family.label}
            records = [peer["columns"] | asdict(label) | names]
        yield from (record | {"targets": TARGETS[peer["targets"]]} for record in records)


def frames_of(records: dict[str, list[Record]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases and their peers."""
    cases = frame(records["cases"])
    return cases, frame(records["peers"]) if records["peers"] else cases.iloc[:0].assign(targets="")


def load_results(
    study: Study, curves: Sequence[str], peers: Sequence[str], ledgers: Iterable[str], root: Path = Path()
) -> Results:
    """`ledgers` are the Parquet files of the ledgers' frames. All paths start from `root`."""
    case_of = {str(path): row.case for row, path in zip(study.rows, curves, strict=True)}
    return Results(
        *frames_of(gathered(study, curves, peers, root)),
        {Path(path).stem: pd.read_parquet(root / path) for path in ledgers},
        lambda row: study.networks.of(case_of[row.curves]),
        lambda row: pd.read_parquet(root / row.curves),
    )


def frame(records: list[Record]) -> pd.DataFrame:
    def filled(record: Record) -> Record:
        """Exact transient times pass 2⁶⁴, so even those are floats."""
        floats = {key: float("nan" if record.get(key) is None else record[key]) for key in NUMBERS}
        return record | floats | {key: record.get(key, "") for key in TEXTS}

    return pd.DataFrame(map(filled, records))
