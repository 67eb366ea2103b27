"""Figures of errors, step by step."""

from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.plots.drawing import (
    DASHES,
    NOTE,
    THEORY,
    add_key,
    draw_guide,
    draw_lines,
    draw_markers,
    label_axes,
    rows_of,
)
from dsgd_transient.plots.labels import STATUSES, wrapped
from dsgd_transient.plots.panel import TRAITS, Layout, Panel, public

CENTRALIZED: dict[str, Any] = {"color": "black", "linestyle": (0, (1, 1)), "linewidth": 1.0, "zorder": 2.5}
HEADROOM = 30
"""Early steps can be unstable. The axes end this many times above the start, so that the rest stays legible."""


@public('entry="methods", n=16', names_metric=False)
def errors(panel: Panel, ax: Axes) -> None:
    """Errors against steps, with centralized SGD's. Unless `n` is given, each topology shows its largest network."""
    curves = compared_curves(panel, ax)
    for _, same_problem in curves.dropna(subset="sgd_error").groupby(["experiment", "n"], sort=False):
        longest = max((curve for _, curve in same_problem.groupby("case")), key=len)
        for _, part in longest.groupby("accuracy"):
            draw_guide(ax, part.step, part.sgd_error, "centralized SGD", **CENTRALIZED)
    draw_errors(ax, curves, curves.dsgd_error)
    label_axes(ax, panel.labels.axis("step"), error_label(panel))


@public('entry="methods", n=16', names_metric=False)
def bits(panel: Panel, ax: Axes) -> None:
    """Errors against the bits that the average agent has sent."""
    curves = compared_curves(panel, ax).query("bits > 0")
    draw_errors(ax, curves, curves.dsgd_error, per_step=curves.bits)
    label_axes(ax, panel.labels.axis("bits"), error_label(panel))


@public('entry="methods", n=16')
def error_ratio(panel: Panel, ax: Axes) -> None:
    """Each error over centralized SGD's. K_T is the step from which this stays under the threshold."""
    curves = compared_curves(panel, ax)
    for threshold in curves.threshold.unique():
        ax.axhline(threshold, label="threshold", gid=NOTE, **THEORY)
    draw_errors(ax, curves, curves.dsgd_error / curves.sgd_error)
    label_axes(ax, panel.labels.axis("step"), panel.labels.axis("error_ratio"))


@public('entry="hard"', names_metric=False)
def rates(panel: Panel, ax: Axes) -> None:
    """U, the squared error of the agents' average, against steps."""
    draw_rate(panel, ax, "mean_error", power=1)


@public('entry="hard"', names_metric=False)
def disagreement(panel: Panel, ax: Axes) -> None:
    """V, the agents' squared distances from their average, against steps."""
    draw_rate(panel, ax, "consensus_error", power=2)


def largest_networks(panel: Panel) -> Panel:
    """For each variant and topology, the largest network that every algorithm ran on; a simulated one if any is.

    Each algorithm keeps one engine's case there, the simulation's if it has one.
    """
    cases = panel.cases[panel.cases.status != "out_of_range"]
    network = cases.groupby(["experiment", "topology", "n"])
    ranked = cases.assign(methods=network.algorithm.transform("nunique"), has_runs=network.sampled.transform("any"))
    ranked = ranked.sort_values(["methods", "has_runs", "n", "sampled", "exact"], kind="stable")
    return panel.showing(ranked.groupby(["experiment", "algorithm", "topology"]).tail(1).sort_index())


def curves_of(panel: Panel, cases: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and step up to the horizon, with the case's columns. Errors that no axis can show are NaN."""
    names = ["dsgd_error", "sgd_error", "mean_error", "consensus_error"]
    parts = []
    for case in rows_of(cases):
        curves = panel.results.curves(case).filter([*names, "simulated"])
        curves = curves[(curves.index > 0) & ~(curves.index > case.horizon)]
        curves = curves.where((curves > 1e-100) & (curves < 1e100))
        parts.append(curves.assign(step=curves.index.to_numpy(float), case=case.Index))
    steps = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*names, "step", "case"], dtype=int)
    table = steps.join(cases, on="case", rsuffix="_of_case")
    early = table.reindex(columns=["simulated"]).simulated == 1
    return table.assign(early=early, accuracy=table.accuracy.mask(early, "simulated"))


def name_of(case: Any) -> str:
    return f"{case.series} (approximate)" if case.accuracy == "approximate" else case.series


