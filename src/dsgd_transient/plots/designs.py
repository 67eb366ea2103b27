"""A designed network, beside K_T under each choice of weights and links."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from dsgd_transient.analysis.fits import CASE, is_approximate
from dsgd_transient.errors import InputError
from dsgd_transient.plots.drawing import COLOURS, NOTE, add_key, label_axes, rows_of
from dsgd_transient.plots.networks_and_ledgers import positions_of
from dsgd_transient.plots.panel import Layout, Panel, public

NEW_LINK = COLOURS[1]
WIDEST_LINK = 5
"""In points, for a weight of 1."""


def first_design(panel: Panel, table: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first of the cases that has a design, and its rows of a table."""
    case = panel.cases[panel.cases.designed].head(1)
    if case.empty:
        raise InputError("none of these cases has a design. Set weights: shortest_transient, or add_links")
    return case, panel.table(table).merge(case[CASE])


@public(names_metric=False)
def design(panel: Panel, ax: Axes) -> None:
    """The designed network: each link as wide as its weight, new links in colour, and unused ones dotted."""
    case, links = first_design(panel, "design_links")
    [row] = rows_of(case)
    given = panel.results.network_of(row)
    positions = positions_of(given, row.family)
    ax.add_collection(LineCollection(list(positions[given.graph.links]), colors="0.7", linewidths=0.4, linestyles=":"))
    colours, widths = np.where(links.added, NEW_LINK, "0.45").tolist(), WIDEST_LINK * links.weight.abs()
    ends = positions[links[["source", "target"]].to_numpy()]
    ax.add_collection(LineCollection(list(ends), colors=colours, linewidths=widths, capstyle="round"))
    ax.scatter(positions[:, 0], positions[:, 1], s=min(14, 400 / given.n), color="black", linewidths=0, zorder=3)
    add_key(ax, "weight 0.25", gid=NOTE, color="0.45", linewidth=WIDEST_LINK / 4)
    if links.added.any():
        add_key(ax, "new link", gid=NOTE, color=NEW_LINK, linewidth=2)
    ax.set(aspect="equal", adjustable="datalim")
    ax.set_axis_off()
    ax.set_title(f"{row.variant_text}, {row.algorithm_text}\n{row.topology_text}, {row.n_text}")


@public()
def design_choices(panel: Panel, ax: Axes) -> None:
    """K_T under each choice of weights and links. The one that was chosen is filled."""
    choices = first_design(panel, "designs")[1]
    names = [
        row.weights.replace("_", " ").replace("metro", "Metro")
        + f" + {row.added_links:.0f} new" * (row.added_links > 0)
        for row in rows_of(choices)
    ]
    drawn = choices[choices.transient_time > 0]
    colours = np.where(drawn.added_links > 0, NEW_LINK, "black")
    ax.hlines(drawn.index, drawn.ci_low, drawn.ci_high, colours.tolist(), linewidth=0.8)
    faces = np.where(drawn.chosen, colours, "white")
    ax.scatter(drawn.transient_time, drawn.index, s=24, c=faces, edgecolors=colours.tolist(), zorder=3)
    for place, (row, rough) in enumerate(zip(rows_of(choices), is_approximate(choices.engine), strict=True)):
        value = f"≈ {float(f'{row.transient_time:.3g}'):,.0f}" if rough else f"{row.transient_time:,.0f}"
        text = value if row.transient_time >= 0 else "no value"
        ax.text(1.03, place, text, transform=ax.get_yaxis_transform(), va="center", fontsize="small")
    label_axes(ax, panel.labels.axis("transient_time"), "", yscale="linear")
    ax.set_yticks(choices.index, names)
    ax.set_ylim(len(choices) - 0.5, -0.5)


def design_layout(whole: Panel) -> Layout:
    parts = whole.showing(whole.cases[whole.cases.designed]).split(*CASE)
    return Layout([(draw, part) for part in parts for draw in (design, design_choices)], columns=2, height=2.6)


LAYOUTS = {"design": design_layout}
