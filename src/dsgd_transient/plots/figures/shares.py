"""What K_T comes from, by the closed form."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.series import TRAITS, TRAITS_OF_ENTRY, differing, set_title
from dsgd_transient.plots.view import Panel, Panelling, View, best, plot

SOURCES = {
    "from_heterogeneity": ("heterogeneity", "#332288"),
    "from_hessians": ("unequal Hessians", "#CC6677"),
    "from_noise": ("noise", "#DDCC77"),
}
MOST_LABELS = 12


@plot()
def shares(view: View, ax: Axes) -> None:
    """The shares of K_T that come from heterogeneity, from unequal Hessians and from noise: a bar for each case."""
    view = explained(view)
    cases = view.cases.sort_values(["level", "n"], kind="stable")
    swept = cases.level.notna().all() and cases.varied.nunique() == 1 and cases.level.nunique() > 1
    traits = TRAITS_OF_ENTRY if swept else TRAITS
    apart = differing(cases, traits)
    set_title(view, ax, [trait for trait in traits if trait not in apart])
    if swept and not apart:
        key, names = cases.varied.iloc[0], [f"{level:g}" for level in cases.level]
    elif not swept and apart in ([], ["n"]):
        key, names = "n", [f"{n:,}" for n in cases.n]
    else:
        columns = [f"{trait}_words" for trait in (["experiment"] if swept else []) + apart]
        key, names = "", [", ".join(words) for words in cases[columns].to_numpy()]

    parts = cases[list(SOURCES)].to_numpy(float)
    parts = parts / parts.sum(axis=1, keepdims=True)
    floors = parts.cumsum(axis=1) - parts
    places = np.arange(len(cases))
    for source, (column, (words, colour)) in enumerate(SOURCES.items()):
        label = view.words.name(column, words)
        ax.bar(places, parts[:, source], bottom=floors[:, source], color=colour, label=label)
    label_axes(ax, view.words.axis(key), view.words.axis("share"), "linear", "linear")
    stride = len(names) // MOST_LABELS + 1 if key else 1
    crowded = sum(len(name) + 1 for name in names[::stride]) > 22
    ax.set_xticks(places[::stride], names[::stride], rotation=90 if crowded else 0)
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def explained(view: View) -> View:
    return view.showing(best(view.cases[view.cases.predicted > 0]))


def layout(view: View, kind: str) -> Panelling:
    cases = explained(view).cases
    by_size = view.showing(cases[cases.level.isna()]).each("experiment", "algorithm", "topology")
    by_level = view.showing(cases[cases.level.notna()]).each("varied", "algorithm_words", "topology", "n")
    return Panelling([Panel(shares, part) for part in by_size + by_level], height=2.1)
