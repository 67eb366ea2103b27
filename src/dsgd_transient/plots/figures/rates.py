"""The two parts of the error: U, which falls as 1/k for DSGD, and V, which falls as 1/k²."""

import numpy as np
from matplotlib.axes import Axes

from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.curves import curves_of, line_style, marked, showcases
from dsgd_transient.plots.marks import draw_guide
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot


@plot(names_metric=False)
def rates(view: View, ax: Axes) -> None:
    """U, the squared error of the agents' average, against steps."""
    draw_part(view, ax, "mean_error", power=1)


@plot(names_metric=False)
def disagreement(view: View, ax: Axes) -> None:
    """V, the agents' squared distances from their average, against steps."""
    draw_part(view, ax, "consensus_error", power=2)


def draw_part(view: View, ax: Axes, column: str, power: int) -> None:
    tails = []
    for series in series_of(showcases(view), ax, ("experiment", "algorithm", "topology", "n")):
        for case in series.cases.itertuples():
            curve = curves_of(view, case)[column].dropna()
            ax.plot(curve, color=series.colour, linestyle=line_style(case), label=marked(series.label, case))
            if len(curve) and case.status != "diverged" and case.step_power == 1:
                steps = curve.index.to_numpy(float)
                tails.append(((curve * steps**power).tail(32).median(), steps[-1]))
    if tails:
        # The guide runs just under the lowest curve.
        level, end = min(tails)
        steps = np.array([max(end / 100, 1), end])
        look = {"linestyle": "-" if power == 1 else "-."}
        draw_guide(ax, steps, level / (3 * steps) ** power, "$1/k$" if power == 1 else "$1/k^2$", **look)
    label_axes(ax, view.words.axis("step"), view.words.axis(column))


def layout(view: View, kind: str) -> Panelling:
    panels = [Panel(each, part) for part in view.each("experiment") for each in (rates, disagreement)]
    return Panelling(panels, columns=2, height=2.1, own_legends=True)
