"""Figures of methods at a budget of steps, or to a target error."""

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.comparisons import SGD
from dsgd_transient.plots.drawing import NOTE, THEORY, add_key, draw_lines, draw_markers, label_axes, rows_of, tick_at
from dsgd_transient.plots.error_curves import CENTRALIZED, HEADROOM, error_label
from dsgd_transient.plots.panel import TRAITS, TRAITS_ACROSS_SIZES, Layout, Panel, best, public


def methods_of(panel: Panel, ax: Axes, traits: tuple[str, ...]) -> pd.DataFrame:
    """A table of series, in which centralized SGD is black. Each gets one key in the legend."""
    cases = panel.showing(best(panel.cases)).series(ax, traits, usual="algorithm").assign(weight=1.0)
    cases.loc[cases.algorithm == SGD, "colour"] = CENTRALIZED["color"]
    for first in rows_of(cases.drop_duplicates("series")):
        line = CENTRALIZED if first.algorithm == SGD else {"color": first.colour, "marker": first.marker}
        add_key(ax, first.series, **line)
    return cases


def draw_methods(ax: Axes, table: pd.DataFrame, marked: pd.DataFrame) -> None:
    """Lines through `table`, with a band from `low` to `high`, and the algorithms' markers at the rows `marked`."""
    for _, series in table.groupby("series", sort=False):
        if (series.high > series.low).any():
            ax.fill_between(series.x, series.low, series.high, color=series.colour.iloc[0], alpha=0.2, linewidth=0)
    draw_lines(ax, table[table.algorithm != SGD])
    draw_lines(ax, table[table.algorithm == SGD], style=None, linestyle=CENTRALIZED["linestyle"], zorder=2.5)
    draw_markers(ax, marked[marked.algorithm != SGD])


@public('entry="methods", n=16', names_metric=False)
def comparison(panel: Panel, ax: Axes) -> None:
    """Each method's error against the steps, with 95% bands. It needs a `budget` or a `target`."""
    cases, parts = methods_of(panel, ax, TRAITS), []
    for case in rows_of(cases):
        curves, error = panel.results.curves(case), "sgd_error" if case.algorithm == SGD else "dsgd_error"
        curve = curves[[error, f"{error}_low", f"{error}_high"]].set_axis(["y", "low", "high"], axis=1)
        parts.append(curve[curve.y.between(1e-100, 1e100)].assign(x=lambda each: 1.0 * each.index, case=case.Index))
    table = (
        pd.concat(parts, ignore_index=True).join(cases, on="case") if parts else cases.assign(x=0, y=0, low=0, high=0)
    )
    # A constant step makes the error fall exponentially, which a linear axis of steps shows as a line.
    linear = bool(cases.budget.notna().all() and cases.step_offset.isna().all())
    table = table[linear | (table.x > 0)]
    draw_methods(ax, table, table.groupby("series").tail(1))
    # A step that is tuned for the budget is not the one that reaches the target soonest.
    for target in cases.target[cases.budget.isna() | ~cases.tuned.astype(bool)].dropna().unique():
        ax.axhline(target, label="target", gid=NOTE, **THEORY)
    label_axes(ax, panel.labels.axis("step"), error_label(panel), xscale="linear" if linear else "log")
    if len(table) and table.y.max() > (top := HEADROOM * table.groupby("series").y.first().max()):
        ax.set_ylim(ax.dataLim.minposy / 1.5, top)
    if linear and len(table):
        ax.locator_params(axis="x", nbins=4)
        ax.xaxis.set_major_formatter("{x:,.6g}")


@public('entry="speedup"')
def speedup(panel: Panel, ax: Axes) -> None:
    """The error at the budget against the number of agents. It falls as 1/n while the speed-up is linear."""
    cases = methods_of(panel, ax, TRAITS_ACROSS_SIZES).query("error > 0").sort_values("n", kind="stable")
    points = cases.assign(x=cases.n, y=cases.error, low=cases.error_low, high=cases.error_high)
    draw_methods(ax, points, points)
    label_axes(ax, panel.labels.axis("n"), panel.labels.axis("final_error"))
    tick_at(ax, points.n)


def comparison_layout(whole: Panel) -> Layout:
    """Of more than three sizes, the largest stands for the rest."""
    sizes = whole.cases.groupby(["experiment", "topology"]).n
    shown = whole.showing(whole.cases[(sizes.transform("nunique") <= 3) | (whole.cases.n == sizes.transform("max"))])
    return Layout([(comparison, part) for part in shown.split("experiment", "topology", "n")], height=2.3)


LAYOUTS = {
    "comparison": comparison_layout,
    "speedup": lambda whole: Layout([(speedup, part) for part in whole.split("experiment", "topology")], height=2.3),
}
