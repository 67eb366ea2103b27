"""The fitted powers of n that legends quote. They come from the table `orders`, so the two cannot differ."""

from dataclasses import dataclass

import pandas as pd

from dsgd_transient.analysis.fits import measured
from dsgd_transient.plots.view import View

FEWEST_SIZES = 3
"""Any two points lie on a power law."""


@dataclass(frozen=True, eq=False)
class FittedPower:
    words: str
    published: float
    cases: pd.DataFrame
    """Those it was fitted to."""


def fitted_power(view: View, cases: pd.DataFrame) -> FittedPower | None:
    """For one method on one topology: the fit of the engine that spans the widest range of sizes."""
    keys = ["experiment", "algorithm", "topology"]
    engines = [part for _, part in measured(cases).groupby("engine") if part.n.nunique() >= FEWEST_SIZES]
    if not engines or len(cases.drop_duplicates(keys)) > 1:
        return None
    widest = max(engines, key=lambda part: (part.n.max() / part.n.min(), part.exact.iloc[0]))
    case = widest.iloc[0]
    fit = view.table("orders").merge(widest[[*keys, "engine"]].head(1)).iloc[0]
    sign = "" if case.exact or case.sampled else r"{\approx}\,"
    return FittedPower(f"${sign}n^{{{fit.order:.1f}}}$", fit.published, widest)