def compared_curves(panel: Panel, ax: Axes) -> pd.DataFrame:
    """The curves of the largest networks. Each gets a key in the legend, with its K_T."""
    # A curve that is alone in its panel is named by whatever changes from panel to panel.
    usual = "algorithm" if panel.figure_cases.algorithm_text.nunique() > 1 else "topology"
    cases = largest_networks(panel).series(ax, TRAITS, usual)
    for case in rows_of(cases):
        label = f"{name_of(case)}: {outcome(case)}"
        add_key(ax, label, color=case.colour, marker=case.marker, dashes=DASHES[case.accuracy])
    return curves_of(panel, cases)


def outcome(case: Any) -> str:
    """K_T as mathematics: whole if it is exact and short, and otherwise to three significant digits."""
    if case.status != "ok":
        return STATUSES[case.status]
    value = case.transient_time if case.exact else float(f"{case.transient_time:.3g}")
    digits, power = f"{value:.2e}".split("e")
    number = f"{value:,.0f}".replace(",", "{,}") if value < 1e7 else rf"{float(digits):g}{{\times}}10^{{{int(power)}}}"
    return f"$K_T = {number}$" if case.exact else rf"$K_T \approx {number}$"


def draw_errors(ax: Axes, curves: pd.DataFrame, y: pd.Series, per_step: Any = 1.0) -> None:
    """Draw `y` against `per_step` times the step, with a marker at each curve's K_T."""
    curves = curves.assign(x=curves.step * per_step, y=y, per_step=per_step).dropna(subset="y")
    if curves.empty:
        return
    draw_lines(ax, curves, units="case")
    if curves.early.any():
        add_key(ax, "simulated early steps", gid=NOTE, color="0.3")
    by_case = curves.groupby("case")
    ends = by_case.tail(1).query("status == 'ok' and transient_time <= step")
    heights = []
    for end in rows_of(ends):
        curve = by_case.get_group(end.case)
        heights.append(np.exp(np.interp(np.log(end.transient_time), np.log(curve.step), np.log(curve.y))))
        if end.sampled:
            interval = np.clip([end.ci_low, end.ci_high], 1, end.step) * end.per_step
            ax.plot(interval, [heights[-1]] * 2, color=end.colour, linewidth=0.8, zorder=4)
    times = ends.assign(x=ends.transient_time * ends.per_step, y=heights, weight=1.6 * ends.weight)
    draw_markers(ax, times, markeredgecolor="white", markeredgewidth=0.4, zorder=4)

    # Cut off an excursion that is far above every curve's start, and above what half of the curves reach.
    top = max(HEADROOM * by_case.y.first().max(), 2 * median_low(by_case.y.max()))
    if top < curves.y.max():
        ax.set_ylim(ax.dataLim.minposy / 1.5, top)


def error_label(panel: Panel) -> str:
    metrics = panel.cases.metric_text.unique()
    return wrapped(metrics[0], letters=22) if len(metrics) == 1 else "error"


def draw_rate(panel: Panel, ax: Axes, column: str, power: int) -> None:
    """One part of the error, and a line that falls as 1/k to the `power` just under the lowest curve."""
    cases = largest_networks(panel).series(ax, ("variant", "algorithm", "topology", "n")).assign(weight=1.0)
    for case in rows_of(cases):
        add_key(ax, name_of(case), color=case.colour, dashes=DASHES[case.accuracy])
    curves = curves_of(panel, cases).dropna(subset=column)
    curves = curves.assign(x=curves.step, y=curves[column])
    draw_lines(ax, curves, units="case")
    falling = curves.query("status != 'diverged' and step_power == 1").groupby("case")
    if tails := [((curve.y * curve.x**power).tail(32).median(), curve.x.max()) for _, curve in falling]:
        level, end = min(tails)
        steps = np.array([max(end / 100, 1), end])
        label, linestyle = ("$1/k$", "-") if power == 1 else ("$1/k^2$", "-.")
        draw_guide(ax, steps, level / (3 * steps) ** power, label, linestyle=linestyle)
    label_axes(ax, panel.labels.axis("step"), panel.labels.axis(column))


def errors_layout(whole: Panel) -> Layout:
    parts = largest_networks(whole).split("experiment", "topology", "n")
    if len(parts) <= 2 and any(len(part.cases) > 1 for part in parts):
        panels = [(each, part) for part in parts for each in (errors, bits, error_ratio)]
        return Layout(panels, columns=2, height=2.5, wide=error_ratio, own_legends=True)
    return Layout([(errors, part) for part in parts], height=2.0, own_legends=True)


def rates_layout(whole: Panel) -> Layout:
    panels = [(each, part) for part in whole.split("experiment") for each in (rates, disagreement)]
    return Layout(panels, columns=2, height=2.1, own_legends=True)


LAYOUTS = {"errors": errors_layout, "rates": rates_layout}
