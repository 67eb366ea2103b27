"""How transient times are drawn, so that a reader sees which engine found each."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import TIMES, measured
from dsgd_transient.plots.legends import add_entry
from dsgd_transient.plots.series import Series
from dsgd_transient.plots.view import View, best
from dsgd_transient.plots.words import STATUSES

THEORY: dict[str, Any] = {"color": "0.5", "linewidth": 0.7, "zorder": 1}
KEY: dict[str, Any] = {"color": "0.3", "marker": "o"}
"""The mark by which a legend explains an engine."""


def draw_times(ax: Axes, series: Series, x: pd.Series, unit: Any = 1.0, label: str = "", joined: bool = True) -> None:
    """Transient times in multiples of `unit`: a line through those computed, and intervals on those simulated.

    A computed value gets a marker only where there is no simulated one.
    """
    add_entry(ax, label or series.label, linestyle="", color=series.colour, marker=series.marker)
    cases = measured(series.cases.assign(x=x, unit=unit)).dropna(subset=["x", "unit"]).sort_values("x", kind="stable")
    simulated = cases[cases.sampled]
    for adjective, computed in cases[~cases.sampled].groupby("adjective", sort=False):
        marks = computed_marks(computed.exact.iloc[0], joined)
        alone = list(~computed.x.isin(simulated.x))
        ax.plot(computed.x, computed.transient_time / computed.unit, markevery=alone, **series.look, **marks)
        add_entry(ax, str(adjective), explains=True, **KEY, **marks)
    if len(simulated):
        draw_simulated(ax, series, simulated, joined and len(simulated) == len(cases))


def draw_simulated(ax: Axes, series: Series, cases: pd.DataFrame, joined: bool) -> None:
    value, low, high = (cases[name].to_numpy() / cases.unit.to_numpy() for name in TIMES)
    bounded = np.isfinite(high)
    ax.vlines(cases.x, low, np.where(bounded, high, value), color=series.colour, linewidth=0.8)
    if not bounded.all():
        arrow: dict[str, Any] = {"marker": r"$\uparrow$", "markersize": 12, "markeredgewidth": 0, "linestyle": ""}
        ax.plot(cases.x[~bounded], value[~bounded], color=series.colour, **arrow)
    # With no computed line to follow, a hairline guides the eye.
    hairline: dict[str, Any] = series.look | {"linewidth": 0.5, "linestyle": "-" if joined else ""}
    ax.plot(cases.x, value, zorder=3, **hairline)
    add_entry(ax, f"{cases.adjective.iloc[0]}, 95% interval", explains=True, linestyle="", **KEY)


def computed_marks(exact: bool, joined: bool) -> dict[str, Any]:
    """Exact values are hollow, on a solid line. Approximate ones are half filled, on a dashed line."""
    if exact:
        return {"linestyle": "-" if joined else "", "markerfacecolor": "white" if joined else "none"}
    return {"linestyle": (0, (3, 1.5)) if joined else "", "fillstyle": "bottom", "markerfacecoloralt": "white"}


def note_missing(view: View, ax: Axes) -> None:
    """Say under the title how many cases have no place on a logarithmic axis, and why."""
    statuses = best(view.cases).status
    counts = statuses[statuses != "ok"].value_counts(sort=False)
    if len(counts):
        reasons = ", ".join(f"{STATUSES[str(status)]} ({cases})" for status, cases in counts.items())
        ax.set_title(f"{ax.get_title()}\nNot drawn: {reasons}".lstrip())


def draw_guide(ax: Axes, x: Any, y: Any, label: str, **look: Any) -> None:
    """Theory, as a thin line under the points."""
    look = THEORY | look
    ax.plot(x, y, **look)
    add_entry(ax, label, explains=True, **look)
