"""Split a panel's cases into series, name them by what tells them apart, and draw their transient times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import TIMES, measured
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.plots.legends import EXPLAINS, add_entry
from dsgd_transient.plots.view import View, best
from dsgd_transient.plots.words import STATUSES

# Paul Tol's muted scheme, which colour-blind readers can tell apart, and two darker colours after it.
COLOURS = ["#332288", "#CC6677", "#44AA99", "#DDAA33", "#882255", "#66AADD", "#117733", "#AA4499", "#999933"]
COLOURS += ["#663300", "#555555"]
MARKERS = "osD^vPX<>ph*"
THEORY: dict[str, Any] = {"color": "0.5", "linewidth": 0.7, "zorder": 1}
TRAITS = ("experiment", "algorithm", "topology", "n", "metric")
"""What can tell cases apart. Each has a column TRAIT_words."""


@dataclass(frozen=True, eq=False)
class Series:
    cases: pd.DataFrame
    label: str
    colour: Any
    marker: str

    @property
    def look(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker}


def differing(cases: pd.DataFrame, traits: tuple[str, ...]) -> list[str]:
    return [trait for trait in traits if cases[f"{trait}_words"].nunique() > 1]


def series_of(view: View, ax: Axes, traits: tuple[str, ...], usual: str = "topology") -> list[Series]:
    """One series for each combination of `traits`. Those that differ make the labels, and the others the title."""
    apart = differing(view.cases, traits) or [usual]
    set_title(view, ax, [trait for trait in traits if trait not in apart])
    columns = [f"{trait}_words" for trait in apart]
    return [
        Series(cases, ", ".join(map(str, key)), *look_of(view, cases.iloc[0], apart))
        for key, cases in view.cases.groupby(columns, sort=False)
    ]


def set_title(view: View, ax: Axes, shared: list[str]) -> None:
    """Name the `shared` traits. The legend names the metric, unless it changes from panel to panel."""
    if len(view.cases):
        named = [trait for trait in shared if trait != "metric" or view.whole.metric.nunique() > 1]
        ax.set_title(", ".join(filter(None, (view.cases[f"{trait}_words"].iloc[0] for trait in named))))


def look_of(view: View, case: pd.Series, apart: list[str]) -> tuple[Any, str]:
    """A topology has its own marker everywhere, and its own colour unless something else needs the colours."""
    colour, marker = topology_look(view, case)
    one_size_each = "topology" in apart and view.cases.groupby("topology").n.nunique().max() == 1
    told_by_topology = ("topology", "n") if one_size_each else ("topology",)
    if others := [f"{trait}_words" for trait in apart if trait not in told_by_topology]:
        combinations = list(dict.fromkeys(zip(*(view.whole[column] for column in others), strict=True)))
        place = combinations.index(tuple(case[others]))
        colour = COLOURS[place % len(COLOURS)]
        marker = marker if "topology" in apart else MARKERS[place % len(MARKERS)]
    return colour, marker


def topology_look(view: View, case: Any) -> tuple[Any, str]:
    """A user's own networks are black. They, and a family's second form, take markers in turn."""
    forms = list(dict.fromkeys([*view.whole.topology[view.whole.family == case.family], case.topology]))
    place = forms.index(case.topology)
    if not case.family:
        return "black", MARKERS[::-1][place % len(MARKERS)]
    family = FAMILIES[case.family]
    markers = [family.marker, *MARKERS[::-1].replace(family.marker, "")]
    return family.colour, markers[place % len(markers)]


def draw_times(ax: Axes, series: Series, x: pd.Series, unit: Any = 1.0, label: str = "", joined: bool = True) -> None:
    """Transient times in multiples of `unit`: a line through those computed, and intervals on those simulated.

    A computed value gets a hollow marker only where there is no simulated one. An approximate line is dashed.
    """
    add_entry(ax, label or series.label, linestyle="", **series.look)
    cases = measured(series.cases.assign(x=x, unit=unit)).dropna(subset=["x", "unit"]).sort_values("x", kind="stable")
    simulated = cases[cases.sampled]
    for adjective, computed in cases[~cases.sampled].groupby("adjective", sort=False):
        marks = computed_marks(computed.exact.iloc[0], joined)
        alone = list(~computed.x.isin(simulated.x))
        ax.plot(computed.x, computed.transient_time / computed.unit, markevery=alone, **series.look, **marks)
        add_entry(ax, str(adjective), explains=True, color="0.3", marker="o", **marks)
    if len(simulated):
        value, low, high = (simulated[name].to_numpy() / simulated.unit.to_numpy() for name in TIMES)
        # An interval with no upper end gets an arrow.
        ax.vlines(simulated.x, low, np.where(np.isfinite(high), high, value), color=series.colour, linewidth=0.8)
        open_ended = ~np.isfinite(high)
        ax.plot(
            simulated.x[open_ended],
            value[open_ended],
            linestyle="",
            color=series.colour,
            marker=r"$\uparrow$",
            markersize=12,
        )
        guided = joined and len(simulated) == len(cases)
        ax.plot(simulated.x, value, linestyle="-" if guided else "", linewidth=0.4, zorder=3, **series.look)
        add_entry(
            ax, f"{simulated.adjective.iloc[0]}, 95% interval", explains=True, color="0.3", marker="o", linestyle=""
        )


def computed_marks(exact: bool, joined: bool) -> dict[str, Any]:
    """Exact values are hollow, on a solid line. Approximate ones are half filled, on a dashed line."""
    if exact:
        return {"linestyle": "-" if joined else "", "markerfacecolor": "white"}
    return {"linestyle": (0, (3, 1.5)) if joined else "", "fillstyle": "bottom", "markerfacecoloralt": "white"}


def note_missing(view: View, ax: Axes) -> None:
    """Say under the title how many cases have no place on a logarithmic axis, and why."""
    statuses = best(view.cases).status
    counts = statuses[statuses != "ok"].value_counts(sort=False)
    if len(counts):
        reasons = ", ".join(f"{STATUSES[str(status)]} ({count})" for status, count in counts.items())
        ax.set_title(f"{ax.get_title()}\nNot drawn: {reasons}".lstrip())


def draw_guide(ax: Axes, x: Any, y: Any, label: str, **look: Any) -> None:
    """Theory, as a thin line under the points."""
    ax.plot(x, y, label=label, gid=EXPLAINS, **THEORY | look)
