"""Every table that is derived from the cases, in the order of the report."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from dsgd_transient.analysis import comparisons, fits
from dsgd_transient.analysis.comparisons import agreement
from dsgd_transient.analysis.fits import CASE, SERIES, TIMES
from dsgd_transient.trials.trial import Conditions

RESULT = [*SERIES, "topology", "weights", "n", "gap", *TIMES, "status", "note", "metric", "messages", "bits"]
SETUP = [*SERIES, "topology", "n", "problem", "step_scale", "step_offset", "heterogeneity", "noise", "data", "scaling"]


CASE_TABLES = ("transient_times", "setups")
FIT_TABLES = ("ratios", "headline", "joint_fits", "fits", "orders")
"""The other tables compare cases."""


SETUP += ["curves", *dict.fromkeys(["step", "metric", "threshold", *Conditions.model_fields]), "tuned"]


@dataclass(frozen=True)
class TableKind:
    name: str
    caption: str
    derive: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]
    """From the cases and their references."""
    applies: Callable[[pd.DataFrame], bool] = lambda planned: True
    """From what is known of the cases before they are run."""
    rows: Callable[[pd.DataFrame], pd.DataFrame] = comparisons.timed
    """The cases that it is about. Without any, there is no such table."""

    def of(self, cases: pd.DataFrame, references: pd.DataFrame) -> pd.DataFrame:
        return self.derive(self.rows(cases), references).reset_index(drop=True)


def leading(cases: pd.DataFrame) -> pd.DataFrame:
    """The experiments that only grow a few fixed symmetric networks, or all if there is none."""
    entries = cases.groupby("entry")
    plain = (cases.varied == "") & (entries.algorithm.transform("nunique") == 1)
    plain &= entries.modal.transform("all") & ~entries.ranked.transform("any") & ~cases.tuned
    return cases[plain] if plain.any() else cases


TABLES = {
    table.name: table
    for table in (
        TableKind("transient_times", "Every transient time", lambda cases, _: cases[RESULT]),
        TableKind(
            "ratios",
            "The range of K_T·gap²/n on each topology, and its value on the largest network",
            lambda cases, _: fits.ratios(cases),
            applies=fits.has_several_sizes,
        ),
        TableKind(
            "headline",
            "The leading fits of K_T = constant·n^a/gap^b over several topologies",
            lambda cases, _: fits.headline(fits.joint_fits(leading(cases))),
            applies=lambda planned: fits.has_joint_fit(leading(planned)),
        ),
        TableKind(
            "joint_fits",
            "All fits over several topologies",
            lambda cases, _: fits.joint_fits(cases),
            applies=fits.has_joint_fit,
        ),
        TableKind(
            "fits",
            "On each topology, the slope of log K_T against log n/gap², and the constant at slope 1",
            lambda cases, _: fits.fits(cases),
            applies=fits.has_several_sizes,
        ),
        TableKind(
            "orders",
            "The power of n in K_T, beside that of the algorithm's published order over the same sizes",
            lambda cases, _: fits.orders(cases),
            applies=fits.has_several_sizes,
        ),
        TableKind(
            "topologies",
            "Networks of equal size, quickest first",
            comparisons.topologies,
            applies=lambda planned: planned.ranked.any(),
        ),
        TableKind(
            "sensitivity",
            "K_T against each varied setting",
            lambda cases, _: comparisons.sensitivity(cases),
            applies=lambda planned: planned.level.notna().any(),
        ),
        TableKind(
            "comparison",
            "Each method's step, its error at the budget, and its cost to the target",
            lambda cases, _: comparisons.methods(cases),
            rows=comparisons.compared,
        ),
        TableKind(
            "agreement",
            "The cases that two engines measured",
            lambda cases, _: agreement(cases),
            applies=lambda planned: planned.duplicated(CASE).any(),
        ),
        TableKind(
            "prediction",
            "Measured transient times beside the closed form",
            lambda cases, _: comparisons.prediction(cases),
            applies=lambda planned: (planned.modal & (planned.step_power == 1)).any(),
        ),
        TableKind(
            "setups",
            "Each case's step size, heterogeneity, noise and stored curves",
            lambda cases, _: cases[SETUP],
            rows=lambda cases: cases,
        ),
    )
}


def table_names(planned_cases: pd.DataFrame) -> list[str]:
    return [name for name, table in TABLES.items() if len(rows := table.rows(planned_cases)) and table.applies(rows)]
