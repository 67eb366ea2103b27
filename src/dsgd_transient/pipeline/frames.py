"""Gather the finished tasks into `Results`."""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from dsgd_transient.analysis.comparisons import OWN_DATA, WORST_CASE
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.pipeline.plan import Comparison, Plan, Row, curves_path, frame_path, peers_path
from dsgd_transient.pipeline.storage import load_result
from dsgd_transient.report.results import Results

PLANNED_NUMBERS = ["level", "horizon", "step_scale", "step_offset", "step_power"]
MEASURED_NUMBERS = ["transient_time", "ci_low", "ci_high", "predicted", "heterogeneity", "noise"]
MEASURED_NUMBERS += ["from_heterogeneity", "from_hessians", "from_noise"]
TARGETS = {"slowest": WORST_CASE, "held": OWN_DATA, "": ""}
TEXTS = ["data", "scaling", "curves"]


def planned_cases(plan: Plan) -> pd.DataFrame:
    """The columns of `cases` that are known before anything runs."""
    rows = [plan.cases[row.case].setup | asdict(row.label) for row in plan.rows]
    return pd.DataFrame(rows).astype(dict.fromkeys(PLANNED_NUMBERS, float))


def load_results(plan: Plan, root: Path, entries: Collection[str], ledgers: Collection[str]) -> Results:
    """Of some experiments and ledgers, whose tasks must be finished."""

    @cache
    def columns_of(row: Row) -> dict[str, Any]:
        path = curves_path(row.case)
        return load_result(root / path) | asdict(row.label) | {"curves": path.as_posix()}

    def peers_of(comparison: Comparison) -> Iterator[dict[str, Any]]:
        for peer in json.loads((root / peers_path(comparison.name)).read_bytes()):
            label = comparison.members[peer["member"] or 0].label
            if "columns" not in peer:
                found = [columns_of(row) for row in comparison.rows if row.label.topology == label.topology]
            elif peer["member"] is not None:
                found = [peer["columns"] | asdict(label)]
            else:
                family = FAMILIES[peer["columns"]["family"]]
                # A user's file may have a family's name.
                taken = any(row.label.topology == family.name for row in comparison.rows)
                names = {"topology": "standard " * taken + family.name, "topology_label": family.label}
                found = [peer["columns"] | asdict(label) | names]
            yield from (columns | {"targets": TARGETS[peer["targets"]]} for columns in found)

    def network_of(row: Any) -> Any:
        from dsgd_transient.pipeline.case import NetworkSource

        settings = plan.cases[Path(row.curves).stem].settings
        return NetworkSource.model_validate(settings["network"]).build(settings["seed"])

    cases = frame([columns_of(row) for row in plan.rows if row.label.entry in entries])
    peers = [peer for each in plan.comparisons if each.rows[0].label.entry in entries for peer in peers_of(each)]
    paths = [frame_path(name) for ledger in ledgers for name in plan.ledgers[ledger]]
    return Results(
        cases,
        frame(peers) if peers else cases.iloc[:0].assign(targets=""),
        {path.stem: pd.read_parquet(root / path) for path in paths},
        network_of,
        lambda row: pd.read_parquet(root / row.curves),
    )


def frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    def filled(row: dict[str, Any]) -> dict[str, Any]:
        """Exact transient times pass 2⁶⁴, so even those are floats."""
        numbers = {key: row.get(key) for key in PLANNED_NUMBERS + MEASURED_NUMBERS}
        floats = {key: float("nan" if value is None else value) for key, value in numbers.items()}
        return row | floats | {key: row.get(key, "") for key in TEXTS}

    return pd.DataFrame(map(filled, rows))
