"""Colours, series, axes and legends. All of it takes plain tables and Matplotlib axes.

A table of series has a row for each point, with the columns `x`, `y`, `series` (the name in the legend), `colour`,
`marker` and `weight` (a factor on the size of lines and markers), and optionally `accuracy` (simulated, exact or
approximate).
"""

import math
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import offset_copy

from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.plots.labels import find_font, fit_text

# Paul Tol's muted scheme, which colour-blind readers can tell apart, and two darker colours after it.
COLOURS = ["#332288", "#CC6677", "#44AA99", "#DDAA33", "#882255", "#66AADD", "#117733", "#AA4499", "#999933"]
COLOURS += ["#663300", "#555555"]
MARKERS = "osD^vPX<>ph*"
BUILT_IN = list(dict.fromkeys(["dsgd", "dgd", "edas", "dsgt", *ALGORITHMS]))
"""Those most often compared come first, where the colours differ most."""

DASHES = {"simulated": (), "exact": (), "approximate": (3, 1.5)}
THEORY: dict[str, Any] = {"color": "0.5", "linewidth": 0.7, "zorder": 1}
LEGEND: dict[str, Any] = {
    "frameon": False,
    "handlelength": 1.8,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
    "labelspacing": 0.35,
    "borderaxespad": 0,
    "borderpad": 0.2,
}
NOTE = "note"
"""The `gid` of a legend's key that explains a kind of line or marker. Notes go after the names of series."""
MOST_TICKS = 7


def nth_style(place: int) -> tuple[str, str]:
    return COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]


def algorithm_styles(algorithms: Mapping[str, str | None]) -> dict[str, tuple[str, str]]:
    """The colour and the marker of each label in `algorithms`, which gives its built-in name, if it has one.

    A built-in algorithm keeps its own from figure to figure. The others take those that are left.

    >>> algorithm_styles({"mine": None, "D-SGD": "dsgd"})
    {'mine': ('#CC6677', 's'), 'D-SGD': ('#332288', 'o')}
    """
    places: dict[str, int] = {}
    for label, name in algorithms.items():
        if name in BUILT_IN and BUILT_IN.index(name) not in places.values():
            places[label] = BUILT_IN.index(name)
    free = (place for place in count() if place not in places.values())
    return {label: nth_style(places[label] if label in places else next(free)) for label in algorithms}


