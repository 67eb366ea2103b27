"""The figure of one measurement."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

from dsgd_transient.plots.labels import literal


def transient_curves(curves: pd.DataFrame, label: str, transient_time: float, metric: str, ax: Axes | None) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    shown = curves.iloc[1:]
    ax.loglog(shown.dsgd_error, label=literal(label))
    ax.loglog(shown.sgd_error, color="black", linestyle=":", label="centralized SGD")
    if np.isfinite(transient_time) and transient_time > 0:
        ax.axvline(transient_time, color="0.5", linewidth=0.7, label="$K_T$")
    ax.set(xlabel="step $k$", ylabel=metric)
    ax.legend()
    return ax
