"""Measured transient times against the closed form."""

from matplotlib.axes import Axes

from dsgd_transient.analysis.fits import measured
from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.marks import THEORY, draw_times
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot


@plot()
def prediction(view: View, ax: Axes) -> None:
    """K_T over the closed form's value."""
    known = predicted(view)
    swept = known.cases.level.notna().all()
    for series in series_of(known, ax, ("entry" if swept else "experiment", "algorithm", "topology", "metric")):
        draw_times(ax, series, series.cases.predicted, unit=series.cases.predicted, joined=not swept)
    keys = known.cases.varied.unique()
    if swept and len(keys) == 1 < view.whole.varied.nunique():  # No axis names it here.
        ax.set_title(f"{ax.get_title()}, varying {view.words.axis(keys[0])}")
    label_axes(ax, view.words.axis("predicted"), view.words.axis("prediction"), yscale="linear")
    if len(known.cases):
        ax.axhline(1, **THEORY)


def predicted(view: View) -> View:
    return view.showing(measured(view.cases[view.cases.predicted >= 1]))


def layout(view: View, kind: str) -> Panelling:
    return Panelling([Panel(prediction, part) for part in predicted(view).scenes()], height=1.9)
