"""K_T as one setting changes."""

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.errors import InputError
from dsgd_transient.plots.axes import label_axes, tick_at
from dsgd_transient.plots.entries import topic_of
from dsgd_transient.plots.marks import draw_guide, draw_times, note_missing
from dsgd_transient.plots.series import TRAITS_OF_ENTRY, series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot


@plot()
def sensitivity(view: View, ax: Axes) -> None:
    """K_T against a number that `vary` sets. If it sets several, choose one, as in `varied="threshold"`."""
    view = along_one_key(view)
    for series in series_of(view, ax, TRAITS_OF_ENTRY):
        form = series.cases[series.cases.predicted >= 1].drop_duplicates("level").sort_values("level")
        # A line through exact values would hide the closed form's.
        draw_times(ax, series, series.cases.level, joined=len(form) < 2 or not form.exact.all())
        if len(form) > 1:
            draw_guide(ax, form.level, form.predicted, "closed form")
    note_missing(view, ax)
    key = view.cases.varied.iloc[0]
    label_axes(ax, view.words.axis(key), view.words.axis("transient_time"), xscale=scale_for(view.cases.level))
    tick_at(ax, view.cases.level)


def along_one_key(view: View) -> View:
    cases = view.cases[view.cases.level.notna()]
    keys = cases.varied.unique()
    if len(keys) != 1:
        remedy = f"Choose one, as in varied={keys[0]!r}" if len(keys) else "Add one under vary"
        raise InputError(f"this figure shows one varied number, and the results have {len(keys)}. {remedy}")
    return view.showing(cases)


def scale_for(levels: pd.Series) -> str:
    """Logarithmic, if the levels are positive and far apart."""
    return "log" if 0 < 4 * levels.min() <= levels.max() else "linear"


def layout(view: View, kind: str) -> Panelling:
    cases = view.cases[view.cases.level.notna() & (view.cases.varied.map(topic_of) == kind)]
    return Panelling([Panel(sensitivity, part) for part in view.showing(cases).each("entry", "varied")])
