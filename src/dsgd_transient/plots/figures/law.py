"""All topologies together against n/gap²."""

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis import fits
from dsgd_transient.plots.axes import label_axes, widen
from dsgd_transient.plots.marks import draw_guide, draw_times, note_missing
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, best, plot

TRAITS = ("experiment", "algorithm", "topology", "metric")
GUIDE = "the law, through the last point"


@plot()
def law(view: View, ax: Axes) -> None:
    """K_T against n/gap². The law is a line of slope 1."""
    for series in series_of(view, ax, TRAITS):
        draw_times(ax, series, fits.law(series.cases))
    ends, constant = guide(view.cases)
    if constant:
        draw_guide(ax, ends, [constant * end for end in ends], GUIDE)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("law"), view.words.axis("transient_time"))


@plot()
def law_ratio(view: View, ax: Axes) -> None:
    """K_T·gap²/n against n/gap². It stays bounded if the law holds, and levels off if the law is sharp."""
    for series in series_of(view, ax, TRAITS):
        draw_times(ax, series, fits.law(series.cases), unit=fits.law(series.cases))
    ends, constant = guide(view.cases)
    if constant:
        draw_guide(ax, ends, [constant, constant], GUIDE)
    found = fits.measured(view.cases)
    widen(ax, (found.transient_time / fits.law(found)).to_numpy(), factor=10)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("law"), view.words.axis("law_ratio"))


def guide(cases: pd.DataFrame) -> tuple[list[float], float]:
    """The range of n/gap², and K_T·gap²/n at its upper end; 0 unless one method on one problem spans a range."""
    found = fits.measured(best(cases))
    scale = fits.law(found)
    if scale.nunique() < 2 or len(found.drop_duplicates(["experiment", "algorithm"])) > 1:
        return [], 0
    return [scale.min(), scale.max()], found.transient_time[scale.idxmax()] / scale.max()


def layout(view: View, kind: str) -> Panelling:
    return Panelling([Panel(each, part) for part in view.scenes() for each in (law_ratio, law)], columns=2)
