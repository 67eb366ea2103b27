"""Published orders beside measured ones."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.plots.axes import label_axes, wrapped
from dsgd_transient.plots.legends import add_entry
from dsgd_transient.plots.view import Panel, Panelling, View, metric_words, plot

CLAIM: dict[str, Any] = {"color": "black", "marker": "|", "markersize": 8, "markeredgewidth": 1.2, "linestyle": ""}
FOOTNOTES = {"no": ("*", "claimed for another set-up"), "unknown": ("†", "set-up not known")}
SPACE = 0.7
"""Between two claims, in rows."""


@plot(names_metric=False)
def literature(view: View, ax: Axes) -> None:
    """A row for each published claim and topology: the claimed power of n, the measured one, and the verdict.

    It needs `literature: true`.
    """
    ledger = view.table("literature")
    place, middles, names = 0.0, [], []
    for index, (method, rows) in enumerate(ledger.groupby("method", sort=False)):
        if index % 2 == 0:
            ax.axhspan(
                place - (1 + SPACE) / 2, place + len(rows) - (1 - SPACE) / 2, color="0.95", linewidth=0, zorder=0
            )
        middles.append(place + (len(rows) - 1) / 2)
        signs = "".join(FOOTNOTES[setup][0] for setup in rows.same_setup.unique() if setup in FOOTNOTES)
        names.append(wrapped(view.words.name(str(method), str(method)) + signs, letters=18))
        for _, row in rows.iterrows():
            draw_row(view, ax, row, place)
            place += 1
        place += SPACE
    add_entry(ax, "published", explains=True, **CLAIM)
    for setup, footnote in FOOTNOTES.items():
        if (ledger.same_setup == setup).any():
            add_entry(ax, " ".join(footnote), explains=True, linestyle="")
    metrics = " or ".join(metric_words(name, view.words) for name in ledger.metric.unique())
    ax.set_title(f"Measured in the {metrics}")
    label_axes(ax, view.words.axis("order"), "", "linear", "linear")
    ax.set_yticks(middles, names)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(place - (1 + SPACE) / 2, -(1 + SPACE) / 2)


def draw_row(view: View, ax: Axes, row: pd.Series, place: float) -> None:
    family, engine = FAMILIES[row.topology], ENGINES[row.engine]
    look: dict[str, Any] = {"color": family.colour, "marker": family.marker, "markersize": 4.5, "linestyle": ""}
    ax.plot([row.claimed_order, row.measured_order], [place, place], color=family.colour, linewidth=0.8)
    if engine.sampled:
        interval = [row.measured_order_low, row.measured_order_high]
        ax.plot(interval, [place, place], color=family.colour, linewidth=4, alpha=0.25, solid_capstyle="butt")
        add_entry(ax, f"{engine.adjective}, 95% interval", explains=True, color="0.8", linewidth=4)
    ax.plot(row.claimed_order, place, **CLAIM)
    ax.plot(row.measured_order, place, **look)
    add_entry(ax, view.words.name(family.name, family.label), **look)
    verdict = row.verdict if engine.exact or engine.sampled else f"{row.verdict} ({engine.adjective})"
    ax.text(1.02, place, verdict, transform=ax.get_yaxis_transform(), va="center", fontsize="small")


def layout(view: View, kind: str) -> Panelling:
    ledger = view.table("literature")
    rows = len(ledger) + SPACE * ledger.method.nunique()
    return Panelling([Panel(literature, view)], height=1.2 + 0.125 * rows, beside=False)
