"""The spread of K_T over seeds."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import measured
from dsgd_transient.plots.axes import label_axes, wrapped
from dsgd_transient.plots.marks import draw_times, note_missing
from dsgd_transient.plots.series import TRAITS_OF_ENTRY, series_of
from dsgd_transient.plots.view import Panel, Panelling, View, best, plot

SUMMARY: dict[str, Any] = {
    "estimator": "median",
    "errorbar": ("pi", 50),
    "color": "0.55",
    "legend": False,
    "marker": "_",
    "markersize": 28,
    "markeredgewidth": 1,
    "err_kws": {"linewidth": 28, "color": "0.92", "solid_capstyle": "butt", "zorder": 0},
}


@plot()
def seeds(view: View, ax: Axes) -> None:
    """K_T under each value of a varied `seed`, with the median and the quartiles of each network and algorithm."""
    import seaborn  # It takes a second to import, and no other figure needs it.

    view = view.where(varied="seed")
    view = view.showing(best(view.cases))
    every_series = series_of(view, ax, TRAITS_OF_ENTRY)
    for place, series in enumerate(every_series):
        times = measured(series.cases).transient_time.to_numpy()
        if len(times):
            seaborn.pointplot(x=np.full(len(times), place), y=times, native_scale=True, ax=ax, **SUMMARY)
        # The seeds stand side by side in their order, so that none hides another.
        shifts = (series.cases.level.rank() - (len(series.cases) + 1) / 2) / len(series.cases)
        draw_times(ax, series, place + 0.6 * shifts, joined=False)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("seed"), view.words.axis("transient_time"), "linear")
    names = [wrapped(series.label, letters=14) for series in every_series]
    ax.set_xticks(range(len(names)), names, rotation=90 if len(names) > 4 else 0)
    ax.set_xlim(-0.6, len(names) - 0.4)


def layout(view: View, kind: str) -> Panelling:
    parts = view.where(varied="seed").each("entry")
    return Panelling([Panel(seeds, part) for part in parts], columns=2, height=2.5, own_legends=True)
