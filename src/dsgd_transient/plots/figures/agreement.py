"""Simulation against exact."""

from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import CASE, measured
from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.marks import THEORY, draw_times
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Layout, Panel, View, plot


@plot()
def agreement(view: View, ax: Axes) -> None:
    """Each simulated K_T over the exact one, with its interval."""
    paired = pairs(view)
    for series in series_of(paired, ax, ("experiment", "algorithm", "topology", "metric")):
        draw_times(ax, series, series.cases.truth, unit=series.cases.truth, joined=False)
    label_axes(ax, view.words.axis("exact"), view.words.axis("agreement"), yscale="linear")
    if len(paired.cases):
        ax.axhline(1, **THEORY)


def pairs(view: View) -> View:
    """The simulated cases that have a positive exact value too, in the column `truth`."""
    found = measured(view.cases)
    truths = found[found.exact][[*CASE, "transient_time"]].rename(columns={"transient_time": "truth"})
    return view.showing(found[found.sampled].merge(truths, on=CASE))


def layout(view: View, kind: str) -> Layout:
    return Layout([Panel(agreement, part) for part in view.each("experiment") if len(pairs(part).cases)])
