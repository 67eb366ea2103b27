"""The algorithms compared."""

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import measured
from dsgd_transient.plots.axes import label_axes, tick_at
from dsgd_transient.plots.marks import draw_times, note_missing
from dsgd_transient.plots.powers import fitted_power
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, best, plot
from dsgd_transient.plots.words import STATUSES


@plot()
def algorithms(view: View, ax: Axes) -> None:
    """K_T of each algorithm against the number of agents, with the fitted power of n and the published one."""
    for series in series_of(view, ax, ("experiment", "algorithm", "topology", "metric"), usual="algorithm"):
        label = series.label
        if power := fitted_power(view, series.cases):
            label += f": {power.words}"
            label += f", published $n^{{{power.published:.1f}}}$" if pd.notna(power.published) else ""
        elif (statuses := set(best(series.cases).status)) != {"ok"} and len(statuses) == 1:
            label += f": {STATUSES[statuses.pop()]}"
        draw_times(ax, series, series.cases.n, label=label)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("n"), view.words.axis("transient_time"))
    tick_at(ax, measured(view.cases).n)


def layout(view: View, kind: str) -> Panelling:
    panels = [Panel(algorithms, part) for part in view.each("experiment", "topology")]
    return Panelling(panels, columns=2, narrowest=3, height=2.8, own_legends=True)
