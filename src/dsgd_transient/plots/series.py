"""Split a panel's cases into series, name them by what tells them apart, and draw their transient times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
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
KEY: dict[str, Any] = {"color": "0.3", "marker": "o"}
"""The mark by which a legend explains an engine."""
TRAITS = ("experiment", "algorithm", "topology", "n", "metric")
"""What can tell cases apart. Each has a column TRAIT_words."""


@dataclass(frozen=True, eq=False)
class Series:
    cases: pd.DataFrame
    label: str
    colour: Any
    marker: str
    weight: float = 1
    """Related algorithms nearly coincide, so each is drawn thinner than the one under it."""

    @property
    def look(self) -> dict[str, Any]:
        sizes = {"linewidth": self.weight * rcParams["lines.linewidth"]}
        sizes["markersize"] = self.weight**0.7 * rcParams["lines.markersize"]
        return {"color": self.colour, "marker": self.marker, **sizes}


def differing(cases: pd.DataFrame, traits: tuple[str, ...]) -> list[str]:
    return [trait for trait in traits if cases[f"{trait}_words"].nunique() > 1]


def series_of(view: View, ax: Axes, traits: tuple[str, ...], usual: str = "topology") -> list[Series]:
    """One series for each combination of `traits`. Those that differ make the labels, and the others the title."""
    apart = differing(view.cases, traits) or [usual]
    set_title(view, ax, [trait for trait in traits if trait not in apart])
    groups = view.cases.groupby([f"{trait}_words" for trait in apart], sort=False)
    layered = apart == ["algorithm"] and len(groups) > 1
    weights = np.geomspace(min(1 + 0.2 * len(groups), 2), 0.75, len(groups)) if layered else np.ones(len(groups))
    return [
        Series(cases, ", ".join(map(str, key)), *look_of(view, cases.iloc[0], apart), weight)
        for (key, cases), weight in zip(groups, weights, strict=True)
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
        arrow = {"marker": r"$\uparrow$", "markersize": 12, "markeredgewidth": 0, "linestyle": ""}
        ax.plot(cases.x[~bounded], value[~bounded], color=series.colour, **arrow)
    # With no computed line to follow, a hairline guides the eye.
    ax.plot(cases.x, value, linestyle="-" if joined else "", zorder=3, **series.look | {"linewidth": 0.5})
    add_entry(ax, f"{cases.adjective.iloc[0]}, 95% interval", explains=True, linestyle="", **KEY)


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
