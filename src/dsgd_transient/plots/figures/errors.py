"""Each method's error against SGD's, with K_T marked."""

from collections.abc import Iterator
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.plots.axes import label_axes, wrapped
from dsgd_transient.plots.curves import curves_of, line_style, marked, showcases
from dsgd_transient.plots.legends import EXPLAINS, add_entry
from dsgd_transient.plots.marks import THEORY, draw_guide
from dsgd_transient.plots.series import TRAITS, Series, differing, series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot
from dsgd_transient.plots.words import STATUSES, number, rounded

CENTRALIZED = {"color": "black", "linestyle": (0, (1, 1)), "linewidth": 1.0, "zorder": 2.5}
HEADROOM = 30
"""Early steps can be unstable. The axes end this many times above the start, so that the rest stays legible."""


@plot(names_metric=False)
def errors(view: View, ax: Axes) -> None:
    """Errors against steps, with centralized SGD's. Unless `n` is given, each topology shows its largest network."""
    shown = list(followed(view, ax))
    twins: dict[tuple[str, int], pd.Series] = {}
    for series, case, curves in shown:
        draw_curve(ax, series, case, curves.dsgd_error)
        key, twin = (case.experiment, case.n), curves.sgd_error.dropna()
        twins[key] = max(twins.get(key, twin), twin, key=len)
    for twin in twins.values():
        draw_guide(ax, twin.index, twin, "centralized SGD", **CENTRALIZED)
    label_axes(ax, view.words.axis("step"), error_label(view))
    cap(ax, [curves.dsgd_error for *_, curves in shown])


@plot(names_metric=False)
def bits(view: View, ax: Axes) -> None:
    """Errors against the bits that the average agent has sent."""
    shown = list(followed(view, ax))
    for series, case, curves in shown:
        if case.bits:
            draw_curve(ax, series, case, curves.dsgd_error, per_step=case.bits)
    label_axes(ax, view.words.axis("bits"), error_label(view))
    cap(ax, [curves.dsgd_error for *_, curves in shown])


@plot()
def error_ratio(view: View, ax: Axes) -> None:
    """Each error over centralized SGD's. K_T is the step from which this stays under the threshold."""
    ratios = []
    for series, case, curves in followed(view, ax):
        ratios.append((curves.dsgd_error / curves.sgd_error).dropna())
        draw_curve(ax, series, case, ratios[-1])
    label_axes(ax, view.words.axis("step"), view.words.axis("error_ratio"))
    if ax.get_yscale() == "log":
        for threshold in view.cases.threshold.unique():
            ax.axhline(threshold, label="threshold", gid=EXPLAINS, **THEORY)
        cap(ax, ratios)


def followed(view: View, ax: Axes) -> Iterator[tuple[Series, Any, pd.DataFrame]]:
    # A curve that is alone in its panel is named by whatever changes from panel to panel.
    usual = "algorithm" if differing(view.whole, ("algorithm",)) else "topology"
    for series in series_of(showcases(view), ax, TRAITS, usual):
        for case in series.cases.itertuples():
            yield series, case, curves_of(view, case)


def draw_curve(ax: Axes, series: Series, case: Any, curve: pd.Series, per_step: float = 1) -> None:
    curve, look = curve.dropna(), {"color": series.colour, "linestyle": line_style(case)}
    steps = curve.index.to_numpy(float)
    ax.plot(steps * per_step, curve, linewidth=series.look["linewidth"], **look)
    add_entry(ax, f"{marked(series.label, case)}: {outcome(case)}", marker=series.marker, **look)
    if case.status == "ok" and len(steps) and case.transient_time <= steps[-1]:
        level = np.exp(np.interp(np.log(case.transient_time), np.log(steps), np.log(curve)))
        if case.sampled:
            interval = np.clip([case.ci_low, case.ci_high], 1, steps[-1]) * per_step
            ax.plot(interval, [level, level], color=series.colour, linewidth=0.8, zorder=4)
        dot = {"markersize": 1.4 * series.look["markersize"], "markeredgecolor": "white", "markeredgewidth": 0.4}
        ax.plot(case.transient_time * per_step, level, zorder=4, **series.look | dot)


def cap(ax: Axes, curves: list[pd.Series]) -> None:
    """Cut off an excursion that is far above every curve's start, and above what half of the curves reach."""
    drawn = [curve.dropna() for curve in curves if curve.notna().any()]
    if drawn and ax.get_yscale() == "log":
        start, usual_peak = max(curve.iloc[0] for curve in drawn), median_low(curve.max() for curve in drawn)
        top = max(HEADROOM * start, 2 * usual_peak)
        if top < ax.dataLim.y1:
            ax.set_ylim(ax.dataLim.minposy / 1.5, top)


def outcome(case: Any) -> str:
    if case.status != "ok":
        return STATUSES[case.status]
    if case.exact:
        return f"$K_T = {number(case.transient_time)}$"
    return rf"$K_T \approx {number(rounded(case.transient_time))}$"


def error_label(view: View) -> str:
    metrics = view.cases.metric_words.unique()
    return wrapped(metrics[0], letters=22) if len(metrics) == 1 else "error"


def layout(view: View, kind: str) -> Panelling:
    parts = showcases(view).each("experiment", "topology", "n")
    if any(len(part.cases) > 1 for part in parts):
        spans = {errors: 1, bits: 1, error_ratio: 2}
        panels = [Panel(each, part, span) for part in parts for each, span in spans.items()]
        return Panelling(panels, columns=2, height=2.5, own_legends=True)
    return Panelling([Panel(errors, part) for part in parts], height=2.0, own_legends=True)
