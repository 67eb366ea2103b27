"""Which topology for n agents: K_T against messages."""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.comparisons import OWN_DATA, WORST_CASE
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.marks import draw_times, note_missing
from dsgd_transient.plots.series import TRAITS, series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot, worded

CONTEST = ["experiment", "algorithm", "n"]
MOST_SIZES = 3
TARGETS = {WORST_CASE: "worst case", OWN_DATA: "same data"}


def rivals(view: View) -> View:
    """The rows of the table `topologies`, which has the standard networks beside one that stands alone."""
    names = [
        "entry",
        "title",
        "varied",
        "setting",
        "algorithm_label",
        "algorithm_name",
        "algorithm_entry",
        "algorithm_series",
        "builtin",
        "placement",
        "dim",
    ]
    table = view.cases.drop_duplicates(CONTEST)[CONTEST + names].merge(view.table("topologies"))
    # Targets that do not follow the network are the same data too, though there is no worst case beside them.
    targets = table.targets.mask((table.targets == "") & (table.placement != ""), OWN_DATA)
    cases = worded(table, view.words).assign(
        targets_words=[view.words.name(each, TARGETS.get(each, "")) for each in targets]
    )
    return View(view.results, view.words, pd.concat([view.whole, cases]), cases)


@plot(rows=rivals)
def topologies(view: View, ax: Axes) -> None:
    """K_T against messages, for networks of one size. A single network is set among the standard ones.

    Where there are two comparisons, choose `targets="worst case"` or `targets="own data"`.
    """
    places = {family: place for place, family in enumerate(["", *FAMILIES])}
    view = view.showing(view.cases.sort_values("family", key=lambda families: families.map(places), kind="stable"))
    for series in series_of(view, ax, (*TRAITS, "targets")):
        draw_times(ax, replace(series, weight=1.7), series.cases.messages, joined=False)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("messages"), view.words.axis("transient_time"))


def layout(view: View, kind: str) -> Panelling:
    view = rivals(view)
    # An experiment with many sizes is about growth. Its largest networks stand for the rest.
    sizes = view.cases.groupby("experiment").n
    shown = (sizes.transform("nunique") <= MOST_SIZES) | (view.cases.n == sizes.transform("max"))
    own = view.cases.assign(own=view.cases.family == "").groupby(CONTEST).own.transform("any")
    parts = view.showing(view.cases[shown | own]).each(*CONTEST, "targets")
    return Panelling([Panel(topologies, part) for part in parts], height=2.6)
