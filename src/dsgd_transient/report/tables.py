"""Gather the jobs' results, and derive every table from them."""

from pathlib import Path
from typing import Any

import pandas as pd

from dsgd_transient.analysis import comparisons, fits
from dsgd_transient.pipeline.storage import load_result

FACTS = ["step_scale", "step_offset", "heterogeneity", "noise", "data", "scaling"]


def collect(plan: dict[str, Any], curves: Path) -> pd.DataFrame:
    """One row a case: its place in the config, and its result."""
    paths = [curves / f"{row['case']}.parquet" for row in plan["rows"]]
    rows = [
        row | load_result(path) | {"curves": path.as_posix()} for row, path in zip(plan["rows"], paths, strict=True)
    ]
    for row in rows:
        row |= {key: float(row[key]) for key in fits.TIMES if row[key] is not None}  # Exact times pass 2⁶⁴.
    return pd.DataFrame(rows).astype(dict.fromkeys([*fits.TIMES, "level", "predicted"], float))


def collect_peers(cases: pd.DataFrame, folder: Path) -> pd.DataFrame:
    tables = [
        pd.read_parquet(folder / f"{case.case}.parquet").assign(experiment=case.experiment, algorithm=case.algorithm)
        for case in cases[cases.peers].itertuples()
    ]
    return pd.concat(tables) if tables else pd.DataFrame()


def derive(plan: dict[str, Any], cases: pd.DataFrame, peers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    joint = fits.joint_fits(cases)
    leading = cases.experiment[cases.study.isin(plan["figures"]["law"]["studies"])]
    tables = {
        "transient_times": cases[[*fits.SERIES, "topology", "weights", "n", "gap", *fits.TIMES, "status"]],
        "fits": fits.fits(cases),
        "joint_fits": joint,
        "headline": headline(joint[joint.experiment.isin(leading)]),
        "orders": fits.orders(cases),
        "setups": cases.filter([*fits.SERIES, "topology", "n", "problem", *FACTS, "curves"]),
        "agreement": comparisons.agreement(cases),
        "prediction": comparisons.prediction(cases),
        "sensitivity": comparisons.sensitivity(cases),
        "topologies": comparisons.topologies(cases, peers),
    }
    return {name: tables[name].reset_index(drop=True) for name in plan["tables"]}


def headline(joint: pd.DataFrame) -> pd.DataFrame:
    """The exact engine's fits on its largest sizes; and the simulation's plain fit, since all its sizes are small."""
    largest = joint.sizes == joint.groupby(fits.SERIES).sizes.transform("last")
    plain = (joint.sizes == "all") & (joint.constants == "one")
    return joint[largest.where(joint.engine == "exact", plain).astype(bool)]
