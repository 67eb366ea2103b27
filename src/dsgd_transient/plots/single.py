"""The figures that the results of `transient_time` and `compare` draw of themselves."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib import pyplot, rc_context
from matplotlib.axes import Axes

from dsgd_transient.analysis.results import Results
from dsgd_transient.plots.drawing import keys_of, legend_below
from dsgd_transient.plots.labels import literal
from dsgd_transient.plots.style import FigureStyle

COLUMN_WIDTH = 3.4


def transient_curves(curves: pd.DataFrame, label: str, transient_time: float, metric: str, ax: Axes | None) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    shown = curves.iloc[1:]
    if "simulated" in shown:
        [line] = ax.loglog(shown.dsgd_error[shown.simulated == 1], label=f"{literal(label)}, simulated")
        late = shown.dsgd_error[shown.simulated == 0]
        ax.loglog(late, "--", color=line.get_color(), label=f"{literal(label)}, approximate")
    else:
        ax.loglog(shown.dsgd_error, label=literal(label))
    ax.loglog(shown.sgd_error, color="black", linestyle=":", label="centralized SGD")
    if np.isfinite(transient_time) and transient_time > 0:
        ax.axvline(transient_time, color="0.5", linewidth=0.7, label="$K_T$")
    ax.set(xlabel="step $k$", ylabel=metric)
    ax.legend()
    return ax


def column_figure(draw: Callable[..., Axes], results: Results, ax: Axes | None) -> Axes:
    """One of `dt.plots` on `ax`; or on a new figure of a journal column's width, with the legend under it."""
    if ax is not None:
        return draw(results, ax)
    with rc_context(FigureStyle().parameters()):  # type: ignore[arg-type]
        figure, ax = pyplot.subplots(figsize=(COLUMN_WIDTH, 2.4), layout="constrained")
        draw(results, ax, legend=False).set_title("")
        legend = legend_below(figure, keys_of(ax))
        figure.set_figheight(2.4 + legend.get_window_extent().height / figure.dpi)
    return ax
