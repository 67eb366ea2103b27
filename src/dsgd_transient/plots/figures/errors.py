"""Each method's error against SGD's, with K_T marked."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.plots.axes import label_axes, wrapped
from dsgd_transient.plots.curves import curves_of, line_style, marked, showcases
from dsgd_transient.plots.legends import add_entry
from dsgd_transient.plots.series import TRAITS, Series, differing, draw_guide, series_of
from dsgd_transient.plots.view import Layout, Panel, View, plot
from dsgd_transient.plots.words import STATUSES, number, rounded

CENTRALIZED = {"color": "black", "linestyle": (0, (1, 1)), "linewidth": 1.0, "zorder": 2.5}


@plot(names_metric=False)
def errors(view: View, ax: Axes) -> None:
    """Errors against steps, with centralized SGD's. Unless `n` is given, each topology shows its largest network."""
    shown = showcases(view)
    twins: dict[tuple[str, int], pd.Series] = {}
    for series in series_of(shown, ax, TRAITS, usual=usual_trait(view)):
        for case in series.cases.itertuples():
            curves = curves_of(view, case)
            draw_error(ax, series, case, curves.dsgd_error, per_step=1)
            key = (case.experiment, case.n)
            twins[key] = max(twins.get(key, curves.sgd_error), curves.sgd_error, key=len)
    for twin in twins.values():
        draw_guide(ax, twin.index, twin, "centralized SGD", **CENTRALIZED)
    label_axes(ax, view.words.axis("step"), error_label(view))


@plot(names_metric=False)
def bits(view: View, ax: Axes) -> None:
    """Errors against the bits that the average agent has sent."""
    for series in series_of(showcases(view), ax, TRAITS, usual=usual_trait(view)):
        for case in series.cases[series.cases.bits > 0].itertuples():
            draw_error(ax, series, case, curves_of(view, case).dsgd_error, per_step=case.bits)
    label_axes(ax, view.words.axis("bits"), error_label(view))


def usual_trait(view: View) -> str:
    """What names a curve that is alone in its panel."""
    return "algorithm" if differing(view.whole, ("algorithm",)) else "topology"


def draw_error(ax: Axes, series: Series, case: Any, error: pd.Series, per_step: float) -> None:
    error, look = error.dropna(), {"color": series.colour, "linestyle": line_style(case)}
    steps = error.index.to_numpy(float)
    ax.plot(steps * per_step, error, linewidth=series.look["linewidth"], **look)
    add_entry(ax, f"{marked(series.label, case)}: {outcome(case)}", marker=series.marker, **look)
    if case.status == "ok" and len(steps) and case.transient_time <= steps[-1]:
        level = np.exp(np.interp(np.log(case.transient_time), np.log(steps), np.log(error)))
        interval = np.clip([case.ci_low, case.ci_high], 1, steps[-1]) * per_step
        if case.sampled:
            ax.plot(interval, [level, level], color=series.colour, linewidth=0.8, zorder=4)
        dot = {"markersize": 1.4 * series.look["markersize"], "markeredgecolor": "white", "markeredgewidth": 0.4}
        ax.plot(case.transient_time * per_step, level, zorder=4, **series.look | dot)


def outcome(case: Any) -> str:
    if case.status != "ok":
        return STATUSES[case.status]
    if case.exact:
        return f"$K_T = {number(case.transient_time)}$"
    return rf"$K_T \approx {number(rounded(case.transient_time, 2 if case.sampled else 3))}$"


def error_label(view: View) -> str:
    metrics = view.cases.metric_words.unique()
    return wrapped(metrics[0], letters=22) if len(metrics) == 1 else "error"


def layout(view: View, kind: str) -> Layout:
    parts = showcases(view).each("experiment", "topology", "n")
    if any(len(part.cases) > 1 for part in parts):
        panels = [Panel(each, part) for part in parts for each in (errors, bits)]
        return Layout(panels, columns=2, height=2.7, own_legends=True)
    return Layout([Panel(errors, part) for part in parts], height=2.0, own_legends=True)
