"""The simulation against the other engines."""

from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import CASE, measured
from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.marks import THEORY, draw_times
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, best, plot


@plot()
def agreement(view: View, ax: Axes) -> None:
    """Each simulated K_T, with its interval, over the exact value, or over the approximate one if there is none."""
    paired = pairs(view)
    for series in series_of(paired, ax, ("experiment", "algorithm", "topology", "metric")):
        draw_times(ax, series, series.cases.computed, unit=series.cases.computed, joined=False)
    against = " or ".join(paired.cases.against.unique())
    xlabel = view.words.own("computed") or f"{against} $K_T$"
    label_axes(ax, xlabel, view.words.own("agreement") or f"simulated / {against}", yscale="linear")
    if len(paired.cases):
        ax.axhline(1, **THEORY)


def pairs(view: View) -> View:
    """The simulated cases that another engine also gave a positive value, in the column `computed`."""
    found = measured(view.cases)
    others = best(found[~found.sampled]).rename(columns={"transient_time": "computed", "adjective": "against"})
    return view.showing(found[found.sampled].merge(others[[*CASE, "computed", "against"]], on=CASE))


def layout(view: View, kind: str) -> Panelling:
    return Panelling([Panel(agreement, part) for part in view.each("experiment") if len(pairs(part).cases)])
