"""K_T against n, beside n/gap²."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import law, measured
from dsgd_transient.plots.axes import label_axes, tick_at
from dsgd_transient.plots.legends import add_entry
from dsgd_transient.plots.marks import THEORY, draw_times, note_missing
from dsgd_transient.plots.powers import fitted_power
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot

DOTTED: dict[str, Any] = {"linestyle": ":", "linewidth": 0.9, "zorder": 1}


@plot()
def scaling(view: View, ax: Axes) -> None:
    """K_T against the number of agents, with the power of n in it and in n/gap²."""
    for series in series_of(view, ax, ("experiment", "algorithm", "topology", "metric")):
        label = series.label
        if power := fitted_power(view, series.cases):
            law_power = np.polyfit(np.log(power.cases.n), np.log(law(power.cases)), 1)[0]
            label += f": {power.words}, law $n^{{{law_power:.1f}}}$"
        draw_times(ax, series, series.cases.n, label=label)
        networks = measured(series.cases).drop_duplicates("n").sort_values("n")
        ax.plot(networks.n, law(networks), **DOTTED, color=series.colour)
    add_entry(ax, f"the law, {view.words.axis('law')}", explains=True, color=THEORY["color"], **DOTTED)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("n"), view.words.axis("transient_time"))
    tick_at(ax, measured(view.cases).n)


def layout(view: View, kind: str) -> Panelling:
    return Panelling([Panel(scaling, part) for part in view.each("experiment")], height=2.5, own_legends=True)
