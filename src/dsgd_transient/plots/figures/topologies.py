"""Which topology for n agents: K_T against messages."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import CASE
from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.series import TRAITS, draw_times, note_missing, series_of
from dsgd_transient.plots.view import Layout, Panel, View, best, plot, worded

TARGETS = {"worst case": "worst case for each network", "own data": "the same data on each network"}


@plot()
def topologies(view: View, ax: Axes) -> None:
    """K_T against messages, for networks of one size. A single network is set among the standard ones.

    `targets="worst case"` or `"own data"` chooses between the two comparisons, where there are two.
    """
    cases = view.cases if "targets" in view.cases else rivals(view)
    view = View(view.results, view.words, pd.concat([view.whole, cases]), cases)
    before = len(ax.lines)
    for series in series_of(view, ax, (*TRAITS, "targets")):
        draw_times(ax, series, series.cases.messages, joined=False)
    for line in ax.lines[before:]:
        line.set_markersize(5.5)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("messages"), view.words.axis("transient_time"))


def rivals(view: View) -> pd.DataFrame:
    """The ranked cases and their peers, each with the `targets` that it was measured on."""
    ranked = view.cases[view.cases.ranked]
    ranked = ranked.assign(targets=np.where(ranked.placement == "slowest", "worst case", ""))
    peers = view.results.peers
    if len(peers):
        contests = ["experiment", "algorithm", "n"]
        peers = worded(peers.merge(ranked[contests].drop_duplicates()), view.words)
        ranked = pd.concat([ranked, peers], ignore_index=True)
    ranked = best(ranked, [*CASE, "targets"])
    return ranked.assign(targets_words=[TARGETS.get(targets, "") for targets in ranked.targets])


def layout(view: View, kind: str) -> Layout:
    parts = view.showing(rivals(view)).each("experiment", "algorithm", "n", "targets")
    return Layout([Panel(topologies, part) for part in parts], columns=2, height=2.6)
