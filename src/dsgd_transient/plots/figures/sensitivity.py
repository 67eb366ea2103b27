"""K_T as one setting changes."""

from matplotlib.axes import Axes

from dsgd_transient.plots.axes import label_axes, tick_at
from dsgd_transient.plots.entries import topic_of
from dsgd_transient.plots.marks import draw_guide, draw_times, note_missing
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.varied import TRAITS, along_one_key, methods, scale_for
from dsgd_transient.plots.view import Layout, Panel, View, plot


@plot()
def sensitivity(view: View, ax: Axes) -> None:
    """K_T against a number that `vary` sets. If it sets several, choose one, as in `varied="threshold"`."""
    view = methods(along_one_key(view))
    for series in series_of(view, ax, TRAITS):
        form = series.cases[series.cases.predicted >= 1].drop_duplicates("level").sort_values("level")
        # A line through exact values would hide the closed form's.
        draw_times(ax, series, series.cases.level, joined=len(form) < 2 or not form.exact.all())
        if len(form) > 1:
            draw_guide(ax, form.level, form.predicted, "closed form")
    note_missing(view, ax)
    key = view.cases.varied.iloc[0]
    label_axes(ax, view.words.axis(key), view.words.axis("transient_time"), xscale=scale_for(view.cases.level))
    tick_at(ax, view.cases.level)


def layout(view: View, kind: str) -> Layout:
    cases = view.cases[view.cases.level.notna() & (view.cases.varied.map(topic_of) == kind)]
    return Layout([Panel(sensitivity, part) for part in view.showing(cases).each("entry", "varied")])
