"""Split a panel's cases into series, and name them by what tells them apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes

from dsgd_transient.plots.looks import look_of
from dsgd_transient.plots.view import View

TRAITS = ("experiment", "algorithm", "topology", "n", "metric")
"""What can tell cases apart. Each has a column TRAIT_words."""
TRAITS_OF_ENTRY = ("entry", *TRAITS[1:])
"""The same, where the varied setting is on an axis."""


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