def rows_of(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def draw_lines(ax: Axes, table: pd.DataFrame, **keywords: Any) -> None:
    """A line through each series, dashed where it is approximate. The keywords go to `seaborn.lineplot`."""
    if len(table):
        series = table.drop_duplicates("series").set_index("series")
        colours = {"hue": "series", "palette": series.colour.to_dict()}
        widths = {"size": "series", "sizes": (series.weight * rcParams["lines.linewidth"]).to_dict()}
        dashes = {"style": "accuracy", "dashes": DASHES} if "accuracy" in table else {}
        sns.lineplot(table, x="x", y="y", estimator=None, legend=False, ax=ax, **colours | widths | dashes | keywords)


def draw_markers(ax: Axes, table: pd.DataFrame, fillstyle: Any = "full", **keywords: Any) -> None:
    """Each series' marker at its points. Unlike `scatterplot`, `lineplot` can leave a marker hollow or half filled."""
    series = rows_of(table.drop_duplicates("series"))
    markers = {first.series: MarkerStyle(first.marker, fillstyle).scaled(first.weight**0.7) for first in series}
    options = {"linestyle": "", "markeredgecolor": "auto", "zorder": 3} | keywords
    draw_lines(ax, table, style="series", markers=markers, dashes=False, size=None, **options)


def draw_guide(ax: Axes, x: Any, y: Any, label: str, **line: Any) -> None:
    """Theory, as a thin line under the points."""
    ax.plot(x, y, **THEORY | line)
    add_key(ax, label, gid=NOTE, **THEORY | line)


def label_axes(ax: Axes, xlabel: str, ylabel: str, xscale: str = "log", yscale: str = "log") -> None:
    """Call it last: the ticks depend on the data."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if not np.isfinite(ax.dataLim.extents).all():
        ax.set(xticks=[], yticks=[])
        ax.text(0.5, 0.5, "nothing to draw", ha="center", color="0.45", transform=ax.transAxes)
        return
    ax.set(xscale=xscale, yscale=yscale)
    ax.autoscale_view()
    ax.minorticks_off()  # They are most of the time that a figure takes to draw.
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            low, high = sorted(axis.get_view_interval())
            decades = math.log10(high / low)
            digits = (1,) if decades > 2.7 else (1, 3) if decades > 1.7 else (1, 2, 5)
            logarithmic = ticker.LogLocator(subs=digits, numticks=6)
            axis.set_major_locator(logarithmic if decades > 0.8 else ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
            if low > 1e-3 and high < 1e5 and decades < 3:
                axis.set_major_formatter("{x:,.6g}")
            else:
                axis.set_major_formatter(ticker.LogFormatterSciNotation(minor_thresholds=(np.inf, np.inf)))


def tick_at(ax: Axes, values: Iterable[float]) -> None:
    """Put the x ticks at the values that were measured, if those are few and far enough apart to be read."""
    places = np.unique(list(values))
    if ax.get_xscale() == "log" and 0 < len(places) <= MOST_TICKS:
        gaps = np.diff(np.log(places))
        if all(gaps >= gaps.sum() / (MOST_TICKS + 1)):
            ax.set_xticks(places, [f"{place:,.6g}" for place in places])


def fit_texts(ax: Axes, inches: float) -> None:
    """Wrap the title to a width, and find fonts for the user's names."""
    fit_text(ax.title, inches)
    for text in [ax.xaxis.label, ax.yaxis.label, *ax.texts, *ax.get_xticklabels(), *ax.get_yticklabels()]:
        find_font(text)


def add_key(ax: Axes, label: str, **line: Any) -> None:
    """Add a key for the legend, unless it has that label already."""
    if label not in ax.get_legend_handles_labels()[1]:
        ax.plot([], [], label=label, **line)


def keys_of(*axes: Axes) -> dict[str, Any]:
    """The handle of each label, once, with the notes last."""
    keys = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    return dict(sorted(keys.items(), key=lambda key: key[1].get_gid() == NOTE))


def add_legend(parent: Axes | Figure, keys: dict[str, Any], title: str, inches: float, **place: Any) -> Legend:
    """A legend whose texts are wrapped, so that one column of them is at most `inches` wide."""
    legend = parent.legend(keys.values(), keys.keys(), title=title, **LEGEND, **place)
    legend.get_title().set_color("0.3")
    for text in [legend.get_title(), *legend.get_texts()]:
        fit_text(text, inches - 2.7 * float(text.get_fontsize()) / 72)  # A handle is 2.7 font sizes wide.
    return legend


def legend_beside(ax: Axes, title: str = "") -> Legend:
    """To the right of the axes, where constrained layout makes room for it."""
    inches = 0.28 * rcParams["font.size"]
    return add_legend(ax, keys_of(ax), title, inches, loc="upper left", bbox_to_anchor=(1.04, 1), alignment="left")


def legend_under(ax: Axes, keys: dict[str, Any], inches: float) -> Legend:
    """One panel's own legend, under its x label."""
    under = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-3.9 * rcParams["font.size"], units="points")
    return add_legend(ax, keys, "", inches, loc="upper center", bbox_to_anchor=(0.45, 0), bbox_transform=under)


def legend_below(figure: Figure, keys: dict[str, Any], title: str = "") -> Legend:
    """The legend that a figure's panels share, in as few rows as fit its width."""
    inches = figure.get_figwidth() - 0.14
    for columns in sorted({math.ceil(len(keys) / rows) for rows in range(1, len(keys) + 1)}, reverse=True):
        legend = add_legend(figure, keys, title, inches, loc="outside lower center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width <= inches * figure.dpi:
            break
        legend.remove()
    return legend
